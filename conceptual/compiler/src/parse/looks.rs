//! Reads a look: the keys of a visual that a state or a handler can change.

use std::collections::BTreeMap;

use dee_model::look::{Light, Look, Part, Visual};
use dee_model::space::Vector;
use dee_model::value::{Key, Value};

use crate::assets::Assets;
use crate::error::InvalidValue;
use crate::parse::context::{MAX_LABEL_CHARS, MAX_LIGHT_STRENGTH, ParseContext, WHITE};
use crate::parse::shapes;
use crate::tree::node::{NodeData, ValueNode, read_value};

pub(crate) const LOOK_KEYS: [&str; 7] = ["color", "model", "scale", "parts", "light", "label", "sign"];
pub(crate) const LIGHT_KEYS: &[&str] = &["color", "range", "strength", "offset", "flicker"];
pub(crate) const PART_KEYS: &[&str] = &["model", "shape", "color", "bone", "offset", "yaw", "scale"];
const MAX_PARTS: usize = 64;
const MAX_LIGHT_RANGE_M: f64 = 1000.0;

/// An entity's own look after `look:set`. `visual` is its type's.
pub fn apply_look_change(
    change: &Value,
    current: &Look,
    visual: Option<&Visual>,
    assets: &Assets,
) -> Result<Look, InvalidValue> {
    let mut look = read_value("look", change, |node, report| {
        let given = read_look(ParseContext::new(assets, report), node.keys(report, &LOOK_KEYS)?);
        let mut look = current.with(&given);
        let undone = |key| node.get(key).is_some_and(ValueNode::is_false);
        look.color.take_if(|_| undone("color"));
        look.model.take_if(|_| undone("model"));
        look.scale.take_if(|_| undone("scale"));
        look.light.take_if(|_| undone("light"));
        look.label.take_if(|_| undone("label"));
        look.sign.take_if(|_| undone("sign"));
        look.parts.retain(|_, _| !undone("parts"));
        Some(look)
    })?;
    // A removal is remembered only while it hides one of the type's parts.
    let hides = |name: &String| visual.is_some_and(|visual| visual.look.parts.contains_key(name));
    look.parts.retain(|name, part| part.is_some() || hides(name));
    match look.parts.len() {
        0..=MAX_PARTS => Ok(look),
        count => Err(InvalidValue::new(format!("a look may have at most {MAX_PARTS} parts, not {count}"))),
    }
}

/// The look in a table whose keys have been checked.
pub(crate) fn read_look(context: ParseContext<'_>, node: &ValueNode) -> Look {
    Look {
        color: context.color(node),
        model: node.given("model").and_then(|model| context.model(model)),
        scale: node.given("scale").and_then(|scale| context.scale(scale)),
        parts: node.given("parts").map(|parts| read_parts(context, parts)).unwrap_or_default(),
        light: node.given("light").and_then(|light| read_light(context, light)),
        label: context.label(node, "label"),
        sign: context.label(node, "sign"),
    }
}

pub(crate) fn read_parts(context: ParseContext<'_>, node: &ValueNode) -> BTreeMap<String, Option<Part>> {
    let NodeData::Table(entries) = &node.data else {
        return node.wrong(context.report, "a table of parts").unwrap_or_default();
    };
    let part = |(key, part): (&Key, &ValueNode)| {
        let name = match key {
            Key::Text(name) if name.chars().count() <= MAX_LABEL_CHARS => name.clone(),
            Key::Integer(index) => index.to_string(),
            _ => {
                return context
                    .report
                    .error(&part.key_path, format!("{} needs short names for keys", node.key_path));
            }
        };
        Some((name, if part.is_false() { None } else { Some(read_part(context, part)?) }))
    };
    node.at_most(context.report, MAX_PARTS, entries.iter().collect()).into_iter().filter_map(part).collect()
}

/// A table of a part's keys, or just its model's name.
fn read_part(context: ParseContext<'_>, node: &ValueNode) -> Option<Part> {
    let report = context.report;
    let model = match node.data {
        NodeData::Plain(Value::Text(_)) => Some(node),
        _ => node.keys(report, PART_KEYS)?.get("model"),
    };
    if model.is_some() == node.get("shape").is_some() {
        return report.error(&node.key_path, format!("{} needs exactly one of model, shape", node.key_path));
    }
    Some(Part {
        model: model.and_then(|model| context.model(model)),
        shape: node.get("shape").and_then(|shape| shapes::drawn(shape, report)),
        color: context.color(node),
        bone: context.label(node, "bone"),
        offset: context.offset(node),
        yaw: context.yaw(node),
        scale: node.get("scale").and_then(|scale| context.scale(scale)).unwrap_or(Vector::repeat(1.0)),
    })
}

fn read_light(context: ParseContext<'_>, node: &ValueNode) -> Option<Light> {
    let report = context.report;
    node.keys(report, LIGHT_KEYS)?;
    Some(Light {
        color: context.color(node).unwrap_or(WHITE),
        range: node.number_or(report, "range", 0.0..=MAX_LIGHT_RANGE_M, 8.0),
        strength: node.number_or(report, "strength", 0.0..=MAX_LIGHT_STRENGTH, 1.0),
        offset: context.offset(node),
        flicker: node.number_or(report, "flicker", 0.0..=1.0, 0.0),
    })
}
