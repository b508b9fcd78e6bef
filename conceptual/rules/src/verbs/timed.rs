//! How timed verbs end: in their own time, or early. They end whether or not their handlers work.

use dee_model::ids::EntityId;
use dee_model::interface::PlayerRefusal;
use dee_model::value::Value;

use crate::runtime::Failure;
use crate::state::{Participants, State, TimedAction};
use crate::transaction::{ClientEffect, Handler, PrivateTopic, Transactions};

/// Ends an actor's timed verb, whose time is up. If `run` is undone, `interrupted` is called after all.
pub(crate) fn finish(tx: &mut Transactions, actor: EntityId) {
    let Some(TimedAction { target, verb, .. }) = tx.state.borrow().timed_actions.get(actor).cloned() else {
        return;
    };
    if tx.state.borrow().requests.awaits_answer(target) {
        return tx.state.borrow_mut().timed_actions.set_scheduled(actor, false);
    }
    let participants = tx.change(|state| {
        let participants = state.timed_actions.participants(&state.entities, actor);
        participants.iter().for_each(|(member, _)| state.timed_actions.set(&mut state.undo, *member, None));
        participants
    });
    if let Err(failure) =
        tx.run(Handler::Verb(target, &verb), |runtime, _| runtime.timed_verbs.complete(&participants))
    {
        break_off(tx, &participants, &participants);
        let refused = matches!(failure, Failure::Refused(_));
        let reason = PlayerRefusal::from(failure).0;
        for (member, _) in &participants {
            tx.tell(*member, &reason);
            if refused {
                report_refusal(tx, *member, target, &verb, &reason);
            }
        }
    }
}

/// Takes an actor out of its timed verb, if it is in one.
pub(crate) fn interrupt(tx: &mut Transactions, actor: EntityId) {
    let (participants, stopped) = tx.change(|state| {
        (
            state.timed_actions.participants(&state.entities, actor),
            state.timed_actions.stop(&mut state.undo, &state.entities, actor),
        )
    });
    break_off(tx, &stopped, &participants);
}

fn break_off(tx: &mut Transactions, stopped: &Participants, participants: &Participants) {
    if let Some((_, TimedAction { target, verb, ends: Some(_), .. })) = stopped.first() {
        _ = tx.run(Handler::Verb(*target, verb), |runtime, _| {
            runtime.timed_verbs.call_interrupted(stopped, participants)
        });
    }
}

/// Ends the timed verbs that new content no longer has, or whose actors it has left with no brain. The rest
/// may have a new label, animation or range.
pub(crate) fn review_after_reload(tx: &mut Transactions) {
    let actors = Vec::from_iter(tx.state.borrow().timed_actions.iter().map(|(actor, _)| actor));
    for actor in actors {
        let timed = |state: &State| {
            let doing = state.timed_actions.get(actor).filter(|_| state.entities.is_actor(actor))?;
            state.entities.verb(doing.target, &doing.verb)?.timed.as_ref().map(drop)
        };
        if timed(&tx.state.borrow()).is_none() {
            interrupt(tx, actor);
        }
        tx.effects.clients.push(ClientEffect::OutwardChanged(actor));
        tx.effects.clients.push(ClientEffect::Private(PrivateTopic::WatchedRange(actor)));
    }
}

/// A refusal undoes everything, so this is the only way that the rules can learn of one.
pub(super) fn report_refusal(
    tx: &mut Transactions,
    actor: EntityId,
    target: EntityId,
    verb: &str,
    reason: &str,
) {
    _ = tx.notify(actor, "on_refused", &[Value::Entity(target), verb.into(), reason.into()]);
}
