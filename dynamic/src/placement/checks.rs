//! The bodies in a tile's world whose positions are in doubt, or are known to be wrong.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_model::time::{TICK_HZ, Tick};

/// How long contacts are given to push a body out of something small.
const WEDGED_TICKS: u64 = TICK_HZ;

/// Why a body's position is to be checked.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Doubt {
    /// It has come from the store, or has just been made.
    Loaded,
    /// Its shape, or the scenery round it, has changed.
    Changed,
    /// It was inside something small, and has had time to get out.
    Wedged,
}

#[derive(Default)]
pub(crate) struct Misplaced {
    doubts: BTreeMap<EntityId, Doubt>,
    /// Whether there is more to judge those by than when they were last looked at.
    due: bool,
    /// When each wedged body is looked at again.
    wedged: BTreeMap<EntityId, Tick>,
    /// The bodies that are to go to the nearest free spot to a position.
    moves: BTreeMap<EntityId, Vector>,
    /// The bodies that are in nothing's way because there was no room for them.
    shelved: BTreeSet<EntityId>,
    /// Whether anything has moved or gone since room was last looked for.
    vacated: bool,
}

impl Misplaced {
    pub(crate) fn is_busy(&self) -> bool {
        self.vacated || !(self.wedged.is_empty() && self.moves.is_empty())
    }

    pub(crate) fn doubt(&mut self, entity: EntityId, doubt: Doubt) {
        self.defer(entity, doubt);
        self.due = true;
    }

    /// Keeps a doubt until [`Self::reconsider`].
    pub(crate) fn defer(&mut self, entity: EntityId, doubt: Doubt) {
        self.doubts.entry(entity).or_insert(doubt);
    }

    /// More of the world has become known.
    pub(crate) fn reconsider(&mut self) {
        self.due = true;
    }

    pub(crate) fn wedge(&mut self, entity: EntityId, now: Tick) {
        self.wedged.entry(entity).or_insert(now + WEDGED_TICKS);
    }

    pub(crate) fn take_doubts(&mut self, now: Tick) -> BTreeMap<EntityId, Doubt> {
        let mut doubts = if take(&mut self.due) { take(&mut self.doubts) } else { BTreeMap::new() };
        doubts.extend(self.wedged.extract_if(.., |_, due| *due <= now).map(|(it, _)| (it, Doubt::Wedged)));
        doubts
    }

    pub(crate) fn send(&mut self, entity: EntityId, near: Vector) {
        self.moves.insert(entity, near);
    }

    pub(crate) fn take_moves(&mut self) -> BTreeMap<EntityId, Vector> {
        take(&mut self.moves)
    }

    pub(crate) fn shelve(&mut self, entity: EntityId) {
        self.shelved.insert(entity);
    }

    pub(crate) fn is_shelved(&self, entity: EntityId) -> bool {
        self.shelved.contains(&entity)
    }

    /// Something has moved or gone, so there may be room for a shelved body.
    pub(crate) fn note_vacancy(&mut self) {
        self.vacated = !self.shelved.is_empty();
    }

    /// The shelved bodies, if there may be room for them and it is not being looked for already.
    pub(crate) fn take_hopeful(&mut self) -> Vec<EntityId> {
        let hopeful = self.moves.is_empty() && take(&mut self.vacated);
        if hopeful { self.shelved.iter().copied().collect() } else { Vec::new() }
    }

    /// A body has been put somewhere else, or has left the tile.
    pub(crate) fn forget(&mut self, entity: EntityId) {
        self.doubts.remove(&entity);
        self.wedged.remove(&entity);
        self.moves.remove(&entity);
        self.shelved.remove(&entity);
    }
}
