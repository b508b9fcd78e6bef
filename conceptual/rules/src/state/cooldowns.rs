//! When each actor may use each verb again.

use std::collections::BTreeMap;

use dee_model::ids::EntityId;
use dee_model::time::Time;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::table::{Row, RowId, Table};
use super::undo::UndoLog;

/// When each verb's cooldown ends, keyed by the actor and the target.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct VerbCooldowns(BTreeMap<String, Time>);

impl Row for VerbCooldowns {
    const KIND: RowKind = RowKind::Cooldown;
    type Index = ();

    fn due(&self) -> Option<Time> {
        self.0.values().max().copied()
    }
}

#[derive(Default)]
pub(crate) struct Cooldowns {
    pub(super) table: Table<VerbCooldowns>,
}

impl Cooldowns {
    /// When an actor may use a verb again, if not yet.
    pub(crate) fn until(&self, now: Time, actor: EntityId, target: EntityId, verb: &str) -> Option<Time> {
        self.table.get((actor.0, target.0))?.0.get(verb).copied().filter(|until| *until > now)
    }

    /// The entities that an actor has cooldowns on.
    pub(crate) fn targets(&self, actor: EntityId) -> impl Iterator<Item = EntityId> {
        self.table.all_of(actor).map(|(target, _)| EntityId(target))
    }

    /// An actor's cooldowns on one entity. Some may have ended.
    pub(crate) fn on(&self, actor: EntityId, target: EntityId) -> impl Iterator<Item = (&String, &Time)> {
        self.table.get((actor.0, target.0)).into_iter().flat_map(|verbs| &verbs.0)
    }

    pub(crate) fn start(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        now: Time,
        (actor, target): (EntityId, EntityId),
        verb: String,
        until: Time,
    ) {
        if entities.get(actor).is_some() && until > now {
            let mut verbs = self.table.get((actor.0, target.0)).cloned().unwrap_or_default();
            verbs.0.insert(verb, until);
            self.table.set(undo, (actor.0, target.0), Some(verbs));
        }
    }

    /// Removes a row that is due, outside any transaction. The caller stores that.
    pub(crate) fn expire(&mut self, id: RowId) {
        self.table.replace(id, None);
    }
}
