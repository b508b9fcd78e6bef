//! Small assets, written by hand.

/// The buffer of [`puppet`].
pub(crate) fn puppet_buffer() -> Vec<u8> {
    let corners = [0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let weights = [1.0, 0.0, 0.0, 0.0].repeat(3);
    let (times, forward, up) = ([0.0, 1.0], [0.0, 1.0, -2.0].repeat(2), [0.0, 3.0, 0.0].repeat(2));
    let numbers = [&corners[..], &weights, &times, &forward, &up, &[0.75; 2]].concat();
    numbers.into_iter().flat_map(f32::to_le_bytes).chain([0; 12]).collect()
}

/// A triangle that follows the bone `hand`, which rests this far up. The clip `walk` holds the hand at (0, 1, -2), and
/// `wave` holds it at (0, 3, 0) with the triangle's morph target at 0.75.
pub(crate) fn puppet(hand_m: f32) -> String {
    r#"{ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0, 1] }],
    "nodes": [{ "mesh": 0, "skin": 0 }, { "name": "hand", "translation": [0, HAND, 0] }],
    "skins": [{ "joints": [1] }],
    "meshes": [{ "primitives": [{
        "attributes": { "POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 6 }, "targets": [{ "POSITION": 0 }] }] }],
    "animations": [
        { "name": "idle", "samplers": [{ "input": 2, "output": 5 }],
          "channels": [{ "sampler": 0, "target": { "node": 1, "path": "weights" } }] },
        { "name": "walk", "samplers": [{ "input": 2, "output": 3 }],
          "channels": [{ "sampler": 0, "target": { "node": 1, "path": "translation" } }] },
        { "name": "wave", "samplers": [{ "input": 2, "output": 4 }, { "input": 2, "output": 5 }],
          "channels": [{ "sampler": 0, "target": { "node": 1, "path": "translation" } },
                       { "sampler": 1, "target": { "node": 0, "path": "weights" } }] }],
    "accessors": [
        { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] },
        { "bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC4" },
        { "bufferView": 0, "byteOffset": 84, "componentType": 5126, "count": 2, "type": "SCALAR", "min": [0], "max": [1] },
        { "bufferView": 0, "byteOffset": 92, "componentType": 5126, "count": 2, "type": "VEC3" },
        { "bufferView": 0, "byteOffset": 116, "componentType": 5126, "count": 2, "type": "VEC3" },
        { "bufferView": 0, "byteOffset": 140, "componentType": 5126, "count": 2, "type": "SCALAR" },
        { "bufferView": 0, "byteOffset": 148, "componentType": 5121, "count": 3, "type": "VEC4" }],
    "bufferViews": [{ "buffer": 0, "byteLength": 160 }], "buffers": [{ "uri": "puppet.bin", "byteLength": 160 }] }"#
        .replace("HAND", &hand_m.to_string())
}

/// A WAV file of silence, in mono at 8 kHz and 8 bits.
pub(crate) fn wav(seconds: u32) -> Vec<u8> {
    let (rate, length) = (8000_u32.to_le_bytes(), 8000 * seconds);
    let format = [&[16, 0, 0, 0, 1, 0, 1, 0][..], &rate, &rate, &[1, 0, 8, 0]].concat();
    let data = [&b"data"[..], &length.to_le_bytes(), &vec![128; length as usize]].concat();
    [&b"RIFF"[..], &(36 + length).to_le_bytes(), b"WAVEfmt ", &format, &data].concat()
}
