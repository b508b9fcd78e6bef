//! The bodies that have changed, listed so that a tile's cost follows its activity.

use std::collections::BTreeSet;
use std::mem::take;

use dee_model::ids::EntityId;
use smallvec::SmallVec;

use super::bodies::BodySet;
use crate::body::{Body, BodySlot, PREFETCHED_BODIES};

#[derive(Default)]
pub(crate) struct DirtyLists {
    to_review: Vec<EntityId>,
    to_review_after_step: Vec<EntityId>,
    to_save: BTreeSet<EntityId>,
    to_publish: Vec<(EntityId, BodySlot)>,
}

impl DirtyLists {
    /// Has the tile review a body: whether it may move, what it has touched, who owns it and who needs its ghost.
    #[inline]
    pub(crate) fn review(&mut self, body: &mut Body) {
        if !std::mem::replace(&mut body.pending.review, true) {
            self.to_review.push(body.record.entity);
        }
    }

    /// As [`Self::review`], for a body whose pose has changed.
    #[inline]
    pub(crate) fn review_moved(&mut self, body: &mut Body) {
        body.pending.moved = true;
        self.review(body);
    }

    pub(crate) fn review_after_step(&mut self, entity: EntityId) {
        self.to_review_after_step.push(entity);
    }

    /// Lists the bodies whose review has waited for the step that is ending.
    pub(crate) fn end_step(&mut self, bodies: &mut BodySet) {
        for entity in take(&mut self.to_review_after_step) {
            bodies.get_mut(entity).into_iter().for_each(|body| self.review(body));
        }
    }

    pub(crate) fn awaiting_review(&self) -> &[EntityId] {
        &self.to_review
    }

    pub(crate) fn take_reviews(&mut self) -> Vec<EntityId> {
        take(&mut self.to_review)
    }

    /// Has a body's record sent to the store.
    pub(crate) fn save(&mut self, entity: EntityId) {
        self.to_save.insert(entity);
    }

    pub(crate) fn save_all(&mut self, entities: Vec<EntityId>) {
        self.to_save.extend(entities);
    }

    pub(crate) fn cancel_save(&mut self, entity: EntityId) {
        self.to_save.remove(&entity);
    }

    pub(crate) fn take_saves(&mut self) -> BTreeSet<EntityId> {
        take(&mut self.to_save)
    }

    /// Has a body offered to gateways at the end of the round.
    #[inline]
    pub(crate) fn publish(&mut self, body: &mut Body) {
        if !std::mem::replace(&mut body.pending.publish, true) {
            self.to_publish.push((body.record.entity, body.slot));
        }
    }

    /// Whether anything waits for a step, or for the end of the round.
    pub(crate) fn needs_step(&self) -> bool {
        !(self.to_publish.is_empty() && self.to_review_after_step.is_empty())
    }

    /// Offers each listed body that the tile owns to `publish`. One for which that returns false stays listed.
    pub(crate) fn drain_unpublished(
        &mut self,
        bodies: &mut BodySet,
        mut publish: impl FnMut(&mut Body) -> bool,
    ) {
        let next = Vec::with_capacity(self.to_publish.len());
        for listed in std::mem::replace(&mut self.to_publish, next).chunks(PREFETCHED_BODIES) {
            let slots = listed.iter().filter_map(|(entity, hint)| bodies.locate(*entity, *hint));
            let slots: SmallVec<[BodySlot; PREFETCHED_BODIES]> = slots.collect();
            slots.iter().for_each(|slot| bodies[*slot].prefetch_published());
            for slot in slots {
                let body = &mut bodies[slot];
                body.pending.publish = false;
                if body.is_owned() && !publish(body) {
                    self.publish(body);
                }
            }
        }
    }
}
