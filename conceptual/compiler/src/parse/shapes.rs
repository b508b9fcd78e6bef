//! Reads shapes.

use std::ops::RangeInclusive;

use dee_model::catalog::Shape;
use dee_model::space::{Pose, Vector};

use crate::parse::context::{MAX_SIZE_M, ParseContext};
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

const SIZE_M: RangeInclusive<f64> = 0.001..=MAX_SIZE_M;
const MAX_PARTS: usize = 256;

const PRIMITIVES: [&str; 4] = ["box", "ball", "capsule", "cylinder"];

/// A shape to draw.
pub(crate) fn drawn(node: &ValueNode, report: &Report) -> Option<Shape> {
    if let Some(model) = node.get("mesh").or(node.get("hull")) {
        return report.error(
            &model.key_path,
            format!("{} is for a body; to draw a model, use `model`", model.key_path),
        );
    }
    match form(node, &["compound"], &[], report)? {
        ("compound", parts) => compound(parts, report),
        (name, size) => primitive(name, size, report),
    }
}

/// A body's shape, which may be made from a model.
pub(crate) fn solid(node: &ValueNode, context: ParseContext<'_>) -> Option<Shape> {
    let report = context.report;
    let (name, value) = form(node, &["compound", "mesh", "hull"], &["scale"], report)?;
    let collider = |hull| {
        let scale = node.get("scale").map_or(Some(Vector::repeat(1.0)), |scale| context.scale(scale));
        let model = context.model(value)?;
        let shape = context.assets.collider(&model, hull, scale?);
        shape
            .map_err(|why| {
                report.add(context.assets.broken_asset_error(&model, &report.used_assets()[&model], &why))
            })
            .ok()
    };
    match (name, node.get("scale")) {
        ("mesh", _) => collider(false),
        ("hull", _) => collider(true),
        (_, Some(scale)) => {
            report.error(&scale.key_path, format!("{} applies only to a mesh or a hull", scale.key_path))
        }
        ("compound", None) => compound(value, report),
        (_, None) => primitive(name, value, report),
    }
}

/// The one key of a shape's table that says what it is.
fn form<'a>(
    node: &'a ValueNode,
    other_forms: &[&'a str],
    other_keys: &[&str],
    report: &Report,
) -> Option<(&'a str, &'a ValueNode)> {
    let forms = [&PRIMITIVES, other_forms].concat();
    node.keys(report, &[&forms, other_keys].concat())?;
    let given: Vec<_> = forms.iter().filter_map(|name| Some((*name, node.get(name)?))).collect();
    match given[..] {
        [form] => Some(form),
        // An unknown key has been reported.
        [] if node.named(report).iter().any(|(key, _)| !other_keys.contains(key)) => None,
        _ => report
            .error(&node.key_path, format!("{} needs exactly one of {}", node.key_path, forms.join(", "))),
    }
}

fn primitive(name: &str, size: &ValueNode, report: &Report) -> Option<Shape> {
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

fn compound(node: &ValueNode, report: &Report) -> Option<Shape> {
    let parts = node.list(report)?;
    if !(1..=MAX_PARTS).contains(&parts.len()) {
        return report.error(
            &node.key_path,
            format!("{} must have from 1 to {MAX_PARTS} parts, not {}", node.key_path, parts.len()),
        );
    }
    let part = |part: &ValueNode| {
        let at = part.get("at").and_then(|at| at.vector(report, MAX_SIZE_M)).unwrap_or_else(Vector::zeros);
        let yaw = part.get("yaw").and_then(|yaw| yaw.radians(report)).unwrap_or(0.0);
        let (name, size) = form(part, &[], &["at", "yaw"], report)?;
        Some((Pose::new(at, yaw), primitive(name, size, report)?))
    };
    let parts: Vec<_> = parts.into_iter().map(part).collect();
    parts.into_iter().collect::<Option<_>>().map(Shape::Compound)
}
