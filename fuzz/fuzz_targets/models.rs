//! Reads each input as a glTF file, as the rules read a designer's and a client reads a server's.

#![no_main]

use dee_fuzz::sow;
use dee_geometry::model;

/// One triangle, twice, with its corners in a data URI and its indices in another file.
const TEXT: &str = r#"{ "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": [0] }],
  "nodes": [{ "mesh": 0, "children": [1], "name": "a" }, { "mesh": 0, "scale": [-1, 2, 1], "translation": [0, 0, 3] }],
  "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1, "mode": 4 }] }],
  "accessors": [
    { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] },
    { "bufferView": 1, "componentType": 5121, "count": 3, "type": "SCALAR" }],
  "bufferViews": [{ "buffer": 0, "byteLength": 36, "byteStride": 12 }, { "buffer": 1, "byteOffset": 0, "byteLength": 3 }],
  "buffers": [
    { "byteLength": 36, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA" },
    { "byteLength": 3, "uri": "some%20indices.bin" }] }"#;
const BINARY: &[u8] = include_bytes!("../../content/games/house/assets/floor_wood.glb");

libfuzzer_sys::fuzz_target!(init: sow("models", [TEXT.as_bytes(), BINARY]), |bytes: &[u8]| {
    let lookup = |name: &str| {
        assert!(!name.starts_with('/') && name.split('/').all(|part| part != ".."), "{name} is outside the assets");
        (name == "in/some indices.bin").then_some([0u8, 1, 2])
    };
    let Ok(found) = model::read("in/fuzzed.glb", bytes, lookup) else { return };
    assert!(found.triangles.as_flattened().iter().all(|&corner| (corner as usize) < found.vertices.len()));
    assert!(found.vertices.as_flattened().iter().all(|coordinate| coordinate.is_finite()));
    assert!(found.clips.iter().all(|clip| clip.seconds.is_finite()));
    _ = (found.mesh(), found.hull());
});
