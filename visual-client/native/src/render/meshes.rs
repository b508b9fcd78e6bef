//! The asset library's meshes, as Bevy has them.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::morph::MorphAttributes;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use dee_presentation::assets;

use super::outdoors::COARSER;

pub(super) fn convert(from: assets::Mesh) -> Mesh {
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_indices(Indices::U32(from.indices));
    let attributes = [
        (Mesh::ATTRIBUTE_POSITION, from.positions.into()),
        (Mesh::ATTRIBUTE_NORMAL, from.normals.into()),
        (Mesh::ATTRIBUTE_UV_0, from.uvs.into()),
        (Mesh::ATTRIBUTE_UV_1, from.second_uvs.into()),
        (Mesh::ATTRIBUTE_COLOR, from.colors.into()),
        (Mesh::ATTRIBUTE_TANGENT, from.tangents.into()),
        (Mesh::ATTRIBUTE_JOINT_INDEX, VertexAttributeValues::Uint16x4(from.joints)),
        (Mesh::ATTRIBUTE_JOINT_WEIGHT, from.weights.into()),
    ];
    let coarser = COARSER.into_iter().zip(from.coarser.map(VertexAttributeValues::from));
    for (attribute, values) in attributes.into_iter().chain(coarser).filter(|(_, values)| !values.is_empty())
    {
        mesh.insert_attribute(attribute, values);
    }
    if !from.morph_targets.is_empty() {
        let offsets = from.morph_targets.iter().flatten();
        mesh.set_morph_targets(
            offsets.map(|it| MorphAttributes::new(it.position, it.normal, Vec3::ZERO)).collect(),
        );
    }
    mesh
}

/// Tangents follow the coordinates of the normal map. Without them, Bevy ignores it.
pub(super) fn tangents(from: &assets::Mesh, uvs: &[Vec2]) -> Option<Vec<Vec4>> {
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::MAIN_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, from.positions.clone())
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, from.normals.clone())
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs.to_vec())
        .with_inserted_indices(Indices::U32(from.indices.clone()));
    mesh.generate_tangents().inspect_err(|error| debug!("a normal map is not used: {error}")).ok()?;
    mesh.remove_attribute(Mesh::ATTRIBUTE_TANGENT)?.try_into().ok()
}
