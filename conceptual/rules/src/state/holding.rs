//! Holding. A held entity keeps its body's record, but the body is out of the world until it is dropped.

use std::collections::BTreeMap;
use std::iter;

use dee_cluster_protocol::record::Place;
use dee_model::asset::Hash;
use dee_model::ids::EntityId;
use serde::{Deserialize, Serialize};

use super::State;
use super::ledger::{Entry, EntryKey, paired, toggle};
use crate::limits::MAX_HOLDING_DEPTH;

/// What holds an entity.
#[derive(Serialize, Deserialize)]
pub(crate) struct Held {
    holder: EntityId,
    /// If an `on_spawn` put it there, a digest of the fields that it had then.
    #[serde(default)]
    stocked: Option<u64>,
}

impl Entry for Held {
    fn index(&self, state: &mut State, (id, _): EntryKey, present: bool) {
        toggle(&mut state.contents, (self.holder, EntityId(id)), present);
    }

    fn changed(state: &mut State, (id, _): EntryKey) {
        state.relocate(EntityId(id));
    }

    fn fits(&self, state: &State, (id, _): EntryKey) -> bool {
        state.get(self.holder).is_some() && state.check_nesting(EntityId(id), self.holder).is_ok()
    }
}

impl State {
    pub(crate) fn holder(&self, id: EntityId) -> Option<EntityId> {
        self.entry_of::<Held>(id).map(|held| held.holder)
    }

    /// An entity's holder, that one's holder, and so on.
    pub(crate) fn holders(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        iter::successors(self.holder(id), |holder| self.holder(*holder))
    }

    /// What ultimately holds an entity or, if nothing does, the entity.
    pub(crate) fn outermost(&self, id: EntityId) -> EntityId {
        self.holders(id).last().unwrap_or(id)
    }

    /// What an entity holds itself, in order of id.
    pub(crate) fn contents(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        paired(&self.contents, id)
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

    fn check_nesting(&self, id: EntityId, holder: EntityId) -> Result<(), String> {
        let around = || iter::once(holder).chain(self.holders(holder));
        if around().any(|it| it == id) {
            let (id, holder) = (self.describe(id), self.describe(holder));
            return Err(format!(
                "{id} cannot be put in {holder}: that is a cycle, as it would be inside itself"
            ));
        }
        let deepest = *self.with_contents(id).last().expect("it is among them");
        let within = self.holders(deepest).count() - self.holders(id).count();
        if around().count() + within > MAX_HOLDING_DEPTH {
            return Err(format!("an entity may be inside at most {MAX_HOLDING_DEPTH} others"));
        }
        Ok(())
    }

    pub(crate) fn put_in(&mut self, id: EntityId, holder: EntityId) -> Result<(), String> {
        self.living(holder)?;
        self.check_nesting(id, holder)?;
        if self.living(id)?.avatar {
            return Err(format!("{} is a player's avatar, so nothing can hold it", self.describe(id)));
        }
        match self.holder(id) {
            Some(old) if old == holder => return Ok(()),
            Some(_) => {}
            None => self.take_out_of_world(id),
        }
        self.set_holder(id, Some(holder));
        Ok(())
    }

    /// Puts a held entity back into the world. It cannot be refused, so an exact place is not looked at.
    pub(crate) fn drop_at(&mut self, id: EntityId, place: Place) -> Result<(), String> {
        self.living(id)?;
        self.holder(id)
            .ok_or_else(|| format!("{} cannot be dropped, as nothing holds it", self.describe(id)))?;
        self.set_holder(id, None);
        self.set_down(id, place);
        self.set_present(id, true);
        Ok(())
    }

    /// Whether an entity's body has been picked up or sent away, whatever a zone may still say of it.
    pub(crate) fn is_lifted(&self, id: EntityId) -> bool {
        self.holder(id).is_some() || self.body(id).is_some_and(|body| body.destination().is_some())
    }

    fn take_out_of_world(&mut self, id: EntityId) {
        if self.body(id).is_some_and(|body| body.present) {
            self.withdraw(id);
            self.set_present(id, false);
        }
    }

    /// Changes nothing of the entity's body, which is for the caller to see to.
    pub(crate) fn set_holder(&mut self, id: EntityId, holder: Option<EntityId>) {
        self.enter((id.0, 0), holder.map(|holder| Held { holder, stocked: None }));
    }

    /// Notes that those of these entities that are held are as an `on_spawn` left them.
    pub(crate) fn stock(&mut self, ids: impl IntoIterator<Item = EntityId>) {
        for id in ids {
            if let Some(holder) = self.holder(id) {
                self.enter((id.0, 0), Some(Held { holder, stocked: self.digest(id) }));
            }
        }
    }

    /// Whether a held entity owes nothing to play: it and all that it holds are as an `on_spawn` left them, and
    /// no player has it.
    pub(crate) fn is_stock(&self, id: EntityId) -> bool {
        let is_untouched = |id| self.entry_of::<Held>(id).is_some_and(|held| held.stocked == self.digest(id));
        let outermost = self.outermost(id);
        self.get(outermost).is_some_and(|entity| !entity.avatar)
            && self.with_contents(id).into_iter().all(is_untouched)
            && self.holders(id).filter(|holder| *holder != outermost).all(is_untouched)
    }

    fn digest(&self, id: EntityId) -> Option<u64> {
        let is_saved =
            |name: &str| self.blueprint(id).and_then(|it| it.slot(name)).is_none_or(|it| it.field.save);
        let saved = self.get(id)?.fields.iter().filter(|(name, _)| is_saved(name));
        let sorted = BTreeMap::from_iter(saved.map(|(name, value)| (&**name, value)));
        let Hash(hash) = Hash::of(&rmp_serde::to_vec(&sorted).expect("values serialise"));
        Some(u64::from_le_bytes(hash.as_chunks().0[0]))
    }
}
