//! Places, resolved as far as the rules can without knowing where moving bodies are now.

use dee_cluster_protocol::record::Place;
use dee_model::ids::WorldId;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::space::in_range;
use dee_model::value::{Key, Value};
use dee_script::describe;

use super::options::{self, Options};
use crate::state::{RuleError, State, exact_place};

const MAX_ANGLE_DEGREES: f64 = 1e9;

fn take_world(state: &State, options: &mut Options) -> Result<Option<WorldId>, RuleError> {
    options.take("world", |value, what| {
        state.worlds.named(state.entities.schema(), &options::text(value, what)?)
    })
}

/// In radians.
pub(super) fn take_angle(options: &mut Options, key: &str) -> Result<Option<f64>, RuleError> {
    Ok(options.number(key, -MAX_ANGLE_DEGREES..=MAX_ANGLE_DEGREES)?.map(f64::to_radians))
}

/// A place with the keys `yaw`, `pitch`, `roll` and `on_ground` laid over it.
pub(crate) fn take_pose_keys(options: &mut Options, place: Place) -> Result<Place, RuleError> {
    Ok(Place {
        yaw: take_angle(options, "yaw")?.or(place.yaw),
        pitch: take_angle(options, "pitch")?.or(place.pitch),
        roll: take_angle(options, "roll")?.or(place.roll),
        on_ground: options.take("on_ground", options::boolean)?.unwrap_or(place.on_ground),
        ..place
    })
}

/// A vector, an entity or a table such as `{ at, offset, yaw, world }`. A vector is in `world` unless another is named.
pub(super) fn resolve(state: &State, value: Value, world: WorldId, what: &str) -> Result<Place, RuleError> {
    match value {
        Value::Entity(id) => state.place_beside(id),
        Value::Table(ref table) if !table.contains_key(&Key::Integer(1)) => {
            let mut options = Options::new(value, "a place", dee_compiler::options::PLACE_KEYS)?;
            let mut place = at_in_world(state, &mut options, world)?;
            let offset = options.take("offset", options::vector)?.unwrap_or_default();
            place.position += offset;
            place.anchor = place.anchor.map(|(anchor, earlier)| (anchor, earlier + offset));
            let place = take_pose_keys(&mut options, place)?;
            let far = || RuleError(format!("{what} is more than {MAX_COORDINATE_M} m from the origin"));
            in_range(place.position).then_some(place).ok_or_else(far)
        }
        Value::Table(_) | Value::Vector(_) => Ok(exact_place(world, options::vector(value, what)?)),
        other => Err(RuleError(format!(
            "{what} must be a vector, an entity or {{ at, offset, yaw, world }}, not {}",
            describe(&other)
        ))),
    }
}

/// The place that the keys `at` and `world` give. Without `at` it is the world's spawn point.
pub(super) fn at_in_world(state: &State, options: &mut Options, here: WorldId) -> Result<Place, RuleError> {
    let named = take_world(state, options)?;
    let world = named.unwrap_or(here);
    let place = options.take("at", |at, what| resolve(state, at, world, what))?;
    let place = place.map_or_else(|| state.spawn_point(world), Ok)?;
    if named.is_some_and(|named| named != place.world) {
        let name = |world| state.schema().world_name(world);
        return Err(RuleError(format!(
            "\"at\" is in the world \"{}\", not in \"{}\"",
            name(place.world),
            name(world)
        )));
    }
    Ok(place)
}
