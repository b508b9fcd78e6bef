//! The repeating patterns on the ground and on shapes, which are computed so that the client needs no files.

use glam::{FloatExt, UVec2, Vec2};

use super::texture::{Pixels, Sampler, Texture, Wrap};

/// How much ground one copy of its pattern covers.
pub const GROUND_PERIOD_M: f32 = 16.0;
/// How much of a shape's surface one copy of its pattern covers.
pub(super) const SURFACE_PERIOD_M: f32 = 4.0;

/// Mown squares of 2 m, which show speed and distance at a glance.
pub fn ground() -> Texture {
    shades(512, |at| {
        let square = (at * GROUND_PERIOD_M / 2.0).as_uvec2();
        let mown = if (square.x + square.y).is_multiple_of(2) { 0.0 } else { 0.09 };
        0.62 + mown + 0.16 * clouds(at, 4) + 0.13 * noise(at, 192)
    })
}

/// A faint mottle, without which a large flat face gives no sense of scale.
pub(super) fn surface() -> Texture {
    shades(256, |at| 0.76 + 0.17 * clouds(at, 6) + 0.07 * noise(at, 96))
}

/// The noise of land, water and the sky. Red and green are the slopes of ripples about a half, blue is clouds, and
/// alpha is the grain of the ground.
pub fn outdoors() -> Texture {
    const SIDE: u32 = 256;
    let sampler =
        Sampler { wrap: [Wrap::Repeat; 2], sharp: false, max_mip_level: u8::MAX, anisotropic: true };
    // Each scale is sheared by whole copies, which hides its grid and still repeats.
    let slanted = |at: Vec2, cells: u32| noise(Vec2::new(at.x + at.y, at.y - at.x), cells);
    let ripple = |at: Vec2| slanted(at, 7) + 0.45 * noise(at, 19) + 0.2 * slanted(at, 29);
    square(SIDE, sampler, |pixel| {
        let (at, step) = (pixel / SIDE as f32, 1.0 / SIDE as f32);
        let slopes = Vec2::new(ripple(at + Vec2::X * step), ripple(at + Vec2::Y * step)) - ripple(at);
        let cloud =
            0.44 * noise(at, 5) + 0.29 * slanted(at, 7) + 0.17 * noise(at, 21) + 0.1 * slanted(at, 31);
        let grain =
            0.2 * slanted(at, 9) + 0.25 * noise(at, 31) + 0.25 * slanted(at, 53) + 0.3 * noise(at, 128);
        let [x, y] = (slopes * 3.0 + 0.5).to_array();
        [x, y, 0.5 + (cloud - 0.5) * 1.5, 0.5 + (grain - 0.5) * 1.6].map(|it| (it * 255.0).round() as u8)
    })
}

/// Noise from 0 to 1 at several scales, which repeats at every whole coordinate.
pub fn clouds(at: Vec2, cells: u32) -> f32 {
    (4.0 * noise(at, cells) + 2.0 * noise(at, cells * 2) + noise(at, cells * 4)) / 7.0
}

fn noise(at: Vec2, cells: u32) -> f32 {
    let at = at.rem_euclid(Vec2::ONE) * cells as f32;
    let corner = |x: u32, y: u32| {
        let cell = (at.as_uvec2() + UVec2::new(x, y)) % cells;
        let mixed = (cell.x + cell.y * 4099 + cells * 65_537).wrapping_mul(0x9e37_79b9);
        ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 16) as f32 / 65_535.0
    };
    let eased = at.fract().map(|share| share * share * (3.0 - 2.0 * share));
    let row = |y| corner(0, y).lerp(corner(1, y), eased.x);
    row(0).lerp(row(1), eased.y)
}

/// A grey, repeating image.
fn shades(side: u32, shade: impl Fn(Vec2) -> f32) -> Texture {
    let sampler =
        Sampler { wrap: [Wrap::Repeat; 2], sharp: false, max_mip_level: u8::MAX, anisotropic: true };
    square(side, sampler, |pixel| {
        let grey = (shade(pixel / side as f32) * 255.0).round() as u8;
        [grey, grey, grey, 255]
    })
}

/// A white disc that fades toward its edge.
pub fn spot() -> Texture {
    const SIDE: u32 = 32;
    square(SIDE, Sampler::default(), |pixel| {
        let out = (pixel / (SIDE - 1) as f32 * 2.0 - 1.0).length();
        [255, 255, 255, ((1.0 - out) * 2.2 * 255.0) as u8]
    })
}

fn square(side: u32, sampler: Sampler, color: impl Fn(Vec2) -> [u8; 4]) -> Texture {
    let pixels = (0..side * side).flat_map(|index| color(UVec2::new(index % side, index / side).as_vec2()));
    Texture { width: side, height: side, pixels: Pixels::Rgba(pixels.collect()), is_color: false, sampler }
}
