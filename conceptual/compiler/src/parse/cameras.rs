//! Reads a camera's settings, and the steps that only a camera's timeline has.

use std::ops::RangeInclusive;

use dee_model::camera::{CameraMode, CameraSettings, CameraStep, CameraTarget};
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::space::Vector;
use dee_model::value::Value;

use crate::error::InvalidValue;
use crate::options::CAMERA_KEYS;
use crate::parse::context::ParseContext;
use crate::tree::node::{NodeData, ValueNode, read_value};
use crate::tree::report::Report;

const DISTANCE_M: RangeInclusive<f64> = 0.5..=200.0;
const FOV_DEGREES: RangeInclusive<f64> = 10.0..=120.0;
const MAX_SHAKE_M: f64 = 10.0;
const DEFAULT_GLIDE_S: f64 = 1.0;
const DEFAULT_EFFECT_S: f64 = 0.5;

/// What the rules have laid over an avatar's camera after `camera:set`.
pub fn apply_camera_change(change: &Value, current: CameraSettings) -> Result<CameraSettings, InvalidValue> {
    read_value("camera", change, |node, report| {
        let mut camera = current.with(read_camera(node, report)?);
        let undone = |key| node.get(key).is_some_and(ValueNode::is_false);
        camera.mode.take_if(|_| undone("mode"));
        camera.distance.take_if(|_| undone("distance"));
        camera.fov.take_if(|_| undone("fov"));
        Some(camera)
    })
}

pub(crate) fn read_camera(node: &ValueNode, report: &Report) -> Option<CameraSettings> {
    node.keys(report, CAMERA_KEYS)?;
    Some(CameraSettings {
        mode: node.given("mode").and_then(|mode| mode.choice(report, &CameraMode::ALL)),
        distance: node.given("distance").and_then(|distance| distance.number(report, DISTANCE_M)),
        fov: node.given("fov").and_then(|fov| fov.number(report, FOV_DEGREES)),
        locked: node.get("locked").and_then(|locked| locked.boolean(report)),
    })
}

/// A step of this kind, whose own key has `value`, and how long it lasts unless it says.
pub(crate) fn read_camera_step(
    context: ParseContext<'_>,
    kind: &str,
    value: &ValueNode,
    node: &ValueNode,
) -> Option<(CameraStep, f64)> {
    let report = context.report;
    Some(match (kind, &value.data) {
        ("shake", _) => (CameraStep::Shake(value.number(report, 0.0..=MAX_SHAKE_M)?), DEFAULT_EFFECT_S),
        ("fade", NodeData::Plain(Value::Text(_))) => {
            (CameraStep::Fade(value.color(report)?), DEFAULT_EFFECT_S)
        }
        ("fade", _) => {
            let opacity = value.number(report, 0.0..=1.0)? * f64::from(u8::MAX);
            (CameraStep::Fade([0, 0, 0, opacity.round() as u8]), DEFAULT_EFFECT_S)
        }
        _ => {
            // The offset is that of `to`, if the step has both.
            let target = |key| {
                let offset = if key == kind { context.offset(node) } else { Vector::zeros() };
                read_target(node.get(key)?, offset, report)
            };
            (CameraStep::Move { to: target("to"), look_at: target("look_at") }, DEFAULT_GLIDE_S)
        }
    })
}

fn read_target(node: &ValueNode, offset: Vector, report: &Report) -> Option<CameraTarget> {
    match node.data {
        NodeData::Plain(Value::Entity(entity)) => Some(CameraTarget::Entity(entity, offset)),
        NodeData::Plain(Value::Vector(_)) | NodeData::Table(_) => {
            Some(CameraTarget::Position(node.vector(report, MAX_COORDINATE_M)? + offset))
        }
        _ => node.wrong(report, "a position or an entity"),
    }
}
