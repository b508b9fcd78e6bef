//! What is drawn of a model, against what its collider is made from.

use bytes::Bytes;
use dee_geometry::model;
use glam::{Vec2, Vec3};

use super::import::{ImportedModel, import};
use crate::assets::decode::Unprepared;
use crate::assets::memory::MemoryBudget;
use crate::assets::{Aabb, AlphaMode, AssetError, AssetStore, patterns};

type Loaded = (Result<ImportedModel, AssetError>, Option<model::Model>);

fn load(name: &str, bytes: &[u8], lookup: &dyn Fn(&str) -> Option<Bytes>, room_bytes: usize) -> Loaded {
    let reservation = MemoryBudget::new(room_bytes).reserve();
    (import(name, bytes, lookup, reservation, &Unprepared), model::read(name, bytes, lookup).ok())
}

/// The number of triangles, and sums that change if any of them moves or faces the other way.
fn signature(triangles: impl Iterator<Item = [Vec3; 3]>) -> (usize, [f32; 2]) {
    triangles.fold((0, [0.0; 2]), |(count, [volume, moment]), [a, b, c]| {
        let (area, place) = ((b - a).cross(c - a), (a + b + c) / 3.0 + Vec3::new(1.0, 2.0, 3.0));
        (count + 1, [volume + area.dot(place), moment + area.length() * place.length()])
    })
}

fn assert_drawn_as_it_collides(imported: &ImportedModel, collider: &model::Model, name: &str) {
    let drawn = imported.static_meshes.iter().flat_map(|(_, mesh)| mesh.triangles());
    let corner = |corner: u32| Vec3::from(collider.vertices[corner as usize]);
    let (drawn, solid) = (signature(drawn), signature(collider.triangles.iter().map(|it| it.map(corner))));
    assert_eq!(drawn.0, solid.0, "{name}");
    let error = Vec2::from(drawn.1).distance(solid.1.into());
    assert!(error <= solid.1[1] * 1e-3, "{name}: drawn {drawn:?}, solid {solid:?}");
}

/// One triangle, as it is and again in a mirror.
fn mirrored_pair(room_bytes: usize) -> Loaded {
    let corners = [1.0_f32, 0.0, 0.0, 2.0, 0.0, 0.0, 1.0, 1.0, 0.0];
    let json = r#"{ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "mesh": 0 }, { "mesh": 0, "scale": [-1, 1, 1] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 6 }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [1, 0, 0], "max": [2, 1, 0] }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }], "buffers": [{ "uri": "corners.bin", "byteLength": 36 }] }"#;
    load("pair.gltf", json.as_bytes(), &|_| Some(corners.map(f32::to_le_bytes).concat().into()), room_bytes)
}

#[test]
fn a_mirrored_part_faces_the_way_that_its_collider_does() {
    let (imported, collider) = mirrored_pair(1 << 20);
    let imported = imported.unwrap();
    assert_drawn_as_it_collides(&imported, &collider.unwrap(), "pair");
    assert_eq!(imported.static_meshes[0].1.normals, [Vec3::Z; 6]);
    assert_eq!(imported.bounds, Aabb { min: Vec3::new(-2.0, 0.0, 0.0), max: Vec3::new(2.0, 1.0, 0.0) });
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
    let texture = AssetStore::default().add_texture(patterns::spot());
    let material = key.material(|_| texture.clone());
    assert_eq!(baked.mappings.map(|mapping| mapping.set), [0, 1]);
    let on_second = material.textures().map(|slot| Some(slot?.on_second_uvs));
    assert_eq!(on_second, [Some(false), Some(false), None, None, Some(true)]);
    assert_eq!((material.alpha_mode, baked.color.w), (AlphaMode::Blend, 0.25));
}

#[test]
fn a_model_that_would_take_too_much_memory_is_refused() {
    let (imported, _) = mirrored_pair(2200);
    assert!(matches!(imported, Err(AssetError::OverBudget { .. })));
}

#[test]
#[ignore = "needs the sample models"]
fn sample_models_are_drawn_as_they_collide() {
    let folder = std::path::PathBuf::from(
        std::env::var_os("DEE_SAMPLE_MODELS").expect("DEE_SAMPLE_MODELS names the sample models' folder"),
    );
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    for name in table.lines().skip(1).filter_map(|line| line.split('\t').next()) {
        let file = folder.join(name);
        let lookup = |name: &str| std::fs::read(file.with_file_name(name)).ok().map(Bytes::from);
        let own_name = file.file_name().unwrap().to_str().unwrap();
        let (imported, collider) = load(own_name, &lookup(own_name).unwrap(), &lookup, 1 << 30);
        assert_eq!(imported.is_ok(), collider.is_some(), "{name}: {:?}", imported.err());
        let (Ok(imported), Some(collider)) = (imported, collider) else { continue };
        // A collider takes no notice of a morph or an idle pose.
        let is_posed = imported.posable_meshes.iter().any(|(.., attachment)| attachment.morphs > 0);
        if !is_posed && imported.skeleton.clip("idle").is_none() {
            assert_drawn_as_it_collides(&imported, &collider, name);
        }
    }
}
