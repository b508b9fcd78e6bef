//! How timed verbs end: in their own time, or early. They end whether or not their handlers work.

use dee_model::ids::EntityId;

use super::verbs::excuse;
use super::{Link, Topic};
use crate::Conceptual;
use crate::runtime::Failure;
use crate::state::{Doing, Party, State};
use crate::transaction::Handler;

impl Conceptual {
    /// Ends an actor's timed verb, whose time is up. If `run` is undone, `interrupted` is called after all.
    pub(crate) fn finish_doing(&mut self, actor: EntityId) {
        let Some(Doing { target, verb, .. }) = self.state.borrow().doing(actor).cloned() else { return };
        if self.state.borrow().is_waiting(target) {
            return self.state.borrow_mut().schedule::<Doing>((actor.0, 0), false);
        }
        let party = self.change(|state| {
            let party = state.party(actor);
            party.iter().for_each(|(member, _)| state.set_doing(*member, None));
            party
        });
        if let Err(failure) =
            self.transact(Handler::Verb(target, &verb), |runtime, _| runtime.complete(&party))
        {
            self.break_off(&party, &party);
            let refused = matches!(failure, Failure::Refused(_));
            let reason = excuse(failure);
            for (member, _) in &party {
                self.tell(*member, &reason);
                if refused {
                    self.report_refusal(*member, target, &verb, &reason);
                }
            }
        }
    }

    /// Takes an actor out of its timed verb, if it is in one.
    pub(crate) fn interrupt(&mut self, actor: EntityId) {
        let (party, stopped) = self.change(|state| (state.party(actor), state.give_up(actor)));
        self.break_off(&stopped, &party);
    }

    fn break_off(&mut self, stopped: &Party, party: &Party) {
        if let Some((_, Doing { target, verb, ends: Some(_), .. })) = stopped.first() {
            _ = self.transact(Handler::Verb(*target, verb), |runtime, _| runtime.break_off(stopped, party));
        }
    }

    pub(crate) fn strayed(&mut self, link: Link, target: EntityId) {
        let tethered =
            |actor: &EntityId| self.state.borrow().doing(*actor).is_some_and(|it| it.target == target);
        if let Some(actor) = self.actor_on(link).filter(tethered) {
            self.interrupt(actor);
        }
    }

    /// Ends the timed verbs that new content no longer has, or whose actors it has left with no brain. The rest
    /// may have a new label, animation or range.
    pub(crate) fn review_doings(&mut self) {
        let actors =
            Vec::from_iter(self.state.borrow().ledger::<Doing>().keys().map(|(id, _)| EntityId(*id)));
        for actor in actors {
            let timed = |state: &State| {
                let doing = state.doing(actor).filter(|_| state.is_actor(actor))?;
                state.verb(doing.target, &doing.verb)?.timed.as_ref().map(drop)
            };
            if timed(&self.state.borrow()).is_none() {
                self.interrupt(actor);
            }
            self.subscriptions.outward_changed(actor);
            self.personal.news.insert(Topic::Tether(actor));
        }
    }
}
