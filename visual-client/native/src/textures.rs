//! The repeating patterns on the ground and on shapes, which are computed so that the client needs no files.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

use crate::quality::Renderer;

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
    let texel = |shade: f32| [shade, shade, shade, 1.0].map(|channel| (channel * 255.0).round() as u8);
    image.data = Some((0..side * side).flat_map(|index| texel(shade(at(index)))).collect());
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u: ImageAddressMode::Repeat,
        address_mode_v: ImageAddressMode::Repeat,
        // In software the filter takes longer the more a surface is slanted.
        anisotropy_clamp: if renderer == Renderer::Gpu { 8 } else { 1 },
        ..ImageSamplerDescriptor::linear()
    });
    add_mipmaps(image)
}

/// A white disc that fades toward its edge.
pub(crate) fn spot() -> Image {
    const SIDE: u32 = 32;
    let size = Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 };
    let texel = |index: u32| {
        let out = (UVec2::new(index % SIDE, index / SIDE).as_vec2() / (SIDE - 1) as f32 * 2.0 - 1.0).length();
        [255, 255, 255, ((1.0 - out) * 2.2 * 255.0) as u8]
    };
    let data = (0..SIDE * SIDE).flat_map(texel).collect();
    Image::new(size, TextureDimension::D2, data, TextureFormat::Rgba8Unorm, RenderAssetUsages::RENDER_WORLD)
}

/// Gives an image of four bytes a pixel the smaller copies that keep it from sparkling at a distance.
pub(crate) fn add_mipmaps(mut image: Image) -> Image {
    let (mut width, mut height) = (image.width() as usize, image.height() as usize);
    let Some(data) = &mut image.data else { return image };
    while width > 1 || height > 1 {
        let last = data.len() - width * height * 4;
        let (narrower, lower) = ((width / 2).max(1), (height / 2).max(1));
        for index in 0..narrower * lower * 4 {
            let (x, y, channel) = (index / 4 % narrower * 2, index / 4 / narrower * 2, index % 4);
            let at = |x: usize, y: usize| {
                u16::from(data[last + (y.min(height - 1) * width + x.min(width - 1)) * 4 + channel])
            };
            data.push(((at(x, y) + at(x + 1, y) + at(x, y + 1) + at(x + 1, y + 1) + 2) / 4) as u8);
        }
        (width, height) = (narrower, lower);
        image.texture_descriptor.mip_level_count += 1;
    }
    image
}
