//! Deals creatures to brain nodes, evenly. A deal is never stored: a node that loses its link has none.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use dee_cluster_protocol::message::ToGateway;
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use rustc_hash::FxHashMap;

use super::Link;
use crate::Conceptual;
use crate::state::Schema;

#[derive(Default)]
pub(crate) struct Creatures {
    hands: BTreeMap<NodeId, BTreeSet<EntityId>>,
    dealt: FxHashMap<EntityId, NodeId>,
    /// Entities that may have become creatures in the world, or stopped being so.
    unreviewed: BTreeSet<EntityId>,
    /// What each node is to be told it has lost.
    retired: BTreeMap<NodeId, Vec<EntityId>>,
}

impl Creatures {
    pub(super) fn link(&self, id: EntityId) -> Option<Link> {
        self.dealt.get(&id).map(|node| (*node, ConnectionId(id.0)))
    }

    pub(crate) fn has_work(&self) -> bool {
        !self.unreviewed.is_empty()
    }

    /// Its node forgets the creatures when its link goes, so it is not told.
    pub(crate) fn remove_node(&mut self, node: NodeId) {
        self.retired.remove(&node);
        for id in self.hands.remove(&node).unwrap_or_default() {
            self.dealt.remove(&id);
            self.unreviewed.insert(id);
        }
    }

    fn retire(&mut self, id: EntityId) {
        if let Some(node) = self.dealt.remove(&id) {
            self.hands.entry(node).or_default().remove(&id);
            self.retired.entry(node).or_default().push(id);
        }
    }

    fn deal(&mut self, id: EntityId) -> Option<NodeId> {
        let (node, hand) = self.hands.iter_mut().min_by_key(|(_, hand)| hand.len())?;
        hand.insert(id);
        self.dealt.insert(id, *node);
        Some(*node)
    }
}

impl Conceptual {
    pub(crate) fn add_brain_node(&mut self, node: NodeId) {
        self.journal.send(node, ToGateway::Brains(self.rules.content.brains.clone()));
        self.creatures.hands.insert(node, BTreeSet::new());
        if self.creatures.hands.len() == 1 {
            return self.review_creatures_since(&Schema::default());
        }
        // A creature that moves loses its memory, so no more move than must.
        let creatures = &mut self.creatures;
        let share = creatures.dealt.len().div_ceil(creatures.hands.len());
        for id in Vec::from_iter(creatures.hands.values().flat_map(|hand| hand.iter().skip(share)).copied()) {
            creatures.retire(id);
            creatures.unreviewed.insert(id);
        }
    }

    /// Gives brain nodes new content, and the entities whose types have gained or lost a brain by it.
    pub(crate) fn announce_brains(&mut self, old: &Schema) {
        for node in self.creatures.hands.keys() {
            self.journal.send(*node, ToGateway::Brains(self.rules.content.brains.clone()));
        }
        self.review_creatures_since(old);
    }

    fn review_creatures_since(&mut self, old: &Schema) {
        let state = self.state.borrow();
        let thinks = |schema: &Schema, id| schema.catalog.types.get(&id).is_some_and(|it| it.brain.is_some());
        let changed =
            state.schema.type_ids.values().filter(|id| thinks(old, **id) != thinks(&state.schema, **id));
        self.creatures.unreviewed.extend(changed.flat_map(|id| state.of_type(*id)));
    }

    /// Notes that an entity has come, gone or jumped, if it is a creature or was one.
    pub(crate) fn review_creature(&mut self, id: EntityId) {
        if self.creatures.dealt.contains_key(&id) || self.state.borrow().is_creature(id) {
            self.creatures.unreviewed.insert(id);
        }
    }

    pub(crate) fn deal_creatures(&mut self) {
        let (mut places, mut fresh) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for id in mem::take(&mut self.creatures.unreviewed) {
            let state = self.state.borrow();
            let Some(body) = state.body(id).filter(|_| state.is_creature(id) && !state.is_lifted(id)) else {
                self.creatures.retire(id);
                continue;
            };
            let node = self.creatures.dealt.get(&id).copied();
            if let Some(node) = node.or_else(|| self.creatures.deal(id).inspect(|_| fresh.push(id))) {
                places.entry(node).or_default().push((id, body.record.world, body.record.pose.position));
            }
        }
        for (node, retired) in mem::take(&mut self.creatures.retired) {
            retired.iter().for_each(|id| self.queues.forget(*id));
            self.journal.send(node, ToGateway::Retired(retired));
        }
        places.into_iter().for_each(|(node, places)| self.journal.send(node, ToGateway::Creatures(places)));
        fresh.into_iter().for_each(|id| self.greet(id));
    }
}
