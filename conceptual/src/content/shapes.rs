//! Reads shapes and colours.

use std::ops::RangeInclusive;

use dee_protocol::catalog::{Shape, Visual};
use dee_protocol::space::{Pose, Vector};

use super::node::Node;
use super::report::Report;

/// The longest side of any shape, and the furthest that a part, pivot or anchor is from its body's centre.
pub(super) const MAX_SIZE_M: f64 = 1e6;
const SIZE_M: RangeInclusive<f64> = 0.001..=MAX_SIZE_M;
const MAX_PARTS: usize = 256;

const PRIMITIVES: [&str; 4] = ["box", "ball", "capsule", "cylinder"];
const MODELS: &[&str] = &["mesh", "hull"];
const DEFAULT_COLOR: [u8; 4] = [0xb0, 0xb0, 0xb0, 0xff];

pub(super) fn check_visual_keys(node: &Node, report: &Report) {
    node.keys(report, &["color", "shape"], &["model", "parts"]);
}

/// Reads a visual representative whose keys have been checked.
pub(super) fn visual(node: &Node, report: &Report) -> Option<Visual> {
    let color = node.get("color").and_then(|node| color(node, report)).unwrap_or(DEFAULT_COLOR);
    match node.get("shape") {
        Some(node) => Some(Visual { color, shape: Some(shape(node, report)?) }),
        None => Some(Visual { color, shape: None }),
    }
}

fn color(node: &Node, report: &Report) -> Option<[u8; 4]> {
    let digits = node.text(report)?.strip_prefix('#').unwrap_or_default().chars();
    let digits: Option<Vec<u8>> = digits.map(|digit| digit.to_digit(16).map(|value| value as u8)).collect();
    let channels: Vec<u8> = match digits.unwrap_or_default() {
        short if matches!(short.len(), 3 | 4) => short.iter().map(|digit| digit * 17).collect(),
        long if matches!(long.len(), 6 | 8) => long.chunks(2).map(|pair| pair[0] * 16 + pair[1]).collect(),
        _ => return node.wrong(report, "a colour such as \"#8a5a2b\", or \"#8a5a2b80\" with opacity"),
    };
    Some([channels[0], channels[1], channels[2], channels.get(3).copied().unwrap_or(u8::MAX)])
}

pub(super) fn shape(node: &Node, report: &Report) -> Option<Shape> {
    match form(node, &["compound"], &[], report)? {
        ("compound", parts) => compound(parts, report),
        (name, size) => primitive(name, size, report),
    }
}

/// The one key of a shape's table that says what it is.
fn form<'a>(
    node: &'a Node,
    other_forms: &[&'a str],
    other_keys: &[&str],
    report: &Report,
) -> Option<(&'a str, &'a Node)> {
    let forms = [&PRIMITIVES, other_forms].concat();
    node.keys(report, &[&forms, other_keys].concat(), MODELS)?;
    let given: Vec<_> = forms.iter().filter_map(|name| Some((*name, node.get(name)?))).collect();
    match given[..] {
        [form] => Some(form),
        // An unknown key has been reported.
        [] if node.named(report).iter().any(|(key, _)| !other_keys.contains(key)) => None,
        _ => report.error(&node.spot, format!("{} needs exactly one of {}", node.spot, forms.join(", "))),
    }
}

fn primitive(name: &str, size: &Node, report: &Report) -> Option<Shape> {
    match name {
        "box" => size
            .numbers::<3>(report, "width, height, depth", SIZE_M)
            .map(|size| Shape::Box { size: size.into() }),
        "ball" => size.number(report, SIZE_M).map(|radius| Shape::Ball { radius }),
        "cylinder" => size
            .numbers(report, "radius, height", SIZE_M)
            .map(|[radius, height]| Shape::Cylinder { radius, height }),
        _ => match size.numbers(report, "radius, total height", SIZE_M)? {
            [radius, height] if height >= 2.0 * radius => Some(Shape::Capsule { radius, height }),
            _ => size.wrong(report, "a radius and a total height of at least twice that"),
        },
    }
}

fn compound(node: &Node, report: &Report) -> Option<Shape> {
    let parts = node.list(report)?;
    if !(1..=MAX_PARTS).contains(&parts.len()) {
        return report.error(
            &node.spot,
            format!("{} must have from 1 to {MAX_PARTS} parts, not {}", node.spot, parts.len()),
        );
    }
    let part = |part: &Node| {
        let at = part.get("at").and_then(|at| at.vector(report, MAX_SIZE_M)).unwrap_or_else(Vector::zeros);
        let yaw = part.get("yaw").and_then(|yaw| yaw.radians(report)).unwrap_or(0.0);
        let (name, size) = form(part, &[], &["at", "yaw"], report)?;
        Some((Pose::new(at, yaw), primitive(name, size, report)?))
    };
    let parts: Vec<_> = parts.into_iter().map(part).collect();
    parts.into_iter().collect::<Option<_>>().map(Shape::Compound)
}
