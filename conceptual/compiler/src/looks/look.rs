//! Reads a look: the keys of a visual that a state or a handler can change.

use crate::error::InvalidValue;
use std::collections::BTreeMap;

use dee_model::look::{Light, Look, Part, Visual};
use dee_model::space::Vector;
use dee_model::value::{Key, Value};

use super::{MAX_LABEL_CHARS, MAX_LIGHT_STRENGTH, Reader, WHITE};
use crate::assets::Assets;
use crate::node::{Data, Node, read_value};
use crate::shapes;

pub(crate) const KEYS: [&str; 6] = ["color", "model", "scale", "parts", "light", "label"];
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
        let given = Reader::new(assets, report).look(node.keys(report, &KEYS)?);
        let mut look = current.with(&given);
        let undone = |key| node.get(key).is_some_and(Node::is_false);
        look.color.take_if(|_| undone("color"));
        look.model.take_if(|_| undone("model"));
        look.scale.take_if(|_| undone("scale"));
        look.light.take_if(|_| undone("light"));
        look.label.take_if(|_| undone("label"));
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

impl Reader<'_> {
    /// The look in a table whose keys have been checked.
    pub(super) fn look(&self, node: &Node) -> Look {
        Look {
            color: self.color(node),
            model: node.given("model").and_then(|model| self.model(model)),
            scale: node.given("scale").and_then(|scale| self.scale(scale)),
            parts: node.given("parts").map(|parts| self.parts(parts)).unwrap_or_default(),
            light: node.given("light").and_then(|light| self.light(light)),
            label: self.label(node, "label"),
        }
    }

    pub(super) fn parts(&self, node: &Node) -> BTreeMap<String, Option<Part>> {
        let Data::Table(entries) = &node.data else {
            return node.wrong(self.report, "a table of parts").unwrap_or_default();
        };
        let part = |(key, part): (&Key, &Node)| {
            let name = match key {
                Key::Text(name) if name.chars().count() <= MAX_LABEL_CHARS => name.clone(),
                Key::Integer(index) => index.to_string(),
                _ => {
                    return self
                        .report
                        .error(&part.spot, format!("{} needs short names for keys", node.spot));
                }
            };
            Some((name, if part.is_false() { None } else { Some(self.part(part)?) }))
        };
        node.at_most(self.report, MAX_PARTS, entries.iter().collect()).into_iter().filter_map(part).collect()
    }

    /// A table of a part's keys, or just its model's name.
    fn part(&self, node: &Node) -> Option<Part> {
        let report = self.report;
        let model = match node.data {
            Data::Plain(Value::Text(_)) => Some(node),
            _ => node.keys(report, PART_KEYS)?.get("model"),
        };
        if model.is_some() == node.get("shape").is_some() {
            return report.error(&node.spot, format!("{} needs exactly one of model, shape", node.spot));
        }
        Some(Part {
            model: model.and_then(|model| self.model(model)),
            shape: node.get("shape").and_then(|shape| shapes::drawn(shape, report)),
            color: self.color(node),
            bone: self.label(node, "bone"),
            offset: self.offset(node),
            yaw: self.yaw(node),
            scale: node.get("scale").and_then(|scale| self.scale(scale)).unwrap_or(Vector::repeat(1.0)),
        })
    }

    fn light(&self, node: &Node) -> Option<Light> {
        let report = self.report;
        node.keys(report, LIGHT_KEYS)?;
        Some(Light {
            color: self.color(node).unwrap_or(WHITE),
            range: node.number_or(report, "range", 0.0..=MAX_LIGHT_RANGE_M, 8.0),
            strength: node.number_or(report, "strength", 0.0..=MAX_LIGHT_STRENGTH, 1.0),
            offset: self.offset(node),
            flicker: node.number_or(report, "flicker", 0.0..=1.0, 0.0),
        })
    }
}
