//! The movable bodies and ghosts of a scene.

use std::collections::BTreeSet;

use dee_cluster_protocol::border::TileAddress;
use dee_model::ids::EntityId;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::body::Body;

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

    /// Finds a body without hashing if it is still at `hint`, and updates `hint` otherwise.
    #[inline]
    pub(crate) fn get_hinted(&mut self, entity: EntityId, hint: &mut u32) -> &mut Body {
        if self.0.get_index(*hint as usize).is_none_or(|(there, _)| *there != entity) {
            *hint = self.0.get_index_of(&entity).expect("rapier has only the scene's bodies") as u32;
        }
        &mut self.0[*hint as usize]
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
        self.0.insert(body.record.entity, body);
    }

    pub(super) fn remove(&mut self, entity: EntityId) -> Body {
        self.0.swap_remove(&entity).expect("the caller has found the body")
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
