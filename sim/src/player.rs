//! A simulated client's connection: what a real client's driver and a gateway's shell do between them.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;
use dee_brain::Autopilot;
use dee_client_protocol::message::{MenuEntry, ToClient};
use dee_gateway::ClientOutput;
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use dee_model::node::Role;
use dee_model::weapon::Signal;
use dee_model::wire;
use dee_replica::{Event, Replica};

use crate::cluster::Cluster;
use crate::network::{Conditions, Packet};
use crate::process::Program;

const SIGNALS_KEPT: usize = 1000;

pub(crate) struct Player {
    pub(crate) replica: Replica,
    /// What walks it by paths, or plays it by a brain, once it has been asked to.
    pub(crate) pilot: Option<Autopilot>,
    pub(crate) conditions: Conditions,
    /// Whether it came in with an operator's pass.
    pub(crate) has_pass: bool,
    pub(crate) line: Option<(NodeId, ConnectionId)>,
    /// The reason, once the server has closed the connection for good.
    pub(crate) closed: Option<String>,
    pub(crate) told: Vec<String>,
    pub(crate) replies: BTreeMap<u64, Option<String>>,
    pub(crate) menus: BTreeMap<EntityId, Vec<MenuEntry>>,
    pub(crate) received_bytes: u64,
    /// The emotes, noises and shots that it has been told of and that nobody has taken.
    pub(crate) signals: VecDeque<Signal>,
    /// Its reliable messages, if they are being kept.
    pub(crate) overheard: Option<Vec<ToClient>>,
}

impl Player {
    pub(crate) fn new(replica: Replica, conditions: Conditions) -> Self {
        let (told, replies, menus, signals, overheard, pilot) = Default::default();
        Self {
            replica,
            pilot,
            conditions,
            has_pass: false,
            line: None,
            closed: None,
            told,
            replies,
            menus,
            received_bytes: 0,
            signals,
            overheard,
        }
    }

    /// Whether it has had its answer to connecting, one way or the other.
    pub(crate) fn is_in_or_out(&self) -> bool {
        self.closed.is_some() || self.line.is_some() && self.replica.is_admitted()
    }

    fn is_on(&self, connection: ConnectionId) -> bool {
        self.line.is_some_and(|(_, mine)| mine == connection)
    }
}

impl Cluster {
    /// Connects every player that has no connection and has not been turned away.
    pub(crate) fn redial_players(&mut self) {
        if self.is_closed_to_players {
            return;
        }
        for player in
            self.players.values_mut().filter(|player| player.line.is_none() && player.closed.is_none())
        {
            let mut gateways: Vec<_> = self
                .nodes
                .values_mut()
                .filter(|node| node.peer.role == Role::Gateway && node.frozen.is_none())
                .collect();
            let Some(turn) = (self.serial as usize).checked_rem(gateways.len()) else { return };
            let node = gateways.swap_remove(turn);
            self.serial += 1;
            let connection = ConnectionId(self.serial);
            if let Program::Gateway(gateway) = &mut node.program {
                gateway.client_connected(self.now + node.clock_lead, connection, None);
            }
            player.line = Some((node.peer.id, connection));
            player.replica.connected(self.now);
        }
    }

    /// Tells the players whose gateway has ended.
    pub(crate) fn hang_up_on_players(&mut self) {
        for player in self.players.values_mut() {
            if player.line.take_if(|(gateway, _)| !self.nodes.contains_key(gateway)).is_some() {
                player.replica.disconnected(self.now);
            }
        }
    }

    pub(crate) fn step_players(&mut self) {
        self.redial_players();
        for Player { replica, pilot, .. } in self.players.values_mut() {
            if let Some(pilot) = pilot {
                pilot.advance(self.now, replica);
                let errors = pilot.take_log().into_iter().filter(|line| line.is_error);
                self.script_errors.extend(errors.map(|line| line.text));
            }
            replica.advance(self.now);
        }
    }

    pub(crate) fn send_for_players(&mut self) {
        for player in self.players.values_mut() {
            let Some((_, connection)) = player.line else { continue };
            let mut send = |reliable: bool, bytes: Bytes| {
                self.network.send_under(
                    self.now,
                    player.conditions,
                    Packet::Up { connection, reliable, bytes },
                );
            };
            while let Some(message) = player.replica.poll_message() {
                send(true, wire::encode(&message));
            }
            while let Some(datagram) = player.replica.poll_datagram() {
                send(false, datagram);
            }
        }
    }

    pub(crate) fn gateway_of(&self, connection: ConnectionId) -> Option<NodeId> {
        Some(self.players.values().find(|player| player.is_on(connection))?.line?.0)
    }

    pub(crate) fn deliver_up(
        &mut self,
        gateway: NodeId,
        connection: ConnectionId,
        reliable: bool,
        bytes: &[u8],
    ) {
        self.call(gateway, |node, now, out| {
            node.stirred = true;
            let Program::Gateway(gateway) = &mut node.program else { return };
            if reliable {
                let message = wire::decode(bytes).expect("a message decodes as it was encoded");
                gateway.client_message(now, connection, message, out);
            } else {
                gateway.client_datagram(now, connection, bytes, out);
            }
        });
    }

    pub(crate) fn send_down(&mut self, connection: ConnectionId, output: ClientOutput) {
        if let Some(player) = self.players.values().find(|player| player.is_on(connection)) {
            self.network.send_under(self.now, player.conditions, Packet::Down { connection, output });
        }
    }

    pub(crate) fn deliver_down(&mut self, connection: ConnectionId, output: ClientOutput) {
        let Some(player) = self.players.values_mut().find(|player| player.is_on(connection)) else { return };
        match output {
            ClientOutput::Message(bytes) => {
                player.received_bytes += bytes.len() as u64;
                let message: ToClient = wire::decode(&bytes).expect("a message decodes as it was encoded");
                player.overheard.iter_mut().for_each(|kept| kept.push(message.clone()));
                player.replica.receive(self.now, message);
            }
            ClientOutput::Datagram(bytes) => {
                player.received_bytes += bytes.len() as u64;
                player
                    .replica
                    .receive_datagram(self.now, &bytes)
                    .expect("a snapshot decodes as it was encoded");
            }
            ClientOutput::HangUp(_) => {
                player.line = None;
                player.replica.disconnected(self.now);
            }
            ClientOutput::Close(reason) => {
                (player.line, player.closed) = (None, Some(reason));
                player.replica.disconnected(self.now);
            }
        }
        while let Some(event) = player.replica.poll_event() {
            player.pilot.iter_mut().for_each(|pilot| pilot.hear(&event));
            match event {
                Event::Reply(reply) => drop(player.replies.insert(reply.number, reply.refusal)),
                Event::Menu(entity, entries) => drop(player.menus.insert(entity, entries)),
                Event::Told(line) => player.told.push(line),
                Event::Chat(chat) => player.told.push(chat.to_string()),
                Event::Signal(signal) => {
                    player.signals.truncate(SIGNALS_KEPT - 1);
                    player.signals.push_front(signal);
                }
                Event::Token(..) | Event::Export(..) => {}
            }
        }
    }
}
