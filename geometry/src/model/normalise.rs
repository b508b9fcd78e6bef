//! Rewrites the valid glTF that the `gltf` crate refuses into a plainer form with the same meaning.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};

/// The largest element of an accessor: a 4 by 4 matrix of floats.
const MAX_ELEMENT_BYTES: usize = 64;
const UNSIGNED_BYTE: u32 = 5121;

/// Whatever is malformed is left as it is, for the crate to name.
pub(super) fn simplify(root: &mut Value) {
    for scene in objects(root, "scenes") {
        scene.entry("nodes").or_insert(json!([]));
    }
    for mesh in objects(root, "meshes") {
        let is_drawn = |primitive: &Value| {
            primitive["attributes"].as_object().is_none_or(|it| it.contains_key("POSITION"))
        };
        mesh.get_mut("primitives")
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|all| all.retain(is_drawn));
    }
    for clip in objects(root, "animations") {
        clip.get_mut("channels")
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|all| all.retain_mut(retarget_to_node));
    }
    fill_with_zeros(root);
    drop_empty_textures(root);
}

fn objects<'a>(
    parent: &'a mut Value,
    list: &str,
) -> impl Iterator<Item = &'a mut Map<String, Value>> + use<'a> {
    parent.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

/// Whether a channel moves a node. `KHR_animation_pointer` can say that it does, or animate what is drawn still.
fn retarget_to_node(channel: &mut Value) -> bool {
    let Some(target) = channel.get_mut("target").filter(|target| target.is_object()) else { return true };
    let Some(pointer) = target["extensions"]["KHR_animation_pointer"]["pointer"].as_str() else {
        return target.get("node").is_some();
    };
    let Some((node, path)) = pointer.strip_prefix("/nodes/").and_then(|rest| rest.split_once('/')) else {
        return false;
    };
    match (node.parse::<u32>(), path) {
        (Ok(node), "translation" | "rotation" | "scale" | "weights") => {
            *target = json!({ "node": node, "path": path });
            true
        }
        _ => false,
    }
}

/// An accessor with no data is all zeros, and so is a sparse one whose only change is a zero.
fn fill_with_zeros(root: &mut Value) {
    let count = |list| root[list].as_array().map_or(0, Vec::len);
    let (buffer, view, mut is_needed) = (count("buffers"), count("bufferViews"), false);
    for accessor in objects(root, "accessors").filter(|it| !it.contains_key("bufferView")) {
        accessor.entry("sparse").or_insert_with(|| {
            is_needed = true;
            let indices = json!({ "bufferView": view, "componentType": UNSIGNED_BYTE });
            json!({ "count": 1, "indices": indices, "values": { "bufferView": view } })
        });
    }
    let Some(root) = root.as_object_mut().filter(|_| is_needed) else { return };
    let uri = format!("data:application/octet-stream;base64,{}", STANDARD.encode([0; MAX_ELEMENT_BYTES]));
    for (list, item) in [
        ("buffers", json!({ "byteLength": MAX_ELEMENT_BYTES, "uri": uri })),
        ("bufferViews", json!({ "buffer": buffer, "byteLength": MAX_ELEMENT_BYTES })),
    ] {
        if let Value::Array(items) = root.entry(list).or_insert(json!([])) {
            items.push(item);
        }
    }
}

/// A texture with no image of its own has one only by an extension, so materials do without it.
fn drop_empty_textures(root: &mut Value) {
    let Some(textures) = root.get_mut("textures").and_then(Value::as_array_mut) else { return };
    let (has_image, mut kept) =
        (|texture: &Value| !texture.is_object() || texture.get("source").is_some(), 0..);
    let numbers = Vec::from_iter(textures.iter().map(|it| has_image(it).then(|| kept.next()).flatten()));
    textures.retain(has_image);
    objects(root, "materials").for_each(|material| renumber_textures(material, &numbers));
}

fn renumber_textures(object: &mut Map<String, Value>, numbers: &[Option<usize>]) {
    object.retain(|key, value| {
        let used = value["index"].as_u64().filter(|_| key.ends_with("Texture"));
        match used.and_then(|index| numbers.get(index as usize)) {
            Some(Some(number)) => value["index"] = json!(number),
            Some(None) => return false,
            None => value.as_object_mut().into_iter().for_each(|inner| renumber_textures(inner, numbers)),
        }
        true
    });
}
