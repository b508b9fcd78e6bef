//! What the engine checks of a verb before any of the game's rules run.

use std::collections::BTreeSet;

use dee_cluster_protocol::message::{Reach, ReachInfo};
use dee_compiler::Verb;
use dee_model::ids::EntityId;
use dee_model::interface::PlayerRefusal;
use dee_model::interface::Range;
use dee_model::tr;
use dee_model::value::Value;

use crate::limits::MAX_LINE_BYTES;
use crate::state::State;

/// The engine's own checks. Range comes first, so that neither they nor `when` give anything away from afar.
pub(super) fn check_offer(
    state: &State,
    actor: EntityId,
    target: EntityId,
    verb: &Verb,
    reach: Option<Reach>,
) -> Result<(), PlayerRefusal> {
    check_range(state, actor, target, verb, reach)?;
    if let Some(until) = state.cooldowns.until(state.now, actor, target, &verb.name) {
        return Err(tr!("Wait {n} s.", n = until.seconds_after(state.now).ceil()).into());
    }
    let Some(timed) = &verb.timed else { return Ok(()) };
    let mut joined = 0;
    for (other, doing) in state.timed_actions.on_target(target) {
        let exclusive = || Some(state.entities.verb(target, &doing.verb)?.timed.as_ref()?.exclusive);
        if timed.actors.is_some() && *doing.verb == *verb.name {
            joined += 1;
            if other == actor {
                return Err(tr!("You are doing that already.").into());
            }
        } else if other != actor && timed.exclusive && exclusive() == Some(true) {
            return Err(tr!("Someone else is using it.").into());
        }
    }
    let full = timed.actors.is_some_and(|(_, most)| joined >= most);
    if full { Err(tr!("There is no room for another.").into()) } else { Ok(()) }
}

fn check_range(
    state: &State,
    actor: EntityId,
    target: EntityId,
    verb: &Verb,
    reach: Option<Reach>,
) -> Result<(), PlayerRefusal> {
    match (verb.range, reach) {
        (Range::Any, _) => Ok(()),
        (Range::Own | Range::Within(_), _) if actor == target => Ok(()),
        (Range::Holder, _) if state.holdings.holders(target).any(|holder| holder == actor) => Ok(()),
        (Range::Own | Range::Holder, _) => Err(tr!("That is not yours to do.").into()),
        // The gateway may have measured to a body that has just been picked up or sent away.
        (Range::Within(_), Some(_)) if state.is_withdrawn(target) || state.is_withdrawn(actor) => {
            Err(GONE.into())
        }
        (Range::Within(range), Some(reach)) if reach.distance <= range => {
            if reach.in_sight || verb.through {
                Ok(())
            } else {
                Err(tr!("Something is in the way.").into())
            }
        }
        (Range::Within(_), _) => Err(tr!("It is too far away.").into()),
    }
}

pub(super) fn truncated(mut line: String) -> String {
    line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
    line
}

/// The entities named that an actor has no way to know of: it neither sees nor holds them, and its panel does not
/// offer them.
pub(super) fn entities_unknown_to(
    state: &State,
    actor: EntityId,
    reach_info: &ReachInfo,
) -> BTreeSet<EntityId> {
    let is_own = |id: &EntityId| *id == actor || state.holdings.holders(*id).any(|holder| holder == actor);
    let mut unknown = BTreeSet::from_iter(reach_info.unseen.iter().copied().filter(|id| !is_own(id)));
    if !unknown.is_empty() {
        state.screens.panel_targets(actor).iter().for_each(|id| _ = unknown.remove(id));
    }
    unknown
}

/// Refuses what a client can put in a message but no script could have made, and entities that it could only have
/// guessed. Those are answered as ones that do not exist, so that guessing teaches nothing.
pub(super) fn check_arguments(
    state: &State,
    verb: &Verb,
    args: &[(String, Value)],
    unknown: &BTreeSet<EntityId>,
) -> Result<(), PlayerRefusal> {
    let mut named = Vec::new();
    for (name, value) in args {
        check_numbers(value).map_err(|reason| truncated(format!("{name} {reason}")))?;
        let any = verb.args.get(name).is_some_and(|argument| argument.any);
        value.collect_entities(&mut named);
        if named.drain(..).any(|id| state.entities.get(id).is_none() || (!any && unknown.contains(&id))) {
            return Err(truncated(format!("{name} must be an entity that exists")).into());
        }
    }
    Ok(())
}

fn check_numbers(value: &Value) -> Result<(), PlayerRefusal> {
    match value {
        Value::Number(number) if !number.is_finite() => Err("must be a finite number".into()),
        Value::Drift(_) => Err("must be a plain number".into()),
        Value::Vector(vector) if !vector.iter().all(|part| part.is_finite()) => {
            Err("must be a finite vector".into())
        }
        Value::Table(table) => table.values().try_for_each(check_numbers),
        _ => Ok(()),
    }
}

pub(super) const GONE: &str = tr!("It is not there any more.");
