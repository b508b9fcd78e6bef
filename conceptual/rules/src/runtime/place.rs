//! Places, resolved as far as the rules can without knowing where moving bodies are now.

use dee_cluster_protocol::record::Place;
use dee_model::ids::{EntityId, WorldId};
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::space::{Vector, in_range};
use dee_model::value::{Key, Value};
use dee_script::describe;

use super::options::{self, Options};
use crate::state::State;

/// The furthest that a yaw may be from zero, in degrees.
const MAX_YAW: f64 = 1e9;

/// The nearest free spot to where a world's avatars appear.
pub(crate) fn spawn_point(state: &State, world: WorldId) -> Result<Place, String> {
    let settings = state.schema.catalog.worlds.get(&world.declared()).ok_or("the world has been removed")?;
    Ok(Place { nearest_free: true, ..exactly(world, settings.spawn) })
}

pub(crate) fn exactly(world: WorldId, position: Vector) -> Place {
    Place { world, position, yaw: None, nearest_free: false, anchor: None }
}

pub(super) fn take_world(state: &State, options: &mut Options) -> Result<Option<WorldId>, String> {
    options.take("world", |value, what| state.world_named(&options::text(value, what)?))
}

pub(super) fn take_yaw(options: &mut Options) -> Result<Option<f64>, String> {
    Ok(options.number("yaw", -MAX_YAW..=MAX_YAW)?.map(f64::to_radians))
}

/// The nearest free spot to an entity or, if it is held, to its outermost holder.
pub(super) fn beside(state: &State, id: EntityId) -> Result<Place, String> {
    state.living(id)?;
    let id = state.outermost(id);
    let body = state.embodied(id)?;
    let (world, position) = (body.record.world, body.record.pose.position);
    let here = Place { anchor: Some((id, Vector::zeros())), ..exactly(world, position) };
    let place = Place { yaw: None, nearest_free: true, ..body.destination().unwrap_or(here) };
    state.standing(place.world).map(|_| place)
}

/// A vector, an entity or `{ at, offset, yaw, world }`. A vector is in `world` unless another is named.
pub(super) fn resolve(state: &State, value: Value, world: WorldId, what: &str) -> Result<Place, String> {
    match value {
        Value::Entity(id) => beside(state, id),
        Value::Table(ref table) if !table.contains_key(&Key::Integer(1)) => {
            let mut options = Options::new(value, "a place", dee_compiler::options::PLACE_KEYS)?;
            let mut place = at_in_world(state, &mut options, world)?;
            let offset = options.take("offset", options::vector)?.unwrap_or_default();
            place.position += offset;
            place.anchor = place.anchor.map(|(anchor, earlier)| (anchor, earlier + offset));
            place.yaw = take_yaw(&mut options)?.or(place.yaw);
            let far = || format!("{what} is more than {MAX_COORDINATE_M} m from the origin");
            in_range(place.position).then_some(place).ok_or_else(far)
        }
        Value::Table(_) | Value::Vector(_) => Ok(exactly(world, options::vector(value, what)?)),
        other => Err(format!(
            "{what} must be a vector, an entity or {{ at, offset, yaw, world }}, not {}",
            describe(&other)
        )),
    }
}

/// The place that the keys `at` and `world` give. Without `at` it is the world's spawn point.
pub(super) fn at_in_world(state: &State, options: &mut Options, here: WorldId) -> Result<Place, String> {
    let named = take_world(state, options)?;
    let world = named.unwrap_or(here);
    let place = options.take("at", |at, what| resolve(state, at, world, what))?;
    let place = place.map_or_else(|| spawn_point(state, world), Ok)?;
    if named.is_some_and(|named| named != place.world) {
        let name = |world| state.schema.world_name(world);
        return Err(format!("\"at\" is in the world \"{}\", not in \"{}\"", name(place.world), name(world)));
    }
    Ok(place)
}
