//! The repeating patterns on the ground and on shapes, which are computed so that the client needs no files.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

use crate::graphics::Renderer;

/// How much ground one copy of its pattern covers.
pub(crate) const GROUND_PERIOD_M: f32 = 16.0;
/// How much of a shape's surface one copy of its pattern covers.
pub(crate) const SURFACE_PERIOD_M: f32 = 4.0;

/// Mown squares of 2 m, which show speed and distance at a glance.
pub(crate) fn ground(renderer: Renderer) -> Image {
    shades(512, renderer, |at| {
        let square = (at * GROUND_PERIOD_M / 2.0).as_uvec2();
        let mown = if (square.x + square.y).is_multiple_of(2) { 0.0 } else { 0.09 };
        0.62 + mown + 0.16 * clouds(at, 4) + 0.13 * noise(at, 192)
    })
}

/// A faint mottle, without which a large flat face gives no sense of scale.
pub(crate) fn surface(renderer: Renderer) -> Image {
    shades(256, renderer, |at| 0.76 + 0.17 * clouds(at, 6) + 0.07 * noise(at, 96))
}

/// Noise from 0 to 1 at several scales, which repeats at every whole coordinate.
pub(crate) fn clouds(at: Vec2, cells: u32) -> f32 {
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

/// A grey, repeating image with all its mipmaps.
fn shades(side: usize, renderer: Renderer, shade: impl Fn(Vec2) -> f32) -> Image {
    let size = Extent3d { width: side as u32, height: side as u32, depth_or_array_layers: 1 };
    let usage = RenderAssetUsages::RENDER_WORLD;
    let mut image = Image::new_uninit(size, TextureDimension::D2, TextureFormat::Rgba8Unorm, usage);
    let at = |index: usize| Vec2::new((index % side) as f32, (index / side) as f32) / side as f32;
    let first: Vec<f32> = (0..side * side).map(|index| shade(at(index))).collect();
    let levels = std::iter::successors(Some(first), |level| (level.len() > 1).then(|| halved(level)));
    let texel = |shade: f32| [shade, shade, shade, 1.0].map(|channel| (channel * 255.0).round() as u8);
    image.data = Some(levels.flatten().flat_map(texel).collect());
    image.texture_descriptor.mip_level_count = side.ilog2() + 1;
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u: ImageAddressMode::Repeat,
        address_mode_v: ImageAddressMode::Repeat,
        // In software the filter takes longer the more a surface is slanted.
        anisotropy_clamp: if renderer == Renderer::Gpu { 8 } else { 1 },
        ..ImageSamplerDescriptor::linear()
    });
    image
}

fn halved(level: &[f32]) -> Vec<f32> {
    let side = level.len().isqrt();
    let corners = (0..side).step_by(2).flat_map(|y| (0..side).step_by(2).map(move |x| y * side + x));
    corners.map(|at| (level[at] + level[at + 1] + level[at + side] + level[at + side + 1]) / 4.0).collect()
}
