//! Routes each entity's reliable channel between the rules and whichever node has its body.

use std::collections::BTreeMap;

use dee_cluster_protocol::message::{BodyMessage, ToDynamic};
use dee_cluster_protocol::record::{BodyRecord, Save};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{EntityId, Epoch, NodeId};
use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub(crate) struct BodyRouter {
    /// The last known owner of each loaded body, learned from the loads and saves that pass through.
    owners: FxHashMap<EntityId, (Epoch, NodeId)>,
}

impl BodyRouter {
    pub(crate) fn forget(&mut self, node: NodeId) {
        self.owners.retain(|_, (_, owner)| *owner != node);
    }

    pub(crate) fn record_loads(&mut self, node: NodeId, records: &[BodyRecord]) {
        self.owners.extend(records.iter().map(|record| (record.entity, (record.epoch, node))));
    }

    /// Also tells the node to drop any body that has since been loaded elsewhere.
    pub(crate) fn record_saves(&mut self, node: NodeId, saves: &[Save], out: &mut Outbox) {
        let mut stale = Vec::new();
        for Save { record, released } in saves {
            match self.owners.get(&record.entity) {
                // The rules' own "drop" would be routed to the later copy, so it is sent from here.
                Some((known, _)) if known.term > record.epoch.term => {
                    stale.push((record.entity, BodyMessage::Drop(Some(record.epoch.term))));
                }
                Some((known, _)) if *known > record.epoch => {}
                _ if *released => drop(self.owners.remove(&record.entity)),
                _ => drop(self.owners.insert(record.entity, (record.epoch, node))),
            }
        }
        if !stale.is_empty() {
            out.send(node, ToDynamic::BodyMessages(stale));
        }
    }

    pub(crate) fn route(&mut self, messages: Vec<(EntityId, BodyMessage)>, out: &mut Outbox) {
        let mut batches: BTreeMap<NodeId, Vec<(EntityId, BodyMessage)>> = BTreeMap::new();
        for (entity, message) in messages {
            let Some(&(epoch, node)) = self.owners.get(&entity) else { continue };
            if matches!(message, BodyMessage::Drop(term) if term.is_none_or(|term| term == epoch.term)) {
                self.owners.remove(&entity);
            }
            batches.entry(node).or_default().push((entity, message));
        }
        batches.into_iter().for_each(|(node, batch)| out.send(node, ToDynamic::BodyMessages(batch)));
    }
}
