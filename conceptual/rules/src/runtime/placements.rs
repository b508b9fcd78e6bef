//! Makes the entities that `dee.place` lines declare.

use std::collections::BTreeMap;

use dee_cluster_protocol::record::{Action, Join, Place};
use dee_compiler::Placement;
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::Angles;

use crate::state::{EntitySpec, PendingRequest, RuleError, Schema, State, Step, exact_place, turned_to};

/// The placements that have been made, by world and name, each with its entity, which may have been destroyed.
#[derive(Default)]
pub(crate) struct PlacementIndex(BTreeMap<String, BTreeMap<String, (EntityId, Placement)>>);

impl PlacementIndex {
    pub(crate) fn insert(&mut self, id: EntityId, placement: Placement) {
        self.0.entry(placement.world.clone()).or_default().insert(placement.name.clone(), (id, placement));
    }

    pub(crate) fn get(&self, placement: &Placement) -> Option<&(EntityId, Placement)> {
        self.0.get(&placement.world)?.get(&placement.name)
    }

    pub(crate) fn entity(&self, placement: &Placement) -> Option<EntityId> {
        self.get(placement).map(|(id, _)| *id)
    }

    pub(crate) fn named(&self, world: &str, name: &str) -> Option<&(EntityId, Placement)> {
        self.0.get(world)?.get(name)
    }

    pub(crate) fn remove(&mut self, placement: &Placement) {
        self.0.get_mut(&placement.world).map(|lines| lines.remove(&placement.name));
    }

    /// Gives the entities of the world's placements.
    pub(crate) fn remove_world(&mut self, world: &str) -> impl Iterator<Item = EntityId> {
        self.0.remove(world).unwrap_or_default().into_values().map(|(id, _)| id)
    }

    /// Those of the worlds whose names are `wanted`.
    pub(crate) fn of_worlds(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = &(EntityId, Placement)> {
        self.0.iter().filter(move |(world, _)| wanted(world)).flat_map(|(_, lines)| lines.values())
    }
}

pub(crate) fn instance_placements(schema: &Schema, instance: WorldId) -> impl Iterator<Item = Placement> {
    let (lines, world) = (schema.templates.get(&instance.declared()), schema.world_name(instance));
    lines
        .into_iter()
        .flat_map(|lines| lines.iter())
        .map(move |line| Placement { world: world.clone(), ..line.clone() })
}

/// Makes a template's placements in a new instance, without calling their `on_spawn`.
pub(super) fn place_template(state: &mut State, instance: WorldId) -> Result<Vec<EntityId>, RuleError> {
    let (lines, mut made) =
        (Vec::from_iter(instance_placements(state.schema(), instance)), PlacementIndex::default());
    let ids = lines.iter().map(|line| create_placed(state, line)).collect::<Result<Vec<_>, _>>()?;
    if lines.iter().any(|line| !line.joints.is_empty()) {
        ids.iter().zip(&lines).for_each(|(id, line)| made.insert(*id, line.clone()));
        lines.iter().try_for_each(|line| rejoin(state, line, &PlacementIndex::default(), &made))?;
    }
    state.undo.extend(ids.iter().zip(lines).map(|(id, line)| Step::Placed(*id, Box::new(line))));
    Ok(ids)
}

pub(crate) fn place_of(placement: &Placement, world: WorldId) -> Place {
    let angles =
        Angles { yaw: placement.yaw_radians, pitch: placement.pitch_radians, roll: placement.roll_radians };
    let place = exact_place(world, placement.at.unwrap_or_default());
    turned_to(Place { on_ground: placement.on_ground, ..place }, angles)
}

pub(crate) fn create_placed(state: &mut State, placement: &Placement) -> Result<EntityId, RuleError> {
    let place = place_of(placement, state.worlds.named(state.entities.schema(), &placement.world)?);
    let spec = EntitySpec {
        name: Some(placement.name.as_str().into()),
        fields: placement.fields.clone().into_iter().collect(),
        ..EntitySpec::new(state.schema().type_named(&placement.entity_type)?, place)
    };
    state.spawn(spec)
}

/// Asks for the joints that a line has gained or changed, or whose other end is new, and undoes those it has lost.
pub(crate) fn rejoin(
    state: &mut State,
    new: &Placement,
    placed: &PlacementIndex,
    made: &PlacementIndex,
) -> Result<(), RuleError> {
    let find = |among: &PlacementIndex, name: &str| among.0.get(&new.world)?.get(name).map(|(id, _)| *id);
    let (id, before) = match (made.get(new), placed.get(new)) {
        (None, Some((id, old))) => (*id, &old.joints[..]),
        (Some((id, _)), _) => (*id, &[][..]),
        (None, None) => return Ok(()),
    };
    let lost = before.iter().filter(|(to, _)| !new.joints.iter().any(|(other, _)| other == to));
    let lost = lost.filter_map(|(to, _)| find(placed, to)).map(|other| (other, Action::Unjoin(Some(other))));
    let gained = new.joints.iter().filter(|joint| !before.contains(joint) || find(made, &joint.0).is_some());
    let gained = gained.filter_map(|(to, join)| {
        find(made, to)
            .or_else(|| find(placed, to))
            .map(|other| (other, Action::Join(Join { other, ..*join })))
    });
    for (other, action) in lost.chain(gained) {
        if state.entities.body(id).is_some() && state.entities.body(other).is_some() {
            state.requests.add(&mut state.undo, &state.entities, id, PendingRequest::unanswered(action))?;
        }
    }
    Ok(())
}
