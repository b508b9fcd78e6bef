//! Links between simulated nodes: what the shells, TCP and heartbeats do between them.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use dee_cluster_protocol::message::Message;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::NodeId;
use dee_model::limits::MAX_CLOCK_LAG;
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use rand::RngExt;

use crate::cluster::Cluster;
use crate::network::Packet;
use crate::process::Node;

/// A link that is silent for this long is down.
const SILENCE: Duration = Duration::from_millis(1500);
const REDIAL: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub(crate) struct Links {
    /// For a node and a peer, the number of the link that the node believes open.
    ends: BTreeMap<(NodeId, NodeId), u64>,
    /// When each partition, from either side, heals.
    partitions: BTreeMap<(NodeId, NodeId), Time>,
    /// Every manager that there has been.
    pub(crate) managers: Vec<NodeId>,
    pub(crate) redial_at: Option<Time>,
}

impl Cluster {
    /// Cuts a node off from some others for so many seconds. What is sent meanwhile is held, or lost with the link.
    ///
    /// # Panics
    /// If no node has one of those names.
    pub fn partition(&mut self, name: &str, from: &[&str], seconds: f64) {
        let (node, heals) = (self.node_named(name), self.now + Duration::from_secs_f64(seconds));
        for other in from.iter().map(|name| self.node_named(name)).collect::<Vec<_>>() {
            for pair in [(node, other), (other, node)] {
                let until = self.links.partitions.entry(pair).or_default();
                *until = heals.max(*until);
            }
            self.silence(node, other, heals);
        }
    }

    /// Ends a link at both ends, each in its own time, if it will be silent for too long.
    pub(crate) fn silence(&mut self, a: NodeId, b: NodeId, until: Time) {
        for (from, to) in [(a, b), (b, a)] {
            if let Some(&link) = self.links.ends.get(&(to, from)).filter(|_| until.since(self.now) > SILENCE)
            {
                let noticed = self.now + SILENCE - self.network.up_to(SILENCE / 4);
                self.network.overtake(noticed, Packet::Link { from, to, link, message: None });
            }
        }
    }

    /// Tells a dead node's peers. On a network that takes time, its last words reach some and not others.
    pub(crate) fn sever(&mut self, dead: NodeId) {
        self.links.ends.retain(|(node, _), _| *node != dead);
        let ends: Vec<_> = self
            .links
            .ends
            .iter()
            .filter(|((_, peer), _)| *peer == dead)
            .map(|(end, link)| (end.0, *link))
            .collect();
        for (to, link) in ends {
            let end = Packet::Link { from: dead, to, link, message: None };
            if !self.options.jitter.is_zero() && self.network.random.random() {
                self.network.send_for(self.now, end);
            } else {
                self.network.overtake(self.now, end);
            }
        }
    }

    /// Opens every link that a shell would be dialling and could open.
    pub(crate) fn redial(&mut self) {
        self.links.redial_at = None;
        let managers: Vec<&Peer> =
            self.nodes.values().map(|node| &node.peer).filter(|peer| peer.role == Role::Manager).collect();
        let mut wanted = Vec::new();
        for Node { peer: me, roster, .. } in
            self.nodes.values().filter(|node| node.peer.role != Role::Manager)
        {
            let peers = managers.iter().copied().chain(roster.iter().filter(|peer| me.dials(peer)));
            let missing = peers.filter(|peer| {
                self.nodes.contains_key(&peer.id) && !self.links.ends.contains_key(&(me.id, peer.id))
            });
            wanted.extend(missing.map(|peer| (me.clone(), peer.clone())));
        }
        for (a, b) in wanted {
            let blocked = self.links.partitions.get(&(a.id, b.id)).is_some_and(|heals| self.now < *heals)
                || self.links.ends.contains_key(&(b.id, a.id))
                || b.role == Role::Manager && self.follows_a_manager(a.id)
                || [a.id, b.id].iter().any(|node| self.nodes[node].frozen.is_some());
            if blocked || b.role == Role::Manager && !self.agree_on_time(a.id, b.id) {
                self.links.redial_at = Some(self.now + REDIAL);
                continue;
            }
            self.serial += 1;
            self.links.ends.extend([((a.id, b.id), self.serial), ((b.id, a.id), self.serial)]);
            self.call(a.id, |node, now, out| node.stir().link_up(now, &b, out));
            self.call(b.id, |node, now, out| node.stir().link_up(now, &a, out));
        }
    }

    /// Sets a node's clock and its manager's by each other, as their handshake does, unless the node must wait.
    fn agree_on_time(&mut self, node: NodeId, manager: NodeId) -> bool {
        let Node { clock_lead, clock_is_set, ref peer, .. } = self.nodes[&node];
        let (reached, has_clients) =
            (if clock_is_set { clock_lead } else { Duration::ZERO }, peer.role.has_clients());
        let manager = self.nodes.get_mut(&manager).expect("it is being dialled");
        if !has_clients {
            (manager.clock_lead, manager.clock_is_set) = (manager.clock_lead.max(reached), true);
        } else if !manager.clock_is_set && reached > manager.clock_lead {
            return false;
        }
        let agreed = manager.clock_lead.max(reached);
        self.nodes.entry(node).and_modify(|node| (node.clock_lead, node.clock_is_set) = (agreed, true));
        true
    }

    /// A shell looks for another manager only once its link to the last has ended.
    fn follows_a_manager(&self, node: NodeId) -> bool {
        self.links.managers.iter().any(|manager| self.links.ends.contains_key(&(node, *manager)))
    }

    /// Calls into a node, if it is alive, and sends what it says.
    pub(crate) fn call(&mut self, from: NodeId, call: impl FnOnce(&mut Node, Time, &mut Outbox)) {
        let Some(node) = self.nodes.get_mut(&from) else { return };
        let mut out = Outbox::default();
        call(node, self.now + node.clock_lead, &mut out);
        let role = node.peer.role;
        let from_dynamic = role == Role::Dynamic;
        for (to, message) in out.drain() {
            assert!(
                dee_cluster_protocol::permissions::may_send(role, &message),
                "a real link would refuse this from the {role} role: {message:?}"
            );
            if let Message::Operator(number, answer) = message {
                self.answers.insert(number, answer);
            } else if let (Some(&link), Some(peer)) = (self.links.ends.get(&(from, to)), self.nodes.get(&to))
            {
                let border = from_dynamic && peer.peer.role == Role::Dynamic;
                let delay = if border { self.options.border_delay } else { Duration::ZERO };
                let leaves =
                    self.links.partitions.get(&(from, to)).map_or(self.now, |heals| self.now.max(*heals));
                let arrival = leaves + delay + self.network.up_to(self.options.jitter);
                self.network.send_for(
                    arrival,
                    Packet::Link {
                        from,
                        to,
                        link,
                        message: Some(dee_cluster_protocol::codec::encode_message(&message)),
                    },
                );
            }
        }
    }

    pub(crate) fn deliver(&mut self, from: NodeId, to: NodeId, link: u64, message: Option<Bytes>) {
        if self.links.ends.get(&(to, from)) != Some(&link) {
            return;
        }
        match message.map(|bytes| {
            dee_cluster_protocol::codec::decode_message(&bytes).expect("a message decodes as it was encoded")
        }) {
            None => {
                self.links.ends.remove(&(to, from));
                self.links.redial_at.get_or_insert(self.now + REDIAL);
                self.call(to, |node, now, out| node.stir().link_down(now, from, out));
            }
            Some(Message::Roster(_, time))
                if self
                    .nodes
                    .get(&to)
                    .is_some_and(|node| time > self.now + node.clock_lead + MAX_CLOCK_LAG) =>
            {
                self.network.send_for(self.now, Packet::Link { from: to, to: from, link, message: None });
                self.deliver(from, to, link, None);
            }
            Some(Message::Roster(peers, _)) => {
                self.nodes.entry(to).and_modify(|node| node.roster = peers);
                self.redial();
            }
            Some(message) => self.call(to, |node, now, out| node.stir().receive(now, from, message, out)),
        }
    }
}
