//! What actors are in the middle of: timed verbs, and cooldowns.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_model::value::Value;
use serde::{Deserialize, Serialize};

use super::State;
use super::ledger::{Entry, EntryKey, paired, toggle};
use dee_compiler::Verb;

/// One actor's part in a timed verb.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Doing {
    pub(crate) target: EntityId,
    pub(crate) verb: Rc<str>,
    pub(crate) args: Value,
    pub(crate) began: Time,
    /// Nothing while it waits for others to join. `start` has been called if and only if it has an end.
    pub(crate) ends: Option<Time>,
}

impl Entry for Doing {
    fn index(&self, state: &mut State, (actor, _): EntryKey, present: bool) {
        toggle(&mut state.doers, (self.target, EntityId(actor)), present);
    }

    fn due(&self) -> Option<Time> {
        self.ends
    }

    fn fits(&self, state: &State, _: EntryKey) -> bool {
        state.get(self.target).is_some()
    }
}

/// When one actor may use each of one entity's verbs again.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Cooldowns(pub(crate) BTreeMap<String, Time>);

impl Entry for Cooldowns {
    fn due(&self) -> Option<Time> {
        self.0.values().max().copied()
    }
}

/// Actors, each with its part in one timed verb, in the order that they came.
pub(crate) type Party = Vec<(EntityId, Doing)>;

impl State {
    /// Whether an entity can use verbs: it is an avatar, or a creature.
    pub(crate) fn is_actor(&self, id: EntityId) -> bool {
        self.get(id).is_some_and(|entity| entity.avatar) || self.is_creature(id)
    }

    pub(crate) fn is_creature(&self, id: EntityId) -> bool {
        self.get(id).is_some_and(|entity| !entity.avatar)
            && self.blueprint(id).is_some_and(|blueprint| blueprint.declared.entity_type.brain.is_some())
    }

    /// An entity's verb. Its functions are of the rules' own VM, which may not be the caller's.
    pub(crate) fn verb(&self, id: EntityId, name: &str) -> Option<&Verb> {
        self.blueprint(id)?.declared.class.as_ref()?.verbs.get(name)
    }

    pub(crate) fn doing(&self, actor: EntityId) -> Option<&Doing> {
        self.entry_of(actor)
    }

    pub(crate) fn set_doing(&mut self, actor: EntityId, doing: Option<Doing>) {
        self.enter((actor.0, 0), doing);
    }

    /// The actors that are in any of an entity's timed verbs.
    pub(crate) fn doers(&self, target: EntityId) -> impl Iterator<Item = (EntityId, &Doing)> {
        paired(&self.doers, target).filter_map(|actor| Some((actor, self.doing(actor)?)))
    }

    /// Those that are in a timed verb together with an actor, which is one of them.
    pub(crate) fn party(&self, actor: EntityId) -> Party {
        let Some(own) = self.doing(actor) else { return Party::new() };
        if self.verb(own.target, &own.verb).and_then(|verb| verb.timed.as_ref()?.actors).is_none() {
            return vec![(actor, own.clone())];
        }
        let together = self.doers(own.target).filter(|(_, doing)| doing.verb == own.verb);
        let mut party: Party = together.map(|(actor, doing)| (actor, doing.clone())).collect();
        party.sort_by_key(|(_, doing)| doing.began);
        party
    }

    /// Takes an actor out of its timed verb, and the others too if that leaves too few. Gives all who stop.
    pub(crate) fn give_up(&mut self, actor: EntityId) -> Party {
        let mut party = self.party(actor);
        let running = self.doing(actor).filter(|doing| doing.ends.is_some());
        let timed = running.and_then(|doing| self.verb(doing.target, &doing.verb)?.timed.as_ref());
        if timed.and_then(|timed| timed.actors).is_none_or(|(least, _)| party.len() > least as usize) {
            party.retain(|(member, _)| *member == actor);
        }
        party.iter().for_each(|(member, _)| self.set_doing(*member, None));
        party
    }

    /// When an actor may use a verb again, if not yet.
    pub(crate) fn cooling(&self, actor: EntityId, target: EntityId, verb: &str) -> Option<Time> {
        self.entry::<Cooldowns>((actor.0, target.0))?.0.get(verb).copied().filter(|until| *until > self.now)
    }

    pub(crate) fn cool(&mut self, actor: EntityId, target: EntityId, verb: String, until: Time) {
        if self.get(actor).is_some() && until > self.now {
            let mut cooldowns: Cooldowns = self.entry((actor.0, target.0)).cloned().unwrap_or_default();
            cooldowns.0.insert(verb, until);
            self.enter((actor.0, target.0), Some(cooldowns));
        }
    }
}
