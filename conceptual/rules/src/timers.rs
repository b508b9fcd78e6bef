//! Fires timers, and ends the timed verbs, timelines and cooldowns whose time is up.

use std::collections::BTreeMap;

use dee_model::ids::EntityId;
use dee_store::{RowKey, RowKind};

use crate::state::Callback;
use crate::transaction::{TimerEffect, Transactions};
use crate::verbs;

#[derive(Default)]
pub(crate) struct TimerRunner {
    /// Due timers of entities that are waiting for a zone's answer.
    postponed: BTreeMap<EntityId, Vec<u64>>,
}

impl TimerRunner {
    /// Fires the earliest timer that is due, or postpones it.
    ///
    /// Verbs that have waited for an answer go before timers that have, or a busy timer would starve them. So if
    /// `waiting_actor` finds one for the timer's entity, the timer stays due and that actor is returned.
    pub(crate) fn fire_next(
        &mut self,
        tx: &mut Transactions,
        waiting_actor: impl FnOnce(EntityId) -> Option<EntityId>,
    ) -> Option<EntityId> {
        let now = tx.now();
        let (number, id) = tx.state.borrow_mut().timers.take_due(now)?;
        if tx.state.borrow().requests.awaits_answer(id) {
            self.postponed.entry(id).or_default().push(number);
        } else if let Some(actor) = waiting_actor(id) {
            tx.state.borrow_mut().timers.put_back(number);
            return Some(actor);
        } else {
            // It is spent first, so that it stays spent if its handler fails.
            let Callback { method, args } =
                tx.change(|state| state.timers.consume(&mut state.undo, state.now, number));
            _ = tx.call_method(id, &method, &args);
        }
        None
    }

    pub(crate) fn apply_effects(&mut self, tx: &mut Transactions) {
        while let Some(effect) = tx.effects.timers.pop() {
            match effect {
                TimerEffect::Answered(id) => {
                    for number in self.postponed.remove(&id).unwrap_or_default() {
                        tx.state.borrow_mut().timers.put_back(number);
                    }
                }
                TimerEffect::Destroyed(id) => _ = self.postponed.remove(&id),
            }
        }
    }
}

/// Ends a timed verb that is due, or forgets a timeline or a cooldown that is over.
pub(crate) fn expire_next(tx: &mut Transactions) {
    let now = tx.now();
    let next = tx.state.borrow().next_due_row().filter(|(due, _)| *due <= now);
    let Some((_, key @ RowKey(kind, first, second))) = next else { return };
    match kind {
        RowKind::TimedVerb => verbs::timed::finish(tx, EntityId(first)),
        RowKind::Playback => tx.state.borrow_mut().looks.expire_timeline((first, second)),
        RowKind::Cooldown => tx.state.borrow_mut().cooldowns.expire((first, second)),
        _ => unreachable!("a row of the kind {kind:?} is never due"),
    }
    // Clients know for themselves when these are over, so nothing waits for the commit.
    tx.journal.mark_routine(key, now);
}
