//! Runs one verb: the engine's checks, then the class's `may_act` and `when`, then its `run` as a transaction.

mod aim;
mod built_in;
mod checks;
mod queues;
pub(crate) mod timed;

use std::hint::black_box;
use std::rc::Rc;
use std::time::Duration;

use dee_client_protocol::message::{Act, MenuEntry};
use dee_cluster_protocol::message::ReachInfo;
use dee_compiler::{Class, MAY_ACT, Verb};
use dee_model::ids::EntityId;
use dee_model::interface::PlayerRefusal;
use dee_model::interface::Range;
use dee_model::interface::built_in::ANSWER;
use dee_model::text::has_markers;
use dee_model::tr;
use dee_model::value::Value;
use dee_script::to_lua;
use mlua::{Function, IntoLuaMulti, Value as LuaValue};

pub(crate) use self::built_in::{handling_entity, run_built_in};
use self::checks::{GONE, check_arguments, check_offer, entities_unknown_to, truncated};
pub(crate) use self::queues::VerbQueues;
use crate::limits::MAX_SECONDS;
use crate::plain::has_messages;
use crate::runtime::{Failure, Handle};
use crate::state::{State, VerbPoses};
use crate::transaction::{Handler, Transactions};

pub(crate) enum VerbOutcome {
    Done,
    /// The target's class has no such verb, so nothing has happened. It may be one of the engine's.
    NotInClass(Act),
}

pub(crate) fn run(
    tx: &mut Transactions,
    actor: EntityId,
    mut act: Act,
    reach_info: &ReachInfo,
) -> Result<VerbOutcome, PlayerRefusal> {
    tx.state.borrow().entities.get(actor).ok_or(tr!("You are not there any more."))?;
    // An answer is one of the choices that the rules gave, which may be messages.
    if act.verb != ANSWER && act.args.iter().any(|(name, value)| has_markers(name) || has_messages(value)) {
        return Err(tr!("That has characters that cannot be used.").into());
    }
    let target = act.target;
    let class = class_of(tx, target);
    let Some(verb) = class.as_ref().and_then(|class| class.verbs.get(&act.verb)) else {
        tx.state.borrow().entities.get(target).ok_or(GONE)?;
        return Ok(VerbOutcome::NotInClass(act));
    };
    check_offer(&tx.state.borrow(), actor, target, verb, reach_info.reach)?;
    let poses = VerbPoses::from(reach_info);
    check_allowed(tx, actor, target, verb, poses)
        .map_err(|failure| refused(tx, actor, target, verb, failure))?;
    let unknown = entities_unknown_to(&tx.state.borrow(), actor, reach_info);
    check_arguments(&tx.state.borrow(), verb, &act.args, &unknown)?;
    let supplied = aim::take_supplied_arguments(&tx.state.borrow(), actor, verb, &mut act.args, reach_info)?;
    let mut args = verb.fit_args(act.args).map_err(|why| truncated(why.into()))?;
    args.extend(supplied);
    tx.tracer_mut().set_actor(actor);
    tx.run(Handler::Verb(target, &verb.name), |runtime, lua| {
        runtime.context.with_poses(poses, || match &verb.timed {
            None => {
                let table = lua.create_table_with_capacity(0, args.len())?;
                args.iter().try_for_each(|(name, value)| table.raw_set(*name, to_lua(lua, value)?))?;
                let run = || {
                    dee_script::call(lua, &verb.run, (Handle::Entity(target), Handle::Entity(actor), table))
                };
                runtime.speech.for_verb((actor, target, &verb.name), || Value::record(args), run)
            }
            Some(timed) => runtime.timed_verbs.begin((actor, target), (verb, timed), Value::record(args)),
        })
    })
    .map_err(|failure| refused(tx, actor, target, verb, failure))?;
    if verb.cooldown_s > 0.0 {
        let wait = Duration::from_secs_f64(verb.cooldown_s.min(MAX_SECONDS));
        tx.change(|state| {
            state.cooldowns.start(
                &mut state.undo,
                &state.entities,
                state.now,
                (actor, target),
                act.verb,
                state.now + wait,
            )
        });
    }
    Ok(VerbOutcome::Done)
}

/// The verbs that an entity offers an actor, each with the reason if it would be refused.
pub(crate) fn menu(
    tx: &mut Transactions,
    actor: EntityId,
    target: EntityId,
    reach_info: &ReachInfo,
) -> Vec<MenuEntry> {
    let (class, mut entries) = (class_of(tx, target), Vec::new());
    let held = tx.state.borrow().holdings.holders(target).any(|holder| holder == actor);
    let known = entities_unknown_to(&tx.state.borrow(), actor, reach_info).is_empty();
    let listed = |verb: &&Verb| match verb.range {
        _ if verb.hidden => false,
        Range::Own => actor == target,
        Range::Holder => held,
        Range::Within(_) => known && !held,
        Range::Any => true,
    };
    for verb in class.iter().flat_map(|class| class.verbs.values()).filter(listed) {
        let Some(label) = menu_label(tx, actor, target, verb) else { continue };
        let offered = check_offer(&tx.state.borrow(), actor, target, verb, reach_info.reach);
        let refusal = offered
            .and_then(|()| {
                check_allowed(tx, actor, target, verb, reach_info.into()).map_err(PlayerRefusal::from)
            })
            .err()
            .map(|refusal| refusal.0);
        entries.push(MenuEntry { verb: verb.name.clone(), label, refusal });
    }
    entries
}

/// Nothing if the verb's own function leaves it out of this menu, or fails.
fn menu_label(tx: &mut Transactions, actor: EntityId, target: EntityId, verb: &Verb) -> Option<String> {
    let Some(function) = &verb.menu_label else { return Some(verb.label.clone()) };
    let label = tx.run(Handler::When(target, &verb.name), |runtime, lua| {
        match dee_script::call(lua, function, (Handle::Entity(target), Handle::Entity(actor)))? {
            LuaValue::String(label) => {
                runtime.speech.masked(truncated(label.to_string_lossy()), None).map(Some)
            }
            _ => Ok(None),
        }
    });
    label.ok().flatten()
}

fn refused(
    tx: &mut Transactions,
    actor: EntityId,
    target: EntityId,
    verb: &Verb,
    failure: Failure,
) -> PlayerRefusal {
    if let Failure::Refused(reason) = &failure {
        timed::report_refusal(tx, actor, target, &verb.name, reason);
    }
    failure.into()
}

/// Asks the actor's `may_act`, and then the verb's `when`.
fn check_allowed(
    tx: &mut Transactions,
    actor: EntityId,
    target: EntityId,
    verb: &Verb,
    poses: VerbPoses,
) -> Result<(), Failure> {
    let (entity, by) = (Handle::Entity(target), Handle::Entity(actor));
    if let Some(veto) = class_of(tx, actor).as_ref().and_then(|class| class.methods.get(MAY_ACT)) {
        run_predicate(tx, Handler::Veto(actor), poses, veto, (by, entity, verb.name.as_str()))?;
    }
    let Some(when) = &verb.when else { return Ok(()) };
    run_predicate(tx, Handler::When(target, &verb.name), poses, when, (entity, by))
}

fn run_predicate(
    tx: &mut Transactions,
    handler: Handler,
    poses: VerbPoses,
    predicate: &Function,
    args: impl IntoLuaMulti,
) -> Result<(), Failure> {
    tx.run(handler, |runtime, lua| {
        Ok(match runtime.context.with_poses(poses, || dee_script::call(lua, predicate, args))? {
            (true, _) => Ok(()),
            (false, LuaValue::String(reason)) => {
                Err(runtime.speech.masked(truncated(reason.to_string_lossy()), None)?)
            }
            (false, _) => Err(tr!("You cannot do that now.").to_owned()),
        })
    })?
    .map_err(Failure::Refused)
}

fn class_of(tx: &Transactions, id: EntityId) -> Option<Rc<Class>> {
    tx.state.borrow().entities.blueprint(id)?.declared.class.clone()
}

/// Brings the entities that some verbs name into the processor's cache, and changes nothing. Fetching a
/// burst's together takes little longer than fetching one.
pub(crate) fn prefetch<'a>(state: &State, acts: impl Iterator<Item = &'a Act>) {
    let named = acts.flat_map(|act| {
        let given =
            act.args.iter().filter_map(|(_, it)| if let Value::Entity(id) = it { Some(*id) } else { None });
        given.chain([act.target])
    });
    let named = Vec::from_iter(named);
    // One pass for each pointer that is followed, so that no load in a pass waits for another.
    let entities = Vec::from_iter(named.into_iter().filter_map(|id| state.entities.get(id)));
    let fields = Vec::from_iter(entities.into_iter().map(|it| (it.entity_type, it.fields.first())));
    for (entity_type, first) in fields {
        black_box((entity_type, first.map(|(name, value)| (name.len(), matches!(value, Value::Nil)))));
    }
}
