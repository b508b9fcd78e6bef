//! The movable bodies and ghosts of a scene.

use std::collections::BTreeSet;

use dee_cluster_protocol::border::TileAddress;
use dee_model::ids::EntityId;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::body::{Body, BodySlot};

#[derive(Default)]
pub(crate) struct BodySet(IndexMap<EntityId, Body, FxBuildHasher>);

impl BodySet {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn contains(&self, entity: EntityId) -> bool {
        self.0.contains_key(&entity)
    }

    #[inline]
    pub(crate) fn get(&self, entity: EntityId) -> Option<&Body> {
        self.0.get(&entity)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, entity: EntityId) -> Option<&mut Body> {
        self.0.get_mut(&entity)
    }

    /// A body that is not a ghost.
    pub(crate) fn owned(&self, entity: EntityId) -> Option<&Body> {
        self.get(entity).filter(|body| body.is_owned())
    }

    pub(crate) fn owned_mut(&mut self, entity: EntityId) -> Option<&mut Body> {
        self.get_mut(entity).filter(|body| body.is_owned())
    }

    /// The site that owns a body, if this scene has a ghost of it.
    pub(crate) fn ghost_owner(&self, entity: EntityId) -> Option<TileAddress> {
        Some(self.get(entity)?.ghost.as_ref()?.owner)
    }

    /// Finds a body, without hashing if it is still at `hint`.
    #[inline]
    pub(crate) fn locate(&self, entity: EntityId, hint: BodySlot) -> Option<BodySlot> {
        match self.0.get_index(hint.0 as usize) {
            Some((there, _)) if *there == entity => Some(hint),
            _ => self.0.get_index_of(&entity).map(|index| BodySlot(index as u32)),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Body> {
        self.0.values()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        self.0.values_mut()
    }

    /// The ids of the bodies that match, in order.
    pub(crate) fn select(&self, wanted: impl Fn(&Body) -> bool) -> BTreeSet<EntityId> {
        self.iter().filter(|body| wanted(body)).map(|body| body.record.entity).collect()
    }

    pub(super) fn insert(&mut self, body: Body) {
        let (index, _) = self.0.insert_full(body.record.entity, body);
        self.0[index].slot = BodySlot(index as u32);
    }

    pub(super) fn remove(&mut self, entity: EntityId) -> Body {
        let (index, _, body) = self.0.swap_remove_full(&entity).expect("the caller has found the body");
        if let Some((_, moved)) = self.0.get_index_mut(index) {
            moved.slot = body.slot;
        }
        body
    }
}

impl std::ops::Index<EntityId> for BodySet {
    type Output = Body;

    #[inline]
    fn index(&self, entity: EntityId) -> &Body {
        self.get(entity).expect("the caller has found the body")
    }
}

impl std::ops::IndexMut<EntityId> for BodySet {
    #[inline]
    fn index_mut(&mut self, entity: EntityId) -> &mut Body {
        self.get_mut(entity).expect("the caller has found the body")
    }
}

impl std::ops::Index<BodySlot> for BodySet {
    type Output = Body;

    #[inline]
    fn index(&self, slot: BodySlot) -> &Body {
        &self.0[slot.0 as usize]
    }
}

impl std::ops::IndexMut<BodySlot> for BodySet {
    #[inline]
    fn index_mut(&mut self, slot: BodySlot) -> &mut Body {
        &mut self.0[slot.0 as usize]
    }
}
