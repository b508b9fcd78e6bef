//! A glTF file's materials and textures.

use glam::{Affine2, Vec3, Vec4};
use gltf::json::Value;
use gltf::json::extensions::texture::TextureTransform;
use gltf::texture::{Info, MagFilter, WrappingMode};
use serde::Deserialize;

use crate::assets::material::{AlphaMode, Material, Sides, TextureSlot};
use crate::assets::store::{Handle, TextureId};
use crate::assets::texture::{Sampler, Wrap};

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
            return Self { set, ..Self::default() };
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
    /// It is `None` if there is no normal map.
    pub(super) fn has_normals_on_second_set(&self) -> Option<bool> {
        self.textures[3].map(|_| self.on_second_set[3])
    }

    pub(super) fn has_second_set(&self) -> bool {
        self.on_second_set.contains(&true)
    }

    pub(super) fn material(&self, texture: impl Fn(TextureUse) -> Handle<TextureId>) -> Material {
        /// Nothing is mirrored in a surface here, so pure metal would be nearly black.
        const MAX_METALLIC: f32 = 0.5;
        let slot = |index: usize| {
            Some(TextureSlot {
                texture: texture(self.textures[index]?),
                on_second_uvs: self.on_second_set[index],
            })
        };
        Material {
            base_color_texture: slot(0),
            emissive: self.emissive,
            emissive_texture: slot(1),
            metallic: self.metallic * MAX_METALLIC,
            roughness: self.roughness,
            metallic_roughness_texture: slot(2),
            normal_texture: slot(3),
            occlusion_texture: slot(4),
            reflectance: 0.35,
            alpha_mode: self.alpha_mode,
            sides: if self.double_sided { Sides::Both } else { Sides::Front },
            unlit: self.unlit,
            ..Material::default()
        }
    }
}

pub(super) fn sampler(sampler: &gltf::texture::Sampler) -> Sampler {
    Sampler {
        wrap: [sampler.wrap_s(), sampler.wrap_t()].map(|mode| match mode {
            WrappingMode::ClampToEdge => Wrap::Clamp,
            WrappingMode::MirroredRepeat => Wrap::Mirror,
            WrappingMode::Repeat => Wrap::Repeat,
        }),
        sharp: sampler.mag_filter() == Some(MagFilter::Nearest),
        // Many models share a palette, whose colours would run together in the smallest copies.
        max_mip_level: 4,
        anisotropic: false,
    }
}
