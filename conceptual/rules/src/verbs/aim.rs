//! The arguments that the server supplies, so that no client can forge them: where an aimed verb is aimed from, and
//! how long a held one was held.

use dee_cluster_protocol::message::ReachInfo;
use dee_compiler::Verb;
use dee_model::ids::EntityId;
use dee_model::interface::{AIM_ARGUMENT, HELD_ARGUMENT, PlayerRefusal};
use dee_model::space::{Vector, yaw_of, yawed};
use dee_model::tr;
use dee_model::value::Value;
use dee_script::as_vector;

use crate::state::State;

/// Takes the direction out of what a client has given, and returns the arguments to add. The numbers are finite.
pub(super) fn take_supplied_arguments(
    state: &State,
    actor: EntityId,
    verb: &Verb,
    given: &mut Vec<(String, Value)>,
    reach_info: &ReachInfo,
) -> Result<Vec<(&'static str, Value)>, PlayerRefusal> {
    let mut supplied = Vec::new();
    if verb.aim {
        let direction = given.extract_if(.., |(name, _)| name == AIM_ARGUMENT).last().map(|(_, value)| value);
        supplied.push((AIM_ARGUMENT, aim(state, actor, direction.unwrap_or_default(), reach_info)?));
    }
    if verb.hold {
        supplied.push((HELD_ARGUMENT, Value::Number(reach_info.held.unwrap_or(0.0))));
    }
    Ok(supplied)
}

fn aim(state: &State, actor: EntityId, given: Value, reach_info: &ReachInfo) -> Result<Value, PlayerRefusal> {
    let saved =
        || state.entities.body(actor).map(|it| (it.record.pose.position, yaw_of(it.record.pose.rotation)));
    let pose = reach_info.actor.map(|pose| (pose.position, pose.yaw)).or_else(saved);
    let (from, yaw) = pose.ok_or(tr!("You have nowhere to aim from."))?;
    let given = match given {
        Value::Nil => Vector::zeros(),
        given => as_vector(&given).ok_or("aim must be a direction, such as { 0, 0, -1 }")?,
    };
    // It is scaled first, since the square of a very long or very short one is not a usable number.
    let direction =
        if given.amax() > 0.0 { (given / given.amax()).normalize() } else { yawed(yaw) * -Vector::z() };
    Ok(Value::record([("from", Value::Vector(from)), ("direction", Value::Vector(direction))]))
}
