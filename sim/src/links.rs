//! Links between simulated nodes: what each process's shell, TCP and heartbeats do between the cores.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_admin_protocol::{AdminReply, AdminRequest};
use dee_cluster_protocol::message::{Message, ToManager};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::NodeId;
use dee_model::limits::MAX_CLOCK_LAG;
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use rand::RngExt;

use crate::error::SimError;
use crate::network::{LinkPacket, Network, Packet};
use crate::options::Options;
use crate::process::{Process, Processes};

/// A link that is silent for this long is down.
const LINK_TIMEOUT: Duration = Duration::from_millis(1500);
const REDIAL_PAUSE: Duration = Duration::from_millis(100);
const OPERATOR: NodeId = NodeId(0);

#[derive(Debug, Default)]
pub(crate) struct Links {
    border_delay: Duration,
    jitter: Duration,
    /// For a node and a peer, the number of the link that the node believes open.
    ends: BTreeMap<(NodeId, NodeId), u64>,
    last_link: u64,
    /// When each partition, from either side, heals.
    partitions: BTreeMap<(NodeId, NodeId), Time>,
    /// Every manager that there has been.
    managers: Vec<NodeId>,
    redial_at: Option<Time>,
    last_command: u64,
    /// What has come back on the operator's link, by the command's number.
    answers: BTreeMap<u64, Result<AdminReply, SimError>>,
}

impl Links {
    pub(crate) fn new(options: &Options) -> Self {
        Self { border_delay: options.border_delay, jitter: options.jitter, ..Self::default() }
    }

    /// Forgets every link, once every process has stopped.
    pub(crate) fn clear(&mut self) {
        (self.ends, self.partitions, self.managers, self.redial_at) = Default::default();
    }

    pub(crate) fn redial_at(&self) -> Option<Time> {
        self.redial_at
    }

    /// Opens the operator's link to a new manager.
    pub(crate) fn add_manager(
        &mut self,
        now: Time,
        nodes: &mut Processes,
        network: &mut Network,
        id: NodeId,
    ) {
        self.managers.push(id);
        self.call(now, nodes, network, id, |node, now, out| {
            node.core_mut().link_up(now, &Peer::new(OPERATOR, "operator", Role::Operator), out);
        });
    }

    /// Returns the number that the answer will have, or `None` if no manager is running.
    pub(crate) fn send_command(
        &mut self,
        now: Time,
        nodes: &mut Processes,
        network: &mut Network,
        command: AdminRequest,
    ) -> Option<u64> {
        let manager =
            nodes.values().find(|node| node.peer.role == Role::Manager && node.frozen.is_none())?.peer.id;
        self.last_command += 1;
        let number = self.last_command;
        self.call(now, nodes, network, manager, |node, now, out| {
            node.core_mut().receive(now, OPERATOR, ToManager::Command(number, command).into(), out);
        });
        Some(number)
    }

    pub(crate) fn take_answer(&mut self, number: u64) -> Option<Result<AdminReply, SimError>> {
        self.answers.remove(&number)
    }

    /// Holds what two nodes send each other until `heals`. It is lost if the link times out first.
    pub(crate) fn partition(&mut self, now: Time, network: &mut Network, a: NodeId, b: NodeId, heals: Time) {
        for pair in [(a, b), (b, a)] {
            let until = self.partitions.entry(pair).or_default();
            *until = heals.max(*until);
        }
        self.silence(now, network, a, b, heals);
    }

    /// Ends a link at both ends, each in its own time, if it will be silent for too long.
    pub(crate) fn silence(&mut self, now: Time, network: &mut Network, a: NodeId, b: NodeId, until: Time) {
        for (from, to) in [(a, b), (b, a)] {
            if let Some(&link) = self.ends.get(&(to, from)).filter(|_| until.since(now) > LINK_TIMEOUT) {
                let noticed = now + LINK_TIMEOUT - network.up_to(LINK_TIMEOUT / 4);
                network.send_unordered(noticed, Packet::Link(LinkPacket { from, to, link, message: None }));
            }
        }
    }

    /// Closes a dead node's links. With jitter, its last messages reach some peers and not others.
    pub(crate) fn close_links_of(&mut self, now: Time, network: &mut Network, dead: NodeId) {
        self.ends.retain(|(node, _), _| *node != dead);
        let ends: Vec<_> = self
            .ends
            .iter()
            .filter(|((_, peer), _)| *peer == dead)
            .map(|(end, link)| (end.0, *link))
            .collect();
        for (to, link) in ends {
            let end = Packet::Link(LinkPacket { from: dead, to, link, message: None });
            if !self.jitter.is_zero() && network.random.random() {
                network.send_ordered(now, end);
            } else {
                network.send_unordered(now, end);
            }
        }
    }

    /// Opens every link that a shell would be dialling and could open.
    pub(crate) fn redial(&mut self, now: Time, nodes: &mut Processes, network: &mut Network) {
        self.redial_at = None;
        let managers: Vec<&Peer> =
            nodes.values().map(|node| &node.peer).filter(|peer| peer.role == Role::Manager).collect();
        let mut wanted = Vec::new();
        for Process { peer: me, roster, .. } in nodes.values().filter(|node| node.peer.role != Role::Manager)
        {
            let peers = managers.iter().copied().chain(roster.iter().filter(|peer| me.dials(peer)));
            let missing = peers
                .filter(|peer| nodes.contains_key(&peer.id) && !self.ends.contains_key(&(me.id, peer.id)));
            wanted.extend(missing.map(|peer| (me.clone(), peer.clone())));
        }
        for (a, b) in wanted {
            let blocked = self.partitions.get(&(a.id, b.id)).is_some_and(|heals| now < *heals)
                || self.ends.contains_key(&(b.id, a.id))
                || b.role == Role::Manager && self.follows_a_manager(a.id)
                || [a.id, b.id].iter().any(|node| nodes[node].frozen.is_some());
            if blocked || b.role == Role::Manager && !Self::sync_clocks(nodes, a.id, b.id) {
                self.redial_at = Some(now + REDIAL_PAUSE);
                continue;
            }
            self.last_link += 1;
            self.ends.extend([((a.id, b.id), self.last_link), ((b.id, a.id), self.last_link)]);
            self.call(now, nodes, network, a.id, |node, now, out| node.core_mut().link_up(now, &b, out));
            self.call(now, nodes, network, b.id, |node, now, out| node.core_mut().link_up(now, &a, out));
        }
    }

    /// Synchronises a node's clock with its manager's, as their handshake does. Returns false if the node must wait.
    fn sync_clocks(nodes: &mut Processes, node: NodeId, manager: NodeId) -> bool {
        let Process { clock_lead, clock_is_set, ref peer, .. } = nodes[&node];
        let (reached, has_clients) =
            (if clock_is_set { clock_lead } else { Duration::ZERO }, peer.role.has_clients());
        let manager = nodes.get_mut(&manager).expect("it is being dialled");
        if !has_clients {
            (manager.clock_lead, manager.clock_is_set) = (manager.clock_lead.max(reached), true);
        } else if !manager.clock_is_set && reached > manager.clock_lead {
            return false;
        }
        let agreed = manager.clock_lead.max(reached);
        nodes.entry(node).and_modify(|node| (node.clock_lead, node.clock_is_set) = (agreed, true));
        true
    }

    /// A shell looks for another manager only once its link to the last has ended.
    fn follows_a_manager(&self, node: NodeId) -> bool {
        self.managers.iter().any(|manager| self.ends.contains_key(&(node, *manager)))
    }

    /// Calls into a node, if it is alive, and sends the messages that it queues.
    pub(crate) fn call(
        &mut self,
        now: Time,
        nodes: &mut Processes,
        network: &mut Network,
        from: NodeId,
        call: impl FnOnce(&mut Process, Time, &mut Outbox),
    ) {
        let Some(node) = nodes.get_mut(&from) else { return };
        let mut out = Outbox::default();
        call(node, now + node.clock_lead, &mut out);
        let role = node.peer.role;
        let from_dynamic = role == Role::Dynamic;
        for (to, message) in out.drain() {
            assert!(
                dee_cluster_protocol::permissions::may_send(role, &message),
                "a real link would refuse this from the {role} role: {message:?}"
            );
            if let Message::Operator(number, answer) = message {
                self.answers.insert(number, answer.map_err(|refusal| SimError::Refused(refusal.detail)));
            } else if let (Some(&link), Some(peer)) = (self.ends.get(&(from, to)), nodes.get(&to)) {
                let border = from_dynamic && peer.peer.role == Role::Dynamic;
                let delay = if border { self.border_delay } else { Duration::ZERO };
                let leaves = self.partitions.get(&(from, to)).map_or(now, |heals| now.max(*heals));
                let arrival = leaves + delay + network.up_to(self.jitter);
                network.send_ordered(
                    arrival,
                    Packet::Link(LinkPacket {
                        from,
                        to,
                        link,
                        message: Some(dee_cluster_protocol::codec::encode_message(&message)),
                    }),
                );
            }
        }
    }

    pub(crate) fn deliver(
        &mut self,
        now: Time,
        nodes: &mut Processes,
        network: &mut Network,
        packet: LinkPacket,
    ) {
        let LinkPacket { from, to, link, message } = packet;
        if self.ends.get(&(to, from)) != Some(&link) {
            return;
        }
        match message.map(|bytes| {
            dee_cluster_protocol::codec::decode_message(&bytes).expect("a message decodes as it was encoded")
        }) {
            None => {
                self.ends.remove(&(to, from));
                self.redial_at.get_or_insert(now + REDIAL_PAUSE);
                self.call(now, nodes, network, to, |node, now, out| {
                    node.core_mut().link_down(now, from, out)
                });
            }
            Some(Message::Roster(_, time))
                if nodes.get(&to).is_some_and(|node| time > now + node.clock_lead + MAX_CLOCK_LAG) =>
            {
                network
                    .send_ordered(now, Packet::Link(LinkPacket { from: to, to: from, link, message: None }));
                self.deliver(now, nodes, network, LinkPacket { from, to, link, message: None });
            }
            Some(Message::Roster(peers, _)) => {
                nodes.entry(to).and_modify(|node| node.roster = peers);
                self.redial(now, nodes, network);
            }
            Some(message) => self.call(now, nodes, network, to, |node, now, out| {
                node.core_mut().receive(now, from, message, out)
            }),
        }
    }
}
