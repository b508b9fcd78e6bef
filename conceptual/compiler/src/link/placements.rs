//! Checks placements against their entity types and worlds.

use std::collections::BTreeMap;
use std::mem::{Discriminant, discriminant};
use std::rc::Rc;

use dee_cluster_protocol::record::Join;
use dee_model::catalog::{BodyKind, World};
use dee_model::ids::EntityId;
use dee_model::value::Value;
use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::content::{Placement, Type};
use crate::link::types::field_values;
use crate::lua::declare::Declarations;
use crate::parse::fields::{Field, See};
use crate::parse::placements::PlacementDeclaration;
use crate::parse::{bodies, joints};
use crate::tree::location::{KeyPath, SourceLocation};
use crate::tree::node::ValueNode;
use crate::tree::report::Report;

/// Links the placements of one world.
pub(crate) fn link(
    lines: Vec<PlacementDeclaration>,
    declared: &Declarations,
    types: &IndexMap<String, Rc<Type>>,
    worlds: &IndexMap<String, World>,
    report: &Report,
) -> Rc<[Placement]> {
    let mut by_name = IndexMap::with_capacity(lines.len());
    for line @ PlacementDeclaration { placement: Placement { name, origin, .. }, .. } in &lines {
        match by_name.entry(name.as_str()) {
            Entry::Vacant(entry) => _ = entry.insert(line),
            Entry::Occupied(first) => {
                let first = &first.get().placement.origin;
                report.add(
                    origin.diagnostic(format!("{name:?} is placed twice; it is first placed at {first}")),
                );
            }
        }
    }
    let linker = PlacementLinker { declared, types, worlds, by_name, report };
    linker.by_name.values().filter_map(|line| linker.build(line)).collect()
}

/// All that linking a world's placements took from its types and its settings. While that holds, linking them again
/// would give the same.
pub(crate) struct Assumptions {
    zone_size: f64,
    bodies: BTreeMap<String, Option<BodyFacts>>,
    /// By type and name.
    fields: BTreeMap<(String, String), Option<Field>>,
}

/// Whether a type has a position and, if it has a dynamic representative, its kind and whether it fits in a zone.
type BodyFacts = (bool, Option<(Discriminant<BodyKind>, bool)>);

impl Assumptions {
    pub(crate) fn of(placements: &[Placement], types: &IndexMap<String, Rc<Type>>, world: &World) -> Self {
        let mut all = Self { zone_size: world.zone_size, bodies: BTreeMap::new(), fields: BTreeMap::new() };
        for Placement { entity_type, fields, .. } in placements {
            if !all.bodies.contains_key(entity_type) {
                all.bodies.insert(entity_type.clone(), body_facts(types, entity_type, world));
            }
            for name in fields.keys() {
                all.fields
                    .entry((entity_type.clone(), name.clone()))
                    .or_insert_with(|| field_rule(types, entity_type, name));
            }
        }
        all
    }

    pub(crate) fn hold(&self, types: &IndexMap<String, Rc<Type>>, world: &World) -> bool {
        self.zone_size == world.zone_size
            && self.bodies.iter().all(|(entity_type, facts)| body_facts(types, entity_type, world) == *facts)
            && self
                .fields
                .iter()
                .all(|((entity_type, name), rule)| field_rule(types, entity_type, name) == *rule)
    }
}

fn body_facts(types: &IndexMap<String, Rc<Type>>, entity_type: &str, world: &World) -> Option<BodyFacts> {
    let declared = types.get(entity_type)?;
    let body = declared.entity_type.dynamic.as_ref();
    Some((
        declared.has_body(),
        body.map(|it| (discriminant(&it.kind), bodies::too_large(it, world.zone_size).is_none())),
    ))
}

/// A field, without what has no bearing on the values that it accepts.
fn field_rule(types: &IndexMap<String, Rc<Type>>, entity_type: &str, name: &str) -> Option<Field> {
    let field = types.get(entity_type)?.class.as_ref()?.fields.get(name)?.clone();
    Some(Field { origin: SourceLocation::default(), default: Value::Nil, see: See::Nobody, ..field })
}

struct PlacementLinker<'a> {
    declared: &'a Declarations,
    types: &'a IndexMap<String, Rc<Type>>,
    worlds: &'a IndexMap<String, World>,
    by_name: IndexMap<&'a str, &'a PlacementDeclaration>,
    report: &'a Report,
}

impl PlacementLinker<'_> {
    fn build(&self, PlacementDeclaration { placement, unread }: &PlacementDeclaration) -> Option<Placement> {
        let (Placement { name, origin, world, entity_type, .. }, report) = (placement, self.report);
        if !self.declared.types.contains_key(entity_type) {
            let key_path = KeyPath::new(origin.clone(), name);
            return report.unknown(&key_path, "entity type", entity_type, self.declared.types.keys());
        }
        let declared = self.types.get(entity_type)?;
        if let Some(node) = unread.as_ref().filter(|_| declared.has_body() && placement.at.is_none()) {
            node.required(report, "at");
        }
        let zone_size = self.worlds[world].zone_size;
        let has_largest_zones = self.worlds.values().all(|other| other.zone_size <= zone_size);
        let body = declared.entity_type.dynamic.as_ref().filter(|_| !has_largest_zones);
        if let Some(why) = body.and_then(|body| bodies::too_large(body, zone_size)) {
            report.add(origin.diagnostic(format!("{name} {why}")));
        }
        let key = |key| unread.as_ref()?.get(key);
        let joints = key("joints").and_then(|joints| joints.list(report)).unwrap_or_default();
        Some(Placement {
            at: placement.at.filter(|_| declared.has_body()),
            on_ground: placement.on_ground && declared.has_body(),
            fields: field_values(key("fields"), declared.class.as_deref(), report),
            joints: joints.into_iter().filter_map(|joint| self.joint(placement, joint)).collect(),
            ..placement.clone()
        })
    }

    fn joint(&self, placement: &Placement, node: &ValueNode) -> Option<(String, Join)> {
        let report = self.report;
        let join = joints::read(node, EntityId::default(), &["to"], report);
        let to = node.required(report, "to")?;
        let name = to.text(report)?;
        let Some(other) = self.by_name.get(name).map(|other| &other.placement) else {
            let neighbours = self.by_name.values().map(|other| &other.placement);
            return report.unknown(
                &to.key_path,
                "placement in this world named",
                name,
                neighbours.map(|other| &other.name),
            );
        };
        let kind = |placed: &Placement| {
            Some(self.types.get(&placed.entity_type)?.entity_type.dynamic.as_ref().map(|body| body.kind))
        };
        let distance = || {
            let apart = placement.at? - other.at?;
            // Only the rules know the height of what is on the ground.
            Some(if placement.on_ground || other.on_ground { apart.xz().norm() } else { apart.norm() })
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
