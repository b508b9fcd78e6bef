//! The nodes that are linked to the manager, and messages to them by role.

use std::collections::{BTreeMap, BTreeSet};

use dee_admin_protocol::AdminError;
use dee_cluster_protocol::message::{Message, ToConceptual, ToDynamic, ToGateway, ZoneMap};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};
use dee_model::time::Time;

#[derive(Debug)]
pub(crate) struct Membership {
    me: Peer,
    peers: BTreeMap<NodeId, Peer>,
    /// The rules process that has committed the latest term. Others may be linked too.
    rules: Option<NodeId>,
}

impl Membership {
    pub(crate) fn new(me: Peer) -> Self {
        Self { me, peers: BTreeMap::new(), rules: None }
    }

    pub(crate) fn own_id(&self) -> NodeId {
        self.me.id
    }

    pub(crate) fn add(&mut self, peer: Peer) {
        self.peers.insert(peer.id, peer);
    }

    pub(crate) fn remove(&mut self, node: NodeId) -> Option<Peer> {
        self.rules.take_if(|rules| *rules == node);
        self.peers.remove(&node)
    }

    pub(crate) fn get(&self, node: NodeId) -> Option<&Peer> {
        self.peers.get(&node)
    }

    pub(crate) fn rules(&self) -> Option<NodeId> {
        self.rules
    }

    /// Returns whether it is a different process from before.
    pub(crate) fn set_rules(&mut self, rules: NodeId) -> bool {
        self.rules.replace(rules) != Some(rules)
    }

    pub(crate) fn peers(&self) -> impl Iterator<Item = &Peer> {
        self.peers.values()
    }

    pub(crate) fn nodes(&self, role: Role) -> impl Iterator<Item = NodeId> {
        self.peers().filter(move |peer| peer.role == role).map(|peer| peer.id)
    }

    /// Every node that is serving, this one included: not operators, nor rules that have no term.
    pub(crate) fn roster(&self) -> impl Iterator<Item = &Peer> {
        self.peers().chain([&self.me]).filter(|peer| match peer.role {
            Role::Conceptual => self.rules == Some(peer.id),
            role => role != Role::Operator,
        })
    }

    pub(crate) fn dynamic_named(&self, name: &str) -> Result<NodeId, AdminError> {
        let dynamics = || self.peers().filter(|peer| peer.role == Role::Dynamic);
        Err(AdminError::failed(match Vec::from_iter(dynamics().filter(|peer| peer.name == name))[..] {
            [peer] => return Ok(peer.id),
            [] => {
                let names: BTreeSet<&str> = dynamics().map(|peer| peer.name.as_str()).collect();
                format!("there is no dynamic node {name:?}; there are: {}", Vec::from_iter(names).join(", "))
            }
            _ => format!("more than one dynamic node is named {name}; stop one, and give it another --name"),
        }))
    }

    pub(crate) fn send_to_rules(&self, message: ToConceptual, out: &mut Outbox) {
        if let Some(rules) = self.rules {
            out.send(rules, message);
        }
    }

    pub(crate) fn send_to_dynamics(&self, message: &ToDynamic, out: &mut Outbox) {
        self.nodes(Role::Dynamic).for_each(|node| out.send(node, message.clone()));
    }

    /// Sends to gateways and brain nodes.
    pub(crate) fn send_zones_to_gateways(&self, map: &ZoneMap, out: &mut Outbox) {
        for gateway in self.peers().filter(|peer| peer.role.has_clients()) {
            out.send(gateway.id, ToGateway::Zones(map.clone()));
        }
    }

    pub(crate) fn send_roster(&self, now: Time, out: &mut Outbox) {
        let roster: Vec<Peer> = self.roster().cloned().collect();
        for peer in roster.iter().filter(|peer| peer.id != self.me.id) {
            out.send(peer.id, Message::Roster(roster.clone(), now));
        }
    }
}
