//! What is drawn of a model, against what its collider is made from.

use std::path::Path;

use bevy::mesh::UvChannel;
use bevy::prelude::*;
use dee_geometry::model;

use super::import::{ImportedModel, import};
use crate::memory::MemoryBudget;

fn load(file: &Path, room_bytes: usize) -> (anyhow::Result<ImportedModel>, Option<model::Model>) {
    let lookup = |name: &str| std::fs::read(file.with_file_name(name)).ok();
    let (name, bytes) = (file.file_name().unwrap().to_str().unwrap(), std::fs::read(file).unwrap());
    (
        import(name, &bytes, &lookup, MemoryBudget::new(room_bytes).reserve()),
        model::read(name, &bytes, lookup).ok(),
    )
}

/// The number of triangles, and sums that change if any of them moves or faces the other way.
fn signature(triangles: impl Iterator<Item = [Vec3; 3]>) -> (usize, [f32; 2]) {
    triangles.fold((0, [0.0; 2]), |(count, [volume, moment]), [a, b, c]| {
        let (area, place) = ((b - a).cross(c - a), (a + b + c) / 3.0 + Vec3::new(1.0, 2.0, 3.0));
        (count + 1, [volume + area.dot(place), moment + area.length() * place.length()])
    })
}

fn assert_drawn_as_it_collides(imported: &ImportedModel, collider: &model::Model, name: &str) {
    let drawn =
        imported.static_meshes.iter().flat_map(|(_, mesh)| mesh.triangles().unwrap()).map(|it| it.vertices);
    let corner = |corner: u32| Vec3::from(collider.vertices[corner as usize]);
    let (drawn, solid) = (signature(drawn), signature(collider.triangles.iter().map(|it| it.map(corner))));
    assert_eq!(drawn.0, solid.0, "{name}");
    let error = Vec2::from(drawn.1).distance(solid.1.into());
    assert!(error <= solid.1[1] * 1e-3, "{name}: drawn {drawn:?}, solid {solid:?}");
}

/// One triangle, as it is and again in a mirror.
fn mirrored_pair() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let corners = [1.0_f32, 0.0, 0.0, 2.0, 0.0, 0.0, 1.0, 1.0, 0.0];
    std::fs::write(folder.path().join("corners.bin"), corners.map(f32::to_le_bytes).concat()).unwrap();
    let json = r#"{ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "mesh": 0 }, { "mesh": 0, "scale": [-1, 1, 1] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 6 }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [1, 0, 0], "max": [2, 1, 0] }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }], "buffers": [{ "uri": "corners.bin", "byteLength": 36 }] }"#;
    std::fs::write(folder.path().join("pair.gltf"), json).unwrap();
    folder
}

#[test]
fn a_mirrored_part_faces_the_way_that_its_collider_does() {
    let (imported, collider) = load(&mirrored_pair().path().join("pair.gltf"), 1 << 20);
    let imported = imported.unwrap();
    assert_drawn_as_it_collides(&imported, &collider.unwrap(), "pair");
    let normals = imported.static_meshes[0].1.attribute(Mesh::ATTRIBUTE_NORMAL).unwrap().as_float3().unwrap();
    assert_eq!(normals, [[0.0, 0.0, 1.0]; 6]);
    assert_eq!(imported.bounds, (Vec3::new(-2.0, 0.0, 0.0), Vec3::new(2.0, 1.0, 0.0)));
}

#[test]
fn each_texture_has_its_own_coordinates_and_glass_is_seen_through() {
    let json = r#"{ "asset": { "version": "2.0" }, "images": [{ "uri": "a.png" }], "textures": [{ "source": 0 }],
        "materials": [{
            "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 }, "metallicFactor": 0 },
            "occlusionTexture": { "index": 0, "texCoord": 1 }, "emissiveTexture": { "index": 0 },
            "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1 } } }] }"#;
    let file = gltf::Gltf::from_slice(json.as_bytes()).unwrap();
    let (baked, key) = super::materials::read(&file.materials().next().unwrap());
    let material = key.material(|_| Handle::default());
    assert_eq!(baked.mappings.map(|mapping| mapping.set), [0, 1]);
    assert_eq!((material.emissive_channel, material.occlusion_channel), (UvChannel::Uv0, UvChannel::Uv1));
    assert_eq!((material.alpha_mode, baked.color.w), (AlphaMode::Blend, 0.25));
}

#[test]
fn a_model_that_would_take_too_much_memory_is_refused() {
    let (imported, _) = load(&mirrored_pair().path().join("pair.gltf"), 2200);
    assert!(imported.err().unwrap().is::<crate::memory::OverBudget>());
}

#[test]
#[ignore = "needs the sample models"]
fn sample_models_are_drawn_as_they_collide() {
    let folder = std::path::PathBuf::from(
        std::env::var_os("DEE_SAMPLE_MODELS").expect("DEE_SAMPLE_MODELS names the sample models' folder"),
    );
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    for name in table.lines().skip(1).filter_map(|line| line.split('\t').next()) {
        let (imported, collider) = load(&folder.join(name), 1 << 30);
        assert_eq!(imported.is_ok(), collider.is_some(), "{name}: {:?}", imported.err());
        let (Ok(imported), Some(collider)) = (imported, collider) else { continue };
        // A collider takes no notice of a morph or an idle pose.
        let is_posed = imported.posable_meshes.iter().any(|(.., attachment)| attachment.morphs > 0);
        if !is_posed && imported.skeleton.clip("idle").is_none() {
            assert_drawn_as_it_collides(&imported, &collider, name);
        }
    }
}
