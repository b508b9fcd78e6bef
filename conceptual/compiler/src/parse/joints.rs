//! Reads joints, from a placement or from `body:join`.

use dee_cluster_protocol::record::{Join, JointKind};
use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_model::value::Value;

use crate::error::InvalidValue;
use crate::parse::context::MAX_SIZE_M;
use crate::tree::node::{ValueNode, read_value};
use crate::tree::report::Report;

pub(crate) const KEYS: [&str; 7] =
    ["kind", "anchor", "other_anchor", "axis", "length", "stiffness", "damping"];
const MAX_STIFFNESS: f64 = 1e9;
const DEFAULT_STIFFNESS_N_M: f64 = 100.0;
const DEFAULT_DAMPING_N_S_M: f64 = 10.0;

/// The joint to `other` that a table of options describes.
pub fn parse_joint(options: &Value, other: EntityId) -> Result<Join, InvalidValue> {
    read_value("joint", options, |node, report| read(node, other, &[], report))
}

pub(crate) fn read(node: &ValueNode, other: EntityId, other_keys: &[&str], report: &Report) -> Option<Join> {
    node.keys(report, &[other_keys, &KEYS].concat())?;
    let axis = node.get("axis").and_then(|axis| axis.direction(report)).unwrap_or_else(Vector::y);
    let stiffness = node.number_or(report, "stiffness", 0.0..=MAX_STIFFNESS, DEFAULT_STIFFNESS_N_M);
    let damping = node.number_or(report, "damping", 0.0..=MAX_STIFFNESS, DEFAULT_DAMPING_N_S_M);
    let kinds: [(_, (_, &[&str])); 4] = [
        ("hinge", (JointKind::Hinge { axis }, &["axis"])),
        ("rope", (JointKind::Rope, &["length"])),
        ("spring", (JointKind::Spring { stiffness, damping }, &["length", "stiffness", "damping"])),
        ("weld", (JointKind::Weld, &[])),
    ];
    let (kind, own_keys) = node.required(report, "kind")?.choice(report, &kinds)?;
    for unused in KEYS[3..].iter().filter(|key| !own_keys.contains(key)).filter_map(|key| node.get(key)) {
        report.note(&unused.key_path, format!("{} does not apply to this kind of joint", unused.key_path));
    }
    let anchor = |key| node.get(key).and_then(|anchor| anchor.vector(report, MAX_SIZE_M));
    Some(Join {
        other,
        kind,
        anchor: anchor("anchor").unwrap_or_default(),
        other_anchor: anchor("other_anchor"),
        length: node.get("length").and_then(|length| length.number(report, 0.0..=MAX_SIZE_M)),
    })
}
