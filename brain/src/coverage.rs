//! Which of a game's verbs its bots have used, and which they have never reached.

use std::collections::{BTreeMap, BTreeSet};

use dee_model::ids::{ContentVersion, EntityId, TypeId};
use dee_model::interface::{Range, Verb};
use dee_replica::Replica;

/// A verb as a client can know it. Verbs of different classes are told apart by their labels.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct VerbName {
    name: String,
    label: String,
}

impl VerbName {
    fn new(verb: &Verb) -> Self {
        Self { name: verb.name.clone(), label: verb.label.clone() }
    }

    /// Of an entity that is out of view, a client knows only what a button says, or else must guess by the name.
    pub(crate) fn of(replica: &Replica, entity: EntityId, name: &str) -> Option<Self> {
        let rows = replica.personal().panel.iter().flat_map(|panel| &panel.rows);
        let buttons = rows.flat_map(|row| &row.buttons).filter(|button| button.target == entity);
        let anyones = replica.catalog().types.values().filter_map(|of| of.verb(name));
        let mut guesses =
            buttons.map(|button| &button.verb).chain(anyones.filter(|verb| verb.range == Range::Any));
        match replica.type_of(entity) {
            Some(of) => of.verb(name),
            None => guesses.find(|verb| verb.name == name),
        }
        .map(Self::new)
    }
}

/// A count of the verbs that bots have used.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    version: ContentVersion,
    seen_types: BTreeSet<TypeId>,
    /// Every verb that is meant for players, with the first type that has it.
    offered: BTreeMap<VerbName, String>,
    accepted: BTreeMap<VerbName, u64>,
}

impl Coverage {
    /// How often each verb was used and not refused, by name.
    pub fn used(&self) -> BTreeMap<String, u64> {
        let mut used = BTreeMap::new();
        for (verb, count) in &self.accepted {
            *used.entry(verb.name.clone()).or_default() += count;
        }
        used
    }

    /// The players' verbs that were never used without being refused, each as `type.verb`, in order.
    pub fn unreached(&self) -> Vec<String> {
        let unreached = self.offered.iter().filter(|(verb, _)| !self.accepted.contains_key(verb));
        let mut names: Vec<_> = unreached.map(|(verb, of)| format!("{of}.{}", verb.name)).collect();
        names.sort();
        names
    }

    pub(crate) fn count(&mut self, verb: VerbName, accepted: bool) {
        if accepted {
            *self.accepted.entry(verb).or_default() += 1;
        }
    }

    /// Lists the players' verbs: all but those that only a creature can use on itself, and those that are hidden
    /// from menus and advertised to creatures. A game may never use a package's type, so that counts once one is seen.
    pub(crate) fn scan(&mut self, replica: &Replica) {
        let (catalog, avatar) =
            (replica.catalog(), replica.avatar().and_then(|avatar| replica.type_of(avatar)));
        let Some(avatar) = avatar.filter(|_| self.version <= catalog.version) else { return };
        let held = replica.personal().held.values().map(|held| held.entity_type);
        let known = self.seen_types.len();
        self.seen_types.extend(replica.entities().map(|(_, entity)| entity.entity_type).chain(held));
        if self.seen_types.len() == known && self.version == catalog.version {
            return;
        }
        (self.version, self.offered) = (catalog.version, BTreeMap::new());
        for (_, of) in catalog.types.iter().filter(|(id, of)| !of.packaged || self.seen_types.contains(id)) {
            let is_reachable = |verb: &&Verb| verb.range != Range::Own || of.name == avatar.name;
            for verb in
                of.verbs.iter().filter(is_reachable).filter(|verb| !verb.hidden || verb.offers.is_empty())
            {
                self.offered.entry(VerbName::new(verb)).or_insert_with(|| of.name.clone());
            }
        }
    }
}
