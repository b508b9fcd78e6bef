//! What an export keeps of an entity.

use std::rc::Rc;

use dee_cluster_protocol::record::Place;
use dee_compiler::Placement;
use dee_model::catalog::BodyKind;
use dee_model::ids::EntityId;
use dee_model::interface::PlayerRefusal;
use dee_model::space::{Angles, Pose, yaw_of, yawed};
use dee_model::tr;
use dee_model::value::Value;

use super::lua::literal;
use crate::state::{Body, EntitySpec, State, exact_place, rotation_of, turned_to};

/// An export rounds positions by less than this.
const SAME_PLACE_M: f64 = 0.01;

/// Where a body would be placed to be where it is: for a door, where it is when shut.
pub(crate) fn placed_pose(body: &Body) -> Pose {
    let pose = body.home_pose();
    body.destination().map_or(pose, |place| Pose {
        position: place.position,
        rotation: rotation_of(&place).unwrap_or_else(|| yawed(yaw_of(pose.rotation))),
    })
}

/// The saved fields that an entity has written, except those that refer to other entities.
pub(super) fn exported_fields(state: &State, id: EntityId) -> impl Iterator<Item = (&str, Value)> {
    let slots = state.entities.blueprint(id).into_iter().flat_map(|blueprint| &blueprint.slots);
    let fields = slots.filter(|slot| slot.field.save).filter_map(move |slot| {
        Some((&*slot.name, state.entities.get(id)?.written(&slot.name)?.at(state.now).into_owned()))
    });
    fields.filter(|(_, value)| literal(value).is_some())
}

/// Whether an entity is part of the scene. Players, what is held or in flight, and whatever has neither a name
/// nor a fixed place in it, such as a spawner's creatures, belong to play. A scatter's things are left to its line.
pub(super) fn is_in_scene(state: &State, id: EntityId) -> bool {
    let Some((entity, blueprint)) = state.entities.get(id).zip(state.entities.blueprint(id)) else {
        return false;
    };
    match blueprint.declared.entity_type.dynamic.as_ref().map(|dynamic| dynamic.kind) {
        _ if entity.avatar || state.holdings.holder(id).is_some() => false,
        _ if state.scatters.origin(id).is_some() => false,
        Some(BodyKind::Projectile { .. }) => false,
        Some(BodyKind::Character { .. }) => entity.name.is_some(),
        _ => entity.name.is_some() || entity.body.is_some(),
    }
}

/// What would make an entity again. The only avatar that may be edited is `own`.
pub(crate) fn current_definition(
    state: &State,
    id: EntityId,
    own: Option<EntityId>,
) -> Result<EntitySpec, PlayerRefusal> {
    let (Some(entity), Some(body), Some(blueprint)) =
        (state.entities.get(id), state.entities.body(id), state.entities.blueprint(id))
    else {
        return Err(tr!("It is not there any more.").into());
    };
    if !body.present || (entity.avatar && own != Some(id)) {
        return Err(tr!("A player, or something that is held, cannot be edited.").into());
    }
    let pose = placed_pose(body);
    let place =
        Place { on_ground: body.on_ground, ..exact_place(state.locations.world_of(id), pose.position) };
    let written = |name: &str| Some((name.to_owned(), entity.written(name)?.at(state.now).into_owned()));
    Ok(EntitySpec {
        name: entity.name.as_ref().map(Rc::clone),
        fields: blueprint.slots.iter().filter_map(|slot| written(&slot.name)).collect(),
        ..EntitySpec::new(entity.entity_type, turned_to(place, Angles::of(pose.rotation)))
    })
}

/// The entity that a line was exported from, if it still stands just there.
pub(crate) fn original_of(state: &State, line: &Placement) -> Option<EntityId> {
    let world = state.worlds.named(state.entities.schema(), &line.world).ok()?;
    let numbered = || {
        let id = EntityId(line.name.strip_prefix(&line.entity_type)?.trim_matches('_').parse().ok()?);
        state.entities.get(id).filter(|entity| entity.name.is_none() && entity.home == world).map(|_| id)
    };
    let id = state.entities.created_in(world, &line.name).or_else(numbered)?;
    let spec = current_definition(state, id, None).ok()?;
    let mut apart = spec.place.position - line.at?;
    if line.on_ground && spec.place.on_ground {
        apart.y = 0.0;
    }
    let is_same = Ok(spec.entity_type) == state.schema().type_named(&line.entity_type)
        && spec.place.world == world
        && apart.norm() < SAME_PLACE_M;
    is_same.then_some(id)
}
