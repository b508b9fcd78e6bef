//! Reads what can be read of a `dee.place` before the types are known. A world may have so many that their tables
//! are not kept.

use std::collections::BTreeMap;

use dee_model::limits::MAX_COORDINATE_M;
use dee_model::space::Vector;
use dee_model::value::Key;

use crate::content::Placement;
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

pub(crate) struct PlacementDeclaration {
    /// Without its fields and its joints.
    pub(crate) placement: Placement,
    /// Its table, if it has fields or joints, or lacks a position.
    pub(crate) unread: Option<Box<ValueNode>>,
}

impl PlacementDeclaration {
    pub(crate) fn read(
        name: String,
        world: String,
        entity_type: String,
        mut node: ValueNode,
        report: &Report,
    ) -> Option<Self> {
        node.keys(report, &["at", "yaw", "pitch", "roll", "on_ground", "fields", "joints"])?;
        let on_ground = node.boolean_or(report, "on_ground", false);
        let at = node.get("at").and_then(|at| at.vector(report, MAX_COORDINATE_M));
        let [yaw_radians, pitch_radians, roll_radians] = ["yaw", "pitch", "roll"]
            .map(|key| node.get(key).and_then(|it| it.radians(report)).unwrap_or(0.0));
        let placement = Placement {
            name,
            origin: node.key_path.origin().clone(),
            world,
            entity_type,
            at: at.map(|at| if on_ground { Vector::new(at.x, 0.0, at.z) } else { at }),
            yaw_radians,
            pitch_radians,
            roll_radians,
            on_ground,
            fields: BTreeMap::new(),
            joints: Vec::new(),
        };
        if let (NodeData::Table(entries), Some(_)) = (&mut node.data, at) {
            entries.remove(&Key::Text("at".to_owned()));
        }
        let has_more = at.is_none() || node.get("fields").or(node.get("joints")).is_some();
        Some(Self { placement, unread: has_more.then(|| Box::new(node)) })
    }
}
