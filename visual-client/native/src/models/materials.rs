//! A glTF file's materials and textures.

use anyhow::{Context, Result};
use bevy::asset::RenderAssetUsages;
use bevy::image::{
    CompressedImageFormats, ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor,
    ImageType,
};
use bevy::math::Affine2;
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::{Face, TextureFormat};
use gltf::json::extensions::texture::TextureTransform;
use gltf::texture::{Info, MagFilter, WrappingMode};
use serde::Deserialize;
use serde_json::Value;

use crate::textures::add_mipmaps;

/// What a material does to vertices. Materials that differ only in this are drawn as one.
pub(super) struct BakedMaterial {
    pub(super) color: Vec4,
    /// For the two sets of texture coordinates that a mesh has.
    pub(super) mappings: [UvMapping; 2],
}

/// Which of a file's sets of coordinates a texture uses, and how it moves them.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct UvMapping {
    pub(super) set: u32,
    pub(super) transform: Affine2,
}

impl UvMapping {
    fn of(info: &Info) -> Self {
        let moved = info.texture_transform();
        Self {
            set: moved.as_ref().and_then(|it| it.tex_coord()).unwrap_or(info.tex_coord()),
            transform: moved.map_or(Affine2::IDENTITY, |it| {
                Affine2::from_scale_angle_translation(it.scale().into(), -it.rotation(), it.offset().into())
            }),
        }
    }

    /// For normals and occlusion, whose `KHR_texture_transform` the crate leaves as JSON.
    fn of_json(set: u32, moved: Option<&Value>) -> Self {
        let Some(moved) = moved.and_then(|it| TextureTransform::deserialize(it).ok()) else {
            return Self { set, ..default() };
        };
        let (scale, offset) = (moved.scale.0.into(), moved.offset.0.into());
        let transform = Affine2::from_scale_angle_translation(scale, -moved.rotation.0, offset);
        Self { set: moved.tex_coord.unwrap_or(set), transform }
    }
}

/// How much of the light behind it the clearest glass lets through. The rest shows its colour and its shine.
const MAX_TRANSMISSION: f32 = 0.75;

/// A texture's number, and whether it holds colours.
pub(super) type TextureUse = (usize, bool);

/// The part of a material that cannot be baked into vertices. Primitives with equal keys share a draw call.
#[derive(Clone, PartialEq)]
pub(super) struct MaterialKey {
    /// Whether a look's colour is for this, and not for the whole model.
    pub(super) tinted: bool,
    /// Base colour, glow, metal and roughness, normals, and occlusion.
    pub(super) textures: [Option<TextureUse>; 5],
    /// Which of those use the second set of coordinates.
    on_second_set: [bool; 5],
    pub(super) alpha_mode: AlphaMode,
    emissive: Vec3,
    metallic: f32,
    roughness: f32,
    double_sided: bool,
    unlit: bool,
}

pub(super) fn read(material: &gltf::Material) -> (BakedMaterial, MaterialKey) {
    let pbr = material.pbr_metallic_roughness();
    let read = |info: Info, is_color| ((info.texture().index(), is_color), UvMapping::of(&info));
    let raw = |texture: gltf::Texture, set, moved: Option<&Value>| {
        ((texture.index(), false), UvMapping::of_json(set, moved))
    };
    const MOVED: &str = "KHR_texture_transform";
    let textures = [
        pbr.base_color_texture().map(|it| read(it, true)),
        material.emissive_texture().map(|it| read(it, true)),
        pbr.metallic_roughness_texture().map(|it| read(it, false)),
        material.normal_texture().map(|it| raw(it.texture(), it.tex_coord(), it.extension_value(MOVED))),
        material.occlusion_texture().map(|it| raw(it.texture(), it.tex_coord(), it.extension_value(MOVED))),
    ];
    let mut wanted = textures.iter().flatten().map(|(_, mapping)| *mapping);
    let first = wanted.next().unwrap_or_default();
    let second = wanted.find(|mapping| *mapping != first).unwrap_or(first);
    // Of three or more mappings, the rest take whichever of these has their set.
    let is_second = |it: UvMapping| it != first && (it == second || it.set != first.set);
    // Metal lets no light through, whatever the extension says. A texture varies both, and is taken as half.
    let share = |factor: f32, is_varied: bool| factor * if is_varied { 0.5 } else { 1.0 };
    let glass = material
        .transmission()
        .map_or(0.0, |it| share(it.transmission_factor(), it.transmission_texture().is_some()));
    let clarity = glass * (1.0 - share(pbr.metallic_factor(), textures[2].is_some())) * MAX_TRANSMISSION;
    let color = Vec4::from(pbr.base_color_factor()) * Vec3::ONE.extend(1.0 - clarity);
    let baked = BakedMaterial { color, mappings: [first, second] };
    let key = MaterialKey {
        tinted: material.name().is_some_and(|name| name.to_lowercase().starts_with("tint")),
        textures: textures.map(|texture| Some(texture?.0)),
        on_second_set: textures.map(|texture| texture.is_some_and(|(_, mapping)| is_second(mapping))),
        alpha_mode: match material.alpha_mode() {
            _ if clarity > 0.0 => AlphaMode::Blend,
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
    (baked, key)
}

impl MaterialKey {
    /// Which set of coordinates its normal map uses, if it has one.
    pub(super) fn bump_set(&self) -> Option<usize> {
        self.textures[3].map(|_| self.on_second_set[3].into())
    }

    pub(super) fn has_second_set(&self) -> bool {
        self.on_second_set.contains(&true)
    }

    pub(super) fn material(&self, image: impl Fn(TextureUse) -> Handle<Image>) -> StandardMaterial {
        /// Nothing is mirrored in a surface here, so pure metal would be nearly black.
        const MAX_METALLIC: f32 = 0.5;
        let [base, glow, metal, normals, occlusion] = self.textures.map(|texture| texture.map(&image));
        let [_, emissive_channel, metallic_roughness_channel, normal_map_channel, occlusion_channel] =
            self.on_second_set.map(|second| if second { UvChannel::Uv1 } else { UvChannel::Uv0 });
        StandardMaterial {
            emissive_channel,
            metallic_roughness_channel,
            normal_map_channel,
            occlusion_channel,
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
