//! Assigns the creatures that are awake to brain nodes, evenly. An assignment is never stored: a node that loses its
//! link has none.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use dee_cluster_protocol::message::ToGateway;
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use dee_model::time::Time;
use rustc_hash::FxHashMap;

use super::dormancy::Dormancy;
use crate::link::Link;
use crate::state::{Schema, State};
use crate::transaction::Transactions;
use crate::verbs::VerbQueues;

#[derive(Default)]
pub(crate) struct Creatures {
    by_node: BTreeMap<NodeId, BTreeSet<EntityId>>,
    nodes: FxHashMap<EntityId, NodeId>,
    /// Entities that may have become creatures in the world, or stopped being so.
    unreviewed: BTreeSet<EntityId>,
    /// What each node is to be told it has lost.
    retired: BTreeMap<NodeId, Vec<EntityId>>,
    dormancy: Dormancy,
}

impl Creatures {
    pub(super) fn link(&self, id: EntityId) -> Option<Link> {
        self.nodes.get(&id).map(|node| (*node, ConnectionId(id.0)))
    }

    pub(crate) fn has_work(&self) -> bool {
        !self.unreviewed.is_empty()
    }

    /// Its node forgets the creatures when its link goes, so it is not told.
    pub(crate) fn remove_node(&mut self, node: NodeId) {
        self.retired.remove(&node);
        for id in self.by_node.remove(&node).unwrap_or_default() {
            self.nodes.remove(&id);
            self.unreviewed.insert(id);
        }
    }

    pub(crate) fn add_brain_node(&mut self, tx: &mut Transactions, node: NodeId) {
        let brains = tx.vm().content.brains.clone();
        tx.journal.send(node, ToGateway::Brains(brains));
        self.by_node.insert(node, BTreeSet::new());
        if self.by_node.len() == 1 {
            return self.review_creatures_since(tx, &Schema::default());
        }
        // A creature that changes node loses its memory, so as few as possible are moved.

        let share = self.nodes.len().div_ceil(self.by_node.len());
        for id in
            Vec::from_iter(self.by_node.values().flat_map(|assigned| assigned.iter().skip(share)).copied())
        {
            self.retire(id);
            self.unreviewed.insert(id);
        }
    }

    /// Gives brain nodes new content, and the entities whose types have gained or lost a brain by it.
    pub(crate) fn announce_brains(&mut self, tx: &mut Transactions, old: &Schema) {
        for node in self.by_node.keys() {
            let brains = tx.vm().content.brains.clone();
            tx.journal.send(*node, ToGateway::Brains(brains));
        }
        self.review_creatures_since(tx, old);
        if old.catalog.worlds.is_empty() {
            self.restore(&tx.state.borrow());
        }
    }

    /// Finds which creatures are dormant at a start.
    fn restore(&mut self, state: &State) {
        state.entities.online().for_each(|avatar| _ = self.dormancy.follow_avatar(state, avatar));
        for &id in self.unreviewed.iter().filter(|id| is_in_world(state, **id)) {
            self.dormancy.review(state, id, true);
        }
    }

    fn review_creatures_since(&mut self, tx: &Transactions, old: &Schema) {
        let state = tx.state.borrow();
        let new = state.schema();
        // All that decides whether a type's entities are awake. It is nothing if they are not creatures.
        let terms = |schema: &Schema, id| {
            let entity_type = schema.catalog.types.get(&id).filter(|it| it.brain.is_some())?;
            let worlds = schema.catalog.worlds.values().map(|world| (world.view_distance, world.spawn));
            Some((entity_type.always_awake, Vec::from_iter(worlds)))
        };
        let changed = new.type_ids.values().filter(|id| terms(old, **id) != terms(new, **id));
        self.unreviewed.extend(changed.flat_map(|id| state.entities.of_type(*id)));
    }

    /// Notes that an entity has come, gone or jumped, if it is a creature or was one.
    pub(crate) fn review(&mut self, tx: &Transactions, id: EntityId) {
        if self.dormancy.knows(id)
            || self.nodes.contains_key(&id)
            || tx.state.borrow().entities.is_creature(id)
        {
            self.unreviewed.insert(id);
        }
    }

    /// Wakes the creatures that an entity has come near, if it is an avatar.
    pub(crate) fn follow_avatar(&mut self, state: &State, id: EntityId) {
        self.unreviewed.extend(self.dormancy.follow_avatar(state, id));
    }

    /// Looks again at whether an entity is awake, if it is a creature.
    pub(crate) fn follow_creature(&mut self, state: &State, id: EntityId) {
        if !self.dormancy.knows(id) {
            return;
        }
        let was_awake = !self.dormancy.is_dormant(id);
        if !is_in_world(state, id) {
            self.dormancy.forget(id);
            self.unreviewed.insert(id);
        } else if self.dormancy.review(state, id, false) != was_awake {
            self.unreviewed.insert(id);
        }
    }

    pub(crate) fn next_deadline(&self) -> Option<Time> {
        self.dormancy.next_deadline()
    }

    pub(crate) fn review_next_due(&mut self, state: &State) {
        self.dormancy.first_due(state.now).into_iter().for_each(|id| self.follow_creature(state, id));
    }

    /// Tells brain nodes what they have gained and lost, and gives the creatures that are new to their nodes.
    pub(crate) fn assign_all(&mut self, tx: &mut Transactions, queues: &mut VerbQueues) -> Vec<EntityId> {
        let (mut places, mut fresh) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for id in mem::take(&mut self.unreviewed) {
            let state = tx.state.borrow();
            let Some(body) = state.entities.body(id).filter(|_| is_in_world(&state, id)) else {
                self.dormancy.forget(id);
                self.retire(id);
                continue;
            };
            if !self.dormancy.review(&state, id, false) {
                self.retire(id);
                continue;
            }
            let node = self.nodes.get(&id).copied();
            if let Some(node) = node.or_else(|| self.assign(id).inspect(|_| fresh.push(id))) {
                places.entry(node).or_default().push((id, body.record.world, body.record.pose.position));
            }
        }
        for (node, retired) in mem::take(&mut self.retired) {
            retired.iter().for_each(|id| queues.forget(*id));
            tx.journal.send(node, ToGateway::Retired(retired));
        }
        places.into_iter().for_each(|(node, places)| tx.journal.send(node, ToGateway::Creatures(places)));
        fresh
    }

    fn retire(&mut self, id: EntityId) {
        if let Some(node) = self.nodes.remove(&id) {
            self.by_node.entry(node).or_default().remove(&id);
            self.retired.entry(node).or_default().push(id);
        }
    }

    fn assign(&mut self, id: EntityId) -> Option<NodeId> {
        let (node, assigned) = self.by_node.iter_mut().min_by_key(|(_, assigned)| assigned.len())?;
        assigned.insert(id);
        self.nodes.insert(id, *node);
        Some(*node)
    }
}

/// Whether an entity is a creature whose body is in a world.
fn is_in_world(state: &State, id: EntityId) -> bool {
    state.entities.is_creature(id) && state.entities.body(id).is_some() && !state.is_withdrawn(id)
}
