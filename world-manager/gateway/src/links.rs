//! The other nodes that a gateway is linked to.

use std::collections::BTreeMap;

use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};

#[derive(Debug, Default)]
pub(crate) struct Links {
    manager: Option<NodeId>,
    rules: Option<NodeId>,
    /// Whether the rules have sent their catalog on the present link.
    rules_ready: bool,
    /// The dynamic nodes, with their names.
    dynamics: BTreeMap<NodeId, String>,
}

impl Links {
    pub(crate) fn manager(&self) -> Option<NodeId> {
        self.manager
    }

    pub(crate) fn rules(&self) -> Option<NodeId> {
        self.rules
    }

    /// The rules, once they have sent their catalog.
    pub(crate) fn ready_rules(&self) -> Option<NodeId> {
        self.rules.filter(|_| self.rules_ready)
    }

    pub(crate) fn dynamics(&self) -> &BTreeMap<NodeId, String> {
        &self.dynamics
    }

    pub(crate) fn add(&mut self, peer: &Peer) {
        match peer.role {
            Role::Manager => self.manager = Some(peer.id),
            Role::Conceptual => (self.rules, self.rules_ready) = (Some(peer.id), false),
            Role::Dynamic => _ = self.dynamics.insert(peer.id, peer.name.clone()),
            Role::Gateway | Role::Brain | Role::Operator => {}
        }
    }

    /// Returns the role that the peer had, if it was linked.
    pub(crate) fn remove(&mut self, peer: NodeId) -> Option<Role> {
        if self.manager.take_if(|manager| *manager == peer).is_some() {
            Some(Role::Manager)
        } else if self.rules.take_if(|rules| *rules == peer).is_some() {
            Some(Role::Conceptual)
        } else {
            self.dynamics.remove(&peer).map(|_| Role::Dynamic)
        }
    }

    /// Notes that the rules have sent a catalog, and says whether it is their first on this link.
    pub(crate) fn mark_rules_ready(&mut self) -> bool {
        !std::mem::replace(&mut self.rules_ready, true)
    }
}
