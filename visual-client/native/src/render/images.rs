//! The asset library's textures, as Bevy has them.

use anyhow::{Context, Result, ensure};
use bevy::asset::RenderAssetUsages;
use bevy::image::{
    CompressedImageFormats, ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor,
    ImageType,
};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use dee_presentation::assets::{Pixels, Sampler, Texture, Wrap};

const PIXEL_BYTES: usize = 4;

/// Decodes a texture and adds its mipmaps, unless that has been done.
pub(super) fn unpack(texture: &mut Texture) -> Result<()> {
    let size = UVec2::new(texture.width, texture.height);
    if let Pixels::Encoded(bytes) = &texture.pixels {
        let format = ImageType::Extension(if bytes.starts_with(b"\x89PNG") { "png" } else { "jpg" });
        let image =
            Image::from_buffer(bytes, format, CompressedImageFormats::NONE, true, default(), default())?;
        ensure!(image.size() == size, "it is not the size that its header gives");
        texture.pixels =
            Pixels::Rgba(eight_bit(image).context("its pixels are of a kind that cannot be drawn")?);
    }
    if let Pixels::Rgba(data) = &mut texture.pixels
        && data.len() == size.element_product() as usize * PIXEL_BYTES
    {
        for level in 1..mip_levels(size, texture.sampler) {
            add_mipmap(data, (size >> (level - 1)).max(UVec2::ONE));
        }
    }
    Ok(())
}

/// In software, anisotropic filtering takes longer the more a surface is slanted.
pub(crate) fn convert(mut texture: Texture, has_gpu: bool) -> Option<Image> {
    unpack(&mut texture).ok()?;
    let Texture { width, height, pixels: Pixels::Rgba(data), is_color, sampler } = texture else {
        return None;
    };
    let size = Extent3d { width, height, depth_or_array_layers: 1 };
    let format = if is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::RENDER_WORLD);
    image.data = Some(data);
    image.texture_descriptor.mip_level_count = mip_levels(UVec2::new(width, height), sampler);
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Clamp => ImageAddressMode::ClampToEdge,
        Wrap::Repeat => ImageAddressMode::Repeat,
        Wrap::Mirror => ImageAddressMode::MirrorRepeat,
    });
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if sampler.sharp { ImageFilterMode::Nearest } else { ImageFilterMode::Linear },
        anisotropy_clamp: if sampler.anisotropic && !sampler.sharp && has_gpu { 8 } else { 1 },
        ..ImageSamplerDescriptor::linear()
    });
    Some(image)
}

fn mip_levels(size: UVec2, sampler: Sampler) -> u32 {
    size.max_element().ilog2().min(sampler.max_mip_level.into()) + 1
}

/// Bevy keeps all 16 bits of a deep image, and leaves a grey one grey.
fn eight_bit(image: Image) -> Option<Vec<u8>> {
    let data = image.data?;
    let high_bytes = data.as_chunks().0.iter().map(|&pair| (u16::from_ne_bytes(pair) >> 8) as u8);
    Some(match image.texture_descriptor.format {
        TextureFormat::Rgba8UnormSrgb => data,
        TextureFormat::Rgba16Unorm => high_bytes.collect(),
        TextureFormat::R16Uint | TextureFormat::R16Unorm => {
            high_bytes.flat_map(|it| [it, it, it, 255]).collect()
        }
        TextureFormat::Rg16Uint | TextureFormat::Rg16Unorm => Vec::from_iter(high_bytes)
            .as_chunks()
            .0
            .iter()
            .flat_map(|&[it, alpha]| [it, it, it, alpha])
            .collect(),
        _ => return None,
    })
}

/// Appends a copy, at half the size, of the level that `data` ends with.
fn add_mipmap(data: &mut Vec<u8>, size: UVec2) {
    let (width, height) = (size.x as usize, size.y as usize);
    let last = data.len() - width * height * PIXEL_BYTES;
    let (narrower, lower) = ((width / 2).max(1), (height / 2).max(1));
    data.reserve_exact(narrower * lower * PIXEL_BYTES);
    for index in 0..narrower * lower * PIXEL_BYTES {
        let (pixel, channel) = (index / PIXEL_BYTES, index % PIXEL_BYTES);
        let (x, y) = (pixel % narrower * 2, pixel / narrower * 2);
        let at = |x: usize, y: usize| {
            u16::from(data[last + (y.min(height - 1) * width + x.min(width - 1)) * PIXEL_BYTES + channel])
        };
        data.push(((at(x, y) + at(x + 1, y) + at(x, y + 1) + at(x + 1, y + 1) + 2) / 4) as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texture(pixels: Pixels) -> Texture {
        Texture {
            width: 4,
            height: 1,
            pixels,
            is_color: true,
            sampler: Sampler { max_mip_level: 4, ..default() },
        }
    }

    #[test]
    fn mipmaps_are_added_once_down_to_one_pixel() {
        let greys = |greys: &[u8]| Vec::from_iter(greys.iter().flat_map(|&grey| [grey; PIXEL_BYTES]));
        let mut texture = texture(Pixels::Rgba(greys(&[0, 20, 40, 100])));
        unpack(&mut texture).unwrap();
        let image = convert(texture, true).unwrap();
        assert_eq!(image.texture_descriptor.mip_level_count, 3);
        assert_eq!(image.data, Some(greys(&[0, 20, 40, 100, 10, 70, 40])));
    }

    #[test]
    fn a_damaged_image_is_an_error() {
        assert!(unpack(&mut texture(Pixels::Encoded(b"\x89PNG nonsense"[..].into()))).is_err());
    }
}
