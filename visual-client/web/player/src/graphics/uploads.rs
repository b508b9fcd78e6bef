//! Describes meshes, materials and textures to the page's renderer as they come and go.

use dee_presentation::assets::{self, AlphaMode, AssetChange, Pixels, Shader, Sides, Wrap};
use glam::Vec4;
use serde::Serialize;
use tsify::Tsify;

use crate::span::Span;

/// Ids are unique across the three kinds, and are never reused.
#[derive(Default, Serialize, Tsify)]
pub(crate) struct AssetChanges {
    textures: Vec<TextureData>,
    materials: Vec<MaterialData>,
    meshes: Vec<MeshData>,
    /// To be applied after the additions.
    removed: Vec<u32>,
}

/// Indices have 32 bits, joints 16, and the rest are floats. An attribute that the mesh lacks is empty.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MeshData {
    id: u32,
    indices: Span,
    positions: Span,
    normals: Span,
    colors: Span,
    uvs: Span,
    second_uvs: Span,
    joints: Span,
    weights: Span,
    /// For each target and then each vertex, a texel of position and a texel of normal.
    morphs: Span,
    coarser: [Span; 3],
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MaterialData {
    id: u32,
    #[tsify(type = r#""SURFACE" | "LAND" | "WATER" | "SKY""#)]
    shader: &'static str,
    base_color: [f32; 4],
    emissive: [f32; 3],
    /// Metalness, perceptual roughness and reflectance.
    finish: [f32; 3],
    /// Base colour, glow, metal and roughness, normals, and occlusion.
    maps: [Option<MapData>; 5],
    alpha_cutoff: Option<f32>,
    blended: bool,
    #[tsify(type = r#""front" | "back" | "both""#)]
    sides: &'static str,
    unlit: bool,
    fogged: bool,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MapData {
    texture: u32,
    on_second_uvs: bool,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TextureData {
    id: u32,
    width: u32,
    height: u32,
    /// A PNG or JPEG file if it is encoded, or else four bytes a pixel.
    pixels: Span,
    is_encoded: bool,
    is_color: bool,
    #[tsify(type = r#"["clamp" | "repeat" | "mirror", "clamp" | "repeat" | "mirror"]"#)]
    wrap: [&'static str; 2],
    sharp: bool,
    max_mip_level: u8,
    anisotropic: bool,
}

/// Holds what the spans of the last description point into.
#[derive(Default)]
pub(super) struct Uploads {
    changes: Vec<AssetChange>,
    morphs: Vec<Vec<Vec4>>,
}

impl Uploads {
    pub(super) fn describe(&mut self, changes: Vec<AssetChange>) -> AssetChanges {
        *self = Self { changes, morphs: Vec::new() };
        let mut described = AssetChanges::default();
        for change in &self.changes {
            match change {
                AssetChange::AddMesh(id, mesh) => {
                    let offsets = mesh.morph_targets.iter().flatten();
                    let texels = offsets.flat_map(|it| [it.position.extend(0.0), it.normal.extend(0.0)]);
                    let morphs = Vec::from_iter(texels);
                    described.meshes.push(mesh_data(id.0, mesh, &morphs));
                    self.morphs.push(morphs);
                }
                AssetChange::AddMaterial(id, it) => described.materials.push(material_data(id.0, it)),
                AssetChange::AddTexture(id, it) => described.textures.push(texture_data(id.0, it)),
                AssetChange::RemoveMesh(id) => described.removed.push(id.0),
                AssetChange::RemoveMaterial(id) => described.removed.push(id.0),
                AssetChange::RemoveTexture(id) => described.removed.push(id.0),
                AssetChange::AddSound(..) | AssetChange::RemoveSound(_) => {}
            }
        }
        described
    }
}

fn mesh_data(id: u32, mesh: &assets::Mesh, morphs: &[Vec4]) -> MeshData {
    MeshData {
        id,
        indices: Span::of(&mesh.indices),
        positions: Span::of(&mesh.positions),
        normals: Span::of(&mesh.normals),
        colors: Span::of(&mesh.colors),
        uvs: Span::of(&mesh.uvs),
        second_uvs: Span::of(&mesh.second_uvs),
        joints: Span::of(&mesh.joints),
        weights: Span::of(&mesh.weights),
        morphs: Span::of(morphs),
        coarser: mesh.coarser.each_ref().map(|values| Span::of(values)),
    }
}

fn material_data(id: u32, material: &assets::Material) -> MaterialData {
    let map = |slot: &assets::TextureSlot| MapData {
        texture: slot.texture.id().0,
        on_second_uvs: slot.on_second_uvs,
    };
    MaterialData {
        id,
        shader: match material.shader {
            Shader::Surface => "SURFACE",
            Shader::Land => "LAND",
            Shader::Water => "WATER",
            Shader::Sky => "SKY",
        },
        base_color: material.base_color.to_linear().into(),
        emissive: material.emissive.into(),
        finish: [material.metallic, material.roughness, material.reflectance],
        maps: material.textures().map(|slot| slot.map(map)),
        alpha_cutoff: if let AlphaMode::Mask(cutoff) = material.alpha_mode { Some(cutoff) } else { None },
        blended: material.alpha_mode == AlphaMode::Blend,
        sides: match material.sides {
            Sides::Front => "front",
            Sides::Back => "back",
            Sides::Both => "both",
        },
        unlit: material.unlit,
        fogged: material.fogged,
    }
}

fn texture_data(id: u32, texture: &assets::Texture) -> TextureData {
    let assets::Sampler { wrap, sharp, max_mip_level, anisotropic } = texture.sampler;
    let (pixels, is_encoded) = match &texture.pixels {
        Pixels::Encoded(file) => (Span::of(file), true),
        Pixels::Rgba(pixels) => (Span::of(pixels), false),
    };
    TextureData {
        id,
        width: texture.width,
        height: texture.height,
        pixels,
        is_encoded,
        is_color: texture.is_color,
        wrap: wrap.map(|wrap| match wrap {
            Wrap::Clamp => "clamp",
            Wrap::Repeat => "repeat",
            Wrap::Mirror => "mirror",
        }),
        sharp,
        max_mip_level,
        anisotropic,
    }
}
