//! The glTF reader, on files made here and on other people's.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use dee_geometry::model::{self, Model, ModelError};
use dee_model::space::Vector;
use serde_json::{Value, json};

pub(crate) fn samples() -> PathBuf {
    PathBuf::from(
        std::env::var_os("DEE_SAMPLE_MODELS").expect("DEE_SAMPLE_MODELS names the sample models' folder"),
    )
}

pub(crate) fn sample(folder: &Path, name: &str) -> Result<Model, ModelError> {
    model::read(name, &fs::read(folder.join(name)).unwrap(), |other| fs::read(folder.join(other)).ok())
}

/// Three corners and three indices: a triangle that faces +Z.
fn data(corner: f32, last_index: u32) -> Vec<u8> {
    let corners = [0.0, 0.0, 0.0, corner, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes);
    [corners.as_flattened(), [0, 1, last_index].map(u32::to_le_bytes).as_flattened()].concat()
}

fn document() -> Value {
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "name": "root", "children": [1] }, { "name": "hand", "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "buffers": [{ "byteLength": 48, "uri": "../data/my%20shape.bin" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }, { "buffer": 0, "byteOffset": 36, "byteLength": 12 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] },
            { "bufferView": 1, "componentType": 5125, "count": 3, "type": "SCALAR" },
            { "bufferView": 0, "componentType": 5126, "count": 3, "byteOffset": 4, "type": "SCALAR" },
        ],
        "animations": [{
            "name": "wave",
            "samplers": [{ "input": 2, "output": 0 }],
            "channels": [{ "sampler": 0, "target": { "node": 1, "path": "translation" } }],
        }],
        "images": [{ "uri": "skin.png" }],
        "textures": [{ "source": 0 }],
    })
}

/// As much of a PNG as gives its size and shows that it is whole.
fn png(side: u32) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".as_slice(), &side.to_be_bytes(), &side.to_be_bytes(), b"IEND"].concat()
}

fn read_with(bytes: &[u8], buffer: &[u8], image: &[u8]) -> Result<Model, ModelError> {
    model::read("models/thing.gltf", bytes, |name| match name {
        "data/my shape.bin" => Some(buffer),
        "models/skin.png" => Some(image),
        _ => None,
    })
}

/// Reads the document with the value at a JSON pointer replaced or added.
fn read_changed(pointer: &str, value: Value) -> Result<Model, ModelError> {
    let (mut document, (parent, key)) = (document(), pointer.rsplit_once('/').unwrap());
    match document.pointer_mut(parent).unwrap() {
        Value::Array(items) => items[key.parse::<usize>().unwrap()] = value,
        object => object[key] = value,
    }
    read_with(document.to_string().as_bytes(), &data(2.0, 2), &png(4))
}

fn glb() -> Vec<u8> {
    let mut document = document();
    document["buffers"][0] = json!({ "byteLength": 48 });
    let text = document.to_string();
    let text = format!("{text:<0$}", text.len().next_multiple_of(4));
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + text.len() + 48), word(text.len()), *b"JSON"];
    [header.as_flattened(), text.as_bytes(), &word(48), b"BIN\0", &data(2.0, 2)].concat()
}

#[test]
#[ignore = "needs the sample models"]
fn sample_models_have_the_triangles_and_boxes_expected_of_them() {
    let folder = samples();
    let table = fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert!(table.lines().count() > 40);
    for row in table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
        let (name, read) = (row[0], sample(&folder, row[0]));
        if ["KHR_draco_mesh_compression", "KHR_mesh_quantization"].contains(&row[5]) {
            assert_eq!(read, Err(ModelError::Extension(row[5].to_owned())));
            continue;
        }
        let model = read.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(model.triangles.len().to_string(), row[1], "{name}");
        assert_eq!(model.clips.len().to_string(), row[4], "{name}");
        let expected = row[2].split(',').chain(row[3].split(',')).map(|text| text.parse::<f64>().unwrap());
        for (found, expected) in model.min.into_iter().chain(model.max).zip(expected) {
            assert!((found - expected).abs() < 1e-3, "{name}: {found} should be {expected}");
        }
    }
}

#[test]
fn a_model_reports_its_files_clips_bones_and_textures() {
    let model = read_changed("/scene", json!(0)).unwrap();
    assert_eq!((model.triangles.len(), model.min, model.max), (1, [0.0; 3], [2.0, 1.0, 0.0]));
    assert_eq!(model.needs, ["data/my shape.bin", "models/skin.png"]);
    assert_eq!(model::needs("models/thing.gltf", document().to_string().as_bytes()).unwrap(), model.needs);
    assert_eq!((&*model.clips[0].name, model.clips[0].seconds), ("wave", 2.0));
    assert_eq!(model.bones, ["hand", "root"]);
    assert_eq!((&*model.textures[0].name, model.textures[0].width), ("models/skin.png", 4));

    let encoded = base64::engine::general_purpose::STANDARD.encode(data(2.0, 2));
    let inline =
        read_changed("/buffers/0/uri", json!(format!("data:application/gltf-buffer;base64,{encoded}")));
    assert_eq!(inline.unwrap().vertices, model.vertices);
    assert_eq!(read_with(&glb(), &[], &png(4)).unwrap().vertices, model.vertices);
}

#[test]
fn a_mirrored_part_is_where_it_is_drawn_and_still_faces_out() {
    let model = read_changed("/nodes/0/scale", json!([-1, 1, 1])).unwrap();
    assert_eq!((model.min, model.max), ([-2.0, 0.0, 0.0], [0.0, 1.0, 0.0]));
    let [a, b, c] =
        model.triangles[0].map(|corner| Vector::from(model.vertices[corner as usize].map(f64::from)));
    assert!((b - a).cross(&(c - a)).z > 0.0);
}

#[test]
fn a_bad_model_is_refused_with_its_cause() {
    let sparse = json!({ "count": 1, "indices": { "bufferView": 1, "componentType": 5125 }, "values": { "bufferView": 0 } });
    let endless = json!({ "componentType": 5125, "count": 1_u64 << 40, "type": "SCALAR", "sparse": sparse });
    let chain: Vec<_> = (1..=200).map(|next| json!({ "children": [next] })).chain([json!({})]).collect();
    let cases = [
        ("/extensionsRequired", json!(["EXT_unheard_of"]), "requires the extension EXT_unheard_of"),
        ("/images/0/uri", json!("lost.png"), "texture \"models/lost.png\" is missing; add that file"),
        ("/buffers/0/uri", json!("lost.bin"), "buffer \"models/lost.bin\" is missing"),
        ("/buffers/0/uri", json!("../../secret"), "outside the assets"),
        ("/buffers/0/uri", json!("/secret"), "outside the assets"),
        ("/images/0/uri", json!("file:skin.png"), "outside the assets"),
        ("/images/0/uri", json!("%ff.png"), "not UTF-8"),
        ("/images/0", json!({ "bufferView": 0 }), "image 0 has no URI, or no media type"),
        ("/buffers/0/byteLength", json!(1_u64 << 50), "my shape.bin\" is cut short"),
        ("/bufferViews/1/byteOffset", json!(u64::MAX), "buffer view 1 runs past"),
        ("/accessors/0/count", json!(u64::MAX), "accessor 0 is empty, or runs past"),
        ("/accessors/1/count", json!(0), "accessor 1 is empty"),
        ("/accessors/1/componentType", json!(5126), "accessor 1 is of the wrong type"),
        ("/accessors/1", endless, "bytes of meshes and clips"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "accessor that does not exist"),
        ("/nodes/1/mesh", json!(9), "nodes[1].mesh: index out of bounds"),
        ("/nodes/1/children", json!([0]), "inside itself"),
        ("/nodes/0/children", json!([1, 1]), "two parents"),
        ("/nodes", json!(chain), "128 levels of nodes"),
        ("/scenes/0/nodes", json!(vec![0; 40_000]), "nodes and primitives"),
        ("/nodes/0/scale", json!([1e39, 1, 1]), "transform of node 0 is not a number"),
        ("/animations/0/channels/0/target/node", json!(9), "animation 0 moves something"),
        ("/scenes", json!([]), "no scene"),
    ];
    for (pointer, value, cause) in cases {
        let text = read_changed(pointer, value).expect_err(pointer).to_string();
        assert!(text.contains(cause), "{pointer}: {text}");
    }
    let text = document().to_string();
    let cases = [
        (data(f32::NAN, 2), png(4), "is not a number"),
        (data(1.0, 3), png(4), "uses vertex 3, and has only 3"),
        (data(1.0, 2), png(60_000), "60000 by 60000 pixels"),
        (data(1.0, 2), png(4)[..24].to_vec(), "\"models/skin.png\": it is not a whole PNG"),
    ];
    for (buffer, image, cause) in cases {
        let text = read_with(text.as_bytes(), &buffer, &image).expect_err(cause).to_string();
        assert!(text.contains(cause), "{text}");
    }
}

#[test]
fn a_file_cut_anywhere_is_called_cut_short() {
    for whole in [glb(), document().to_string().into_bytes()] {
        for length in 4..whole.len() {
            let read = read_with(&whole[..length], &data(1.0, 2), &png(4));
            assert!(matches!(read, Err(ModelError::Truncated(_))), "at {length}: {read:?}");
        }
    }
}

#[test]
fn no_changed_byte_makes_the_reader_panic_or_give_a_bad_index() {
    let whole = glb();
    for (place, byte) in (0..whole.len()).flat_map(|place| [0, b'0', b'1', b'9', 0xff].map(|b| (place, b))) {
        let mut changed = whole.clone();
        changed[place] = byte;
        if let Ok(model) = read_with(&changed, &[], &png(4)) {
            assert!(model.triangles.as_flattened().iter().all(|&at| (at as usize) < model.vertices.len()));
        }
    }
}

fn read_edited(edit: impl FnOnce(&mut Value), buffer: &[u8]) -> Model {
    let mut document = document();
    edit(&mut document);
    read_with(document.to_string().as_bytes(), buffer, &png(4)).unwrap()
}

#[test]
fn valid_files_that_leave_things_out_are_read() {
    let pointing =
        |at| json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": at } } });
    let (plain, zeros) =
        (read_edited(|_| {}, &data(2.0, 2)), json!({ "componentType": 5126, "count": 3, "type": "VEC3" }));
    let model = read_edited(
        |document| {
            document["scenes"] = json!([{ "nodes": [0] }, { "name": "empty" }]);
            document["accessors"].as_array_mut().unwrap().push(zeros);
            document["meshes"][0]["primitives"] = json!([
                { "attributes": { "POSITION": 0 }, "indices": 1, "targets": [{ "POSITION": 3 }], "material": 0 },
                { "attributes": {} },
            ]);
            document["textures"] = json!([{}, { "source": 0 }]);
            document["materials"] =
                json!([{ "emissiveTexture": { "index": 0 }, "normalTexture": { "index": 1 } }]);
            document["animations"][0]["channels"] = json!([
                { "sampler": 0, "target": pointing("/materials/0/emissiveFactor") },
                { "sampler": 0, "target": pointing("/nodes/1/translation") },
                { "sampler": 0, "target": { "path": "scale" } },
            ]);
        },
        &data(2.0, 2),
    );
    assert_eq!(model, plain);
}

#[test]
fn a_skinned_mesh_follows_all_its_joints_and_not_its_own_node() {
    // Each vertex hangs equally from joint 0 in its first set and from joint 1 in its second.
    let (joints, weights) =
        ([[0_u8; 12], [1, 0, 0, 0].repeat(3).try_into().unwrap()], [0.5_f32, 0.0, 0.0, 0.0]);
    let buffer =
        [&data(2.0, 2)[..], joints.as_flattened(), &weights.map(f32::to_le_bytes).concat().repeat(3)]
            .concat();
    let model = read_edited(
        |document| {
            document["buffers"][0]["byteLength"] = json!(buffer.len());
            document["bufferViews"]
                .as_array_mut()
                .unwrap()
                .push(json!({ "buffer": 0, "byteOffset": 48, "byteLength": 72 }));
            let accessor = |offset, kind| json!({ "bufferView": 2, "byteOffset": offset, "componentType": kind, "count": 3, "type": "VEC4" });
            document["accessors"].as_array_mut().unwrap().extend([
                accessor(0, 5121),
                accessor(12, 5121),
                accessor(24, 5126),
            ]);
            document["meshes"][0]["primitives"][0]["attributes"] =
                json!({ "POSITION": 0, "JOINTS_0": 3, "JOINTS_1": 4, "WEIGHTS_0": 5, "WEIGHTS_1": 5 });
            document["nodes"] = json!([
                { "children": [1, 2] },
                { "mesh": 0, "skin": 0, "scale": [0.01, 0.01, 0.01] },
                { "translation": [0, 0, 4] },
            ]);
            document["skins"] = json!([{ "joints": [0, 2] }]);
        },
        &buffer,
    );
    assert_eq!((model.min, model.max), ([0.0, 0.0, 2.0], [2.0, 1.0, 2.0]));
}
