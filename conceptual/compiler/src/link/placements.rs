//! Checks placements against their entity types and worlds.

use std::rc::Rc;

use dee_cluster_protocol::record::Join;
use dee_model::catalog::{BodyKind, World};
use dee_model::ids::EntityId;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::space::Vector;
use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::content::{Placement, Type};
use crate::link::types::field_values;
use crate::lua::declare::{Declarations, PlacementDeclaration};
use crate::parse::{bodies, joints};
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

pub(crate) fn link(
    declared: &Declarations,
    types: &IndexMap<String, Rc<Type>>,
    worlds: &IndexMap<String, World>,
    report: &Report,
) -> Vec<Placement> {
    let mut by_name = IndexMap::new();
    for placement in &declared.placements {
        match by_name.entry((placement.world.as_str(), placement.name.as_str())) {
            Entry::Vacant(entry) => _ = entry.insert(placement),
            Entry::Occupied(first) => {
                let first = first.get().node.key_path.origin();
                report.note(
                    &placement.node.key_path,
                    format!("{:?} is placed twice; it is first placed at {first}", placement.name),
                );
            }
        }
    }
    let linker = PlacementLinker { declared, types, worlds, by_name, report };
    linker.by_name.values().filter_map(|placement| linker.build(placement)).collect()
}

struct PlacementLinker<'a> {
    declared: &'a Declarations,
    types: &'a IndexMap<String, Rc<Type>>,
    worlds: &'a IndexMap<String, World>,
    by_name: IndexMap<(&'a str, &'a str), &'a PlacementDeclaration>,
    report: &'a Report,
}

impl PlacementLinker<'_> {
    fn build(&self, placement: &PlacementDeclaration) -> Option<Placement> {
        let (PlacementDeclaration { name, world, entity_type, node }, report) = (placement, self.report);
        node.keys(report, &["at", "yaw", "pitch", "roll", "on_ground", "fields", "joints"])?;
        let (at, on_ground) = (self.position(placement), node.boolean_or(report, "on_ground", false));
        let [yaw_radians, pitch_radians, roll_radians] = ["yaw", "pitch", "roll"]
            .map(|key| node.get(key).and_then(|it| it.radians(report)).unwrap_or(0.0));
        if !self.declared.types.contains_key(entity_type) {
            return report.unknown(&node.key_path, "entity type", entity_type, self.declared.types.keys());
        }
        let declared = self.types.get(entity_type)?;
        if declared.has_body() {
            node.required(report, "at");
        }
        let zone_size = self.worlds[world].zone_size;
        let has_largest_zones = self.worlds.values().all(|other| other.zone_size <= zone_size);
        if let Some(why) = declared
            .entity_type
            .dynamic
            .as_ref()
            .filter(|_| !has_largest_zones)
            .and_then(|body| bodies::too_large(body, zone_size))
        {
            report.note(&node.key_path, format!("{name} {why}"));
        }
        let joints = node.get("joints").and_then(|joints| joints.list(report)).unwrap_or_default();
        Some(Placement {
            name: name.clone(),
            origin: node.key_path.origin().clone(),
            world: world.clone(),
            entity_type: entity_type.clone(),
            at: at.filter(|_| declared.has_body()),
            yaw_radians,
            pitch_radians,
            roll_radians,
            on_ground: on_ground && declared.has_body(),
            fields: field_values(node.get("fields"), declared.class.as_deref(), report),
            joints: joints.into_iter().filter_map(|joint| self.joint(placement, joint)).collect(),
        })
    }

    fn position(&self, placement: &PlacementDeclaration) -> Option<Vector> {
        let at = placement.node.get("at")?.vector(self.report, MAX_COORDINATE_M)?;
        Some(if placement.node.given("on_ground").is_some() { Vector::new(at.x, 0.0, at.z) } else { at })
    }

    fn joint(&self, placement: &PlacementDeclaration, node: &ValueNode) -> Option<(String, Join)> {
        let report = self.report;
        let join = joints::read(node, EntityId::default(), &["to"], report);
        let to = node.required(report, "to")?;
        let name = to.text(report)?;
        let Some(other) = self.by_name.get(&(placement.world.as_str(), name)) else {
            let neighbours = self.by_name.values().filter(|other| other.world == placement.world);
            return report.unknown(
                &to.key_path,
                "placement in this world named",
                name,
                neighbours.map(|other| &other.name),
            );
        };
        let kind = |placed: &PlacementDeclaration| {
            Some(self.types.get(&placed.entity_type)?.entity_type.dynamic.as_ref().map(|body| body.kind))
        };
        let distance = || {
            let apart = self.position(placement)? - self.position(other)?;
            // Only the rules know the height of what is on the ground.
            let is_on_ground = [placement, other].iter().any(|it| it.node.given("on_ground").is_some());
            Some(if is_on_ground { apart.xz().norm() } else { apart.norm() })
        };
        let reach = self.worlds[&placement.world].zone_size / 2.0;
        let why = match (kind(placement)?, kind(other)?) {
            _ if name == placement.name => "a body cannot be joined to itself".to_owned(),
            (own, _) if !matches!(own, Some(BodyKind::Mobile { .. })) => {
                "only a mobile body can have joints".to_owned()
            }
            (
                _,
                None
                | Some(
                    BodyKind::Sensor
                    | BodyKind::Character { .. }
                    | BodyKind::Projectile { .. }
                    | BodyKind::Vehicle(_),
                ),
            ) => {
                format!("{name:?} must be a mobile, fixed, hinge or slider body")
            }
            _ if distance()? > reach => {
                format!("{name:?} is more than half a zone ({reach} m) away")
            }
            _ => return Some((name.to_owned(), join?)),
        };
        report.error(&to.key_path, format!("{}: {why}", node.key_path))
    }
}
