//! A glTF file's materials and textures.

use anyhow::{Context, Result};
use bevy::asset::RenderAssetUsages;
use bevy::image::{
    CompressedImageFormats, ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor,
    ImageType,
};
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy::render::render_resource::{Face, TextureFormat};
use gltf::texture::{MagFilter, WrappingMode};

use crate::textures::add_mipmaps;

/// What a material does to vertices. Materials that differ only in this are drawn as one.
pub(super) struct Baked {
    pub(super) color: Vec4,
    pub(super) uv_set: u32,
    pub(super) uv: Affine2,
}

/// A texture's number, and whether it holds colours.
pub(super) type Use = (usize, bool);

/// The rest of a material.
#[derive(Clone, PartialEq)]
pub(super) struct Finish {
    /// Whether a look's colour is for this, and not for the whole model.
    pub(super) tinted: bool,
    /// Base colour, glow, metal and roughness, normals, and occlusion.
    pub(super) textures: [Option<Use>; 5],
    pub(super) alpha_mode: AlphaMode,
    emissive: Vec3,
    metallic: f32,
    roughness: f32,
    double_sided: bool,
    unlit: bool,
}

pub(super) fn read(material: &gltf::Material) -> (Baked, Finish) {
    let pbr = material.pbr_metallic_roughness();
    let base = pbr.base_color_texture();
    let moved = base.as_ref().and_then(|info| info.texture_transform());
    let baked = Baked {
        color: pbr.base_color_factor().into(),
        uv_set: moved
            .as_ref()
            .and_then(|it| it.tex_coord())
            .or(base.as_ref().map(|it| it.tex_coord()))
            .unwrap_or(0),
        uv: moved.map_or(Affine2::IDENTITY, |it| {
            Affine2::from_scale_angle_translation(it.scale().into(), -it.rotation(), it.offset().into())
        }),
    };
    let finish = Finish {
        tinted: material.name().is_some_and(|name| name.to_lowercase().starts_with("tint")),
        textures: [
            base.map(|it| (it.texture().index(), true)),
            material.emissive_texture().map(|it| (it.texture().index(), true)),
            pbr.metallic_roughness_texture().map(|it| (it.texture().index(), false)),
            material.normal_texture().map(|it| (it.texture().index(), false)),
            material.occlusion_texture().map(|it| (it.texture().index(), false)),
        ],
        alpha_mode: match material.alpha_mode() {
            gltf::material::AlphaMode::Opaque => AlphaMode::Opaque,
            gltf::material::AlphaMode::Mask => AlphaMode::Mask(material.alpha_cutoff().unwrap_or(0.5)),
            gltf::material::AlphaMode::Blend => AlphaMode::Blend,
        },
        emissive: Vec3::from(material.emissive_factor()) * material.emissive_strength().unwrap_or(1.0),
        metallic: pbr.metallic_factor(),
        roughness: pbr.roughness_factor(),
        double_sided: material.double_sided(),
        unlit: material.unlit(),
    };
    (baked, finish)
}

impl Finish {
    pub(super) fn is_bumpy(&self) -> bool {
        self.textures[3].is_some()
    }

    pub(super) fn material(&self, image: impl Fn(Use) -> Handle<Image>) -> StandardMaterial {
        /// Nothing is mirrored in a surface here, so pure metal would be nearly black.
        const MAX_METALLIC: f32 = 0.5;
        let [base, glow, metal, normals, occlusion] = self.textures.map(|texture| texture.map(&image));
        StandardMaterial {
            base_color_texture: base,
            emissive: LinearRgba::from_vec3(self.emissive),
            emissive_texture: glow,
            metallic: self.metallic * MAX_METALLIC,
            perceptual_roughness: self.roughness,
            metallic_roughness_texture: metal,
            normal_map_texture: normals,
            occlusion_texture: occlusion,
            reflectance: 0.35,
            alpha_mode: self.alpha_mode,
            double_sided: self.double_sided,
            cull_mode: (!self.double_sided).then_some(Face::Back),
            unlit: self.unlit,
            ..default()
        }
    }
}

pub(super) fn decode(texture: &gltf::Texture, bytes: &[u8], is_color: bool) -> Result<Image> {
    let format = ImageType::Extension(if bytes.starts_with(b"\x89PNG") { "png" } else { "jpg" });
    let usage = RenderAssetUsages::RENDER_WORLD;
    let decoded = Image::from_buffer(bytes, format, CompressedImageFormats::NONE, true, default(), usage)?;
    let mut image = eight_bit(decoded).context("its pixels are of a kind that cannot be drawn")?;
    image.texture_descriptor.format =
        if is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    image.sampler = sampler(&texture.sampler());
    Ok(add_mipmaps(image))
}

/// Bevy keeps all 16 bits of a deep image, and leaves a grey one grey.
fn eight_bit(mut image: Image) -> Option<Image> {
    let data = image.data.take()?;
    let high_bytes = data.as_chunks().0.iter().map(|&pair| (u16::from_ne_bytes(pair) >> 8) as u8);
    image.data = Some(match image.texture_descriptor.format {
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
    });
    Some(image)
}

fn sampler(sampler: &gltf::texture::Sampler) -> ImageSampler {
    let mode = |mode| match mode {
        WrappingMode::ClampToEdge => ImageAddressMode::ClampToEdge,
        WrappingMode::MirroredRepeat => ImageAddressMode::MirrorRepeat,
        WrappingMode::Repeat => ImageAddressMode::Repeat,
    };
    let is_sharp = sampler.mag_filter() == Some(MagFilter::Nearest);
    ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u: mode(sampler.wrap_s()),
        address_mode_v: mode(sampler.wrap_t()),
        mag_filter: if is_sharp { ImageFilterMode::Nearest } else { ImageFilterMode::Linear },
        // Many models share a palette, whose colours would run together in the smallest copies.
        lod_max_clamp: 4.0,
        ..ImageSamplerDescriptor::linear()
    })
}
