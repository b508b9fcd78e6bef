//! What holds what. A held entity keeps its body's record, but the body is out of the world until it is dropped.

use std::collections::BTreeMap;
use std::iter;

use dee_model::asset::Hash;
use dee_model::ids::EntityId;
use dee_model::wire;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::error::RuleError;
use super::sets::{Pairs, paired_with, toggle};
use super::table::{Row, RowId, Table};
use super::undo::UndoLog;
use crate::limits::MAX_HOLDING_DEPTH;

/// Keyed by the entity that is held.
#[derive(Serialize, Deserialize)]
pub(super) struct Held {
    holder: EntityId,
    /// If an `on_spawn` put it there, a digest of the fields that it had then.
    #[serde(default)]
    initial_digest: Option<u64>,
}

impl Row for Held {
    const KIND: RowKind = RowKind::Holder;
    /// Each holder and its contents.
    type Index = Pairs;

    fn index(&self, contents: &mut Pairs, (id, _): RowId, present: bool) {
        toggle(contents, (self.holder, EntityId(id)), present);
    }
}

#[derive(Default)]
pub(crate) struct Holdings {
    pub(super) table: Table<Held>,
}

impl Holdings {
    pub(crate) fn holder(&self, id: EntityId) -> Option<EntityId> {
        self.table.of(id).map(|held| held.holder)
    }

    /// An entity's holder, that one's holder, and so on.
    pub(crate) fn holders(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        iter::successors(self.holder(id), |holder| self.holder(*holder))
    }

    /// What ultimately holds an entity or, if nothing does, the entity.
    pub(crate) fn outermost(&self, id: EntityId) -> EntityId {
        self.holders(id).last().unwrap_or(id)
    }

    /// What an entity holds directly, in order of id.
    pub(crate) fn contents(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        paired_with(self.table.index(), id)
    }

    /// An entity and all that is inside it, at any depth, each after its holder.
    pub(crate) fn with_contents(&self, id: EntityId) -> Vec<EntityId> {
        let (mut all, mut next) = (vec![id], 0);
        while let Some(&holder) = all.get(next) {
            all.extend(self.contents(holder));
            next += 1;
        }
        all
    }

    pub(super) fn check_nesting(
        &self,
        entities: &Entities,
        id: EntityId,
        holder: EntityId,
    ) -> Result<(), RuleError> {
        let around = || iter::once(holder).chain(self.holders(holder));
        if around().any(|it| it == id) {
            let (id, holder) = (entities.describe(id), entities.describe(holder));
            return Err(RuleError(format!(
                "{id} cannot be put in {holder}: that is a cycle, as it would be inside itself"
            )));
        }
        let deepest = *self.with_contents(id).last().expect("it is among them");
        let within = self.holders(deepest).count() - self.holders(id).count();
        if around().count() + within > MAX_HOLDING_DEPTH {
            return Err(RuleError(format!("an entity may be inside at most {MAX_HOLDING_DEPTH} others")));
        }
        Ok(())
    }

    pub(super) fn set_holder(&mut self, undo: &mut UndoLog, id: EntityId, holder: Option<EntityId>) {
        self.table.set(undo, (id.0, 0), holder.map(|holder| Held { holder, initial_digest: None }));
    }

    /// Notes that those of these entities that are held are as an `on_spawn` left them.
    pub(crate) fn mark_initial(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        ids: impl IntoIterator<Item = EntityId>,
    ) {
        for id in ids {
            if let Some(holder) = self.holder(id) {
                self.table.set(undo, (id.0, 0), Some(Held { holder, initial_digest: digest(entities, id) }));
            }
        }
    }

    /// Whether a held entity and all that it holds are still as an `on_spawn` left them, and no player has it.
    pub(crate) fn is_initial(&self, entities: &Entities, id: EntityId) -> bool {
        let is_untouched = |id| self.table.of(id).is_some_and(|it| it.initial_digest == digest(entities, id));
        let outermost = self.outermost(id);
        entities.get(outermost).is_some_and(|entity| !entity.avatar)
            && self.with_contents(id).into_iter().all(is_untouched)
            && self.holders(id).filter(|holder| *holder != outermost).all(is_untouched)
    }

    /// Takes in a row from the store. `None` if it is malformed, names what is not there, or nests wrongly.
    pub(super) fn restore(&mut self, entities: &Entities, key: RowId, bytes: &[u8]) -> Option<()> {
        let (id, held) = (EntityId(key.0), wire::decode::<Held>(bytes).ok()?);
        entities.get(id).and(entities.get(held.holder))?;
        self.check_nesting(entities, id, held.holder).ok()?;
        self.table.replace(key, Some(held));
        Some(())
    }
}

fn digest(entities: &Entities, id: EntityId) -> Option<u64> {
    let is_saved =
        |name: &str| entities.blueprint(id).and_then(|it| it.slot(name)).is_none_or(|it| it.field.save);
    let saved = entities.get(id)?.fields.iter().filter(|(name, _)| is_saved(name));
    let sorted = BTreeMap::from_iter(saved.map(|(name, value)| (&**name, value)));
    let Hash(hash) = Hash::of(&rmp_serde::to_vec(&sorted).expect("values serialise"));
    Some(u64::from_le_bytes(hash.as_chunks().0[0]))
}
