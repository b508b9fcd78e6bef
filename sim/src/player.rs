//! One simulated player: the production replica and dialer, on a virtual connection.

use std::collections::{BTreeMap, VecDeque};

use dee_brain::{Autopilot, Wanderer};
use dee_client_protocol::message::{MenuEntry, ToClient};
use dee_gateway::ClientOutput;
use dee_model::body::Medium;
use dee_model::catalog::BodyKind;
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use dee_model::input::{Control, Input};
use dee_model::mount::MAX_MOUNT_DEPTH;
use dee_model::space::{Pose, Vector};
use dee_model::time::Time;
use dee_model::weapon::Signal;
use dee_model::wire;
use dee_replica::{Dialer, Disconnect, Event, GatewayMove, MoveStep, Replica, Transmit, TransportEvent};

use crate::network::{Conditions, Network, Packet, gateway_address, gateway_index};

const MAX_SIGNALS: usize = 1000;

/// What stands in for a player's QUIC connection.
#[derive(Clone, Copy)]
enum Transport {
    Closed,
    /// A handshake with the gateway of this index, which completes as soon as that is running.
    Handshaking(usize),
    Open {
        gateway: NodeId,
        connection: ConnectionId,
    },
}

/// A second connection, to the gateway that a player is moving to.
struct Arrival {
    progress: GatewayMove,
    gateway: NodeId,
    connection: ConnectionId,
}

/// What has reached a player, kept for tests to read.
#[derive(Default)]
pub(crate) struct Inbox {
    pub(crate) told: Vec<String>,
    /// Each verb's refusal, if it had one, by the verb's number.
    pub(crate) replies: BTreeMap<u64, Option<String>>,
    pub(crate) menus: BTreeMap<EntityId, Vec<MenuEntry>>,
    /// Newest first.
    pub(crate) signals: VecDeque<Signal>,
    /// Every reliable message, once a test has asked for them.
    pub(crate) messages: Option<Vec<ToClient>>,
    pub(crate) received_bytes: u64,
}

impl Inbox {
    fn add(&mut self, event: Event) {
        match event {
            Event::Reply(reply) => drop(self.replies.insert(reply.number, reply.refusal)),
            Event::Menu(entity, entries) => drop(self.menus.insert(entity, entries)),
            Event::Told(line) => self.told.push(line),
            Event::Chat(chat) => self.told.push(chat.to_string()),
            Event::Signal(signal) => {
                self.signals.truncate(MAX_SIGNALS - 1);
                self.signals.push_front(signal);
            }
            Event::Token(..) | Event::Export(..) => {}
        }
    }
}

pub(crate) struct Player {
    pub(crate) replica: Replica,
    /// Walks it by paths, holds its keys or plays it by a brain, once a test has asked for any of those.
    pub(crate) pilot: Option<Autopilot>,
    /// Walks it at random, as a benchmark's bot.
    pub(crate) wanderer: Option<Wanderer>,
    /// Whether a test keeps it moving, with `p:move` or `p:steer`.
    pub(crate) is_pressing: bool,
    /// The verb whose key a test has pressed, and has yet to let go.
    pub(crate) held_verb: Option<(EntityId, String)>,
    pub(crate) conditions: Conditions,
    /// Whether it signed in with an operator's pass.
    pub(crate) has_pass: bool,
    pub(crate) inbox: Inbox,
    /// How often it has moved to another gateway.
    pub(crate) moves: usize,
    dialer: Dialer,
    transport: Transport,
    arrival: Option<Arrival>,
    /// Packets of a move that have yet to be sent.
    unsent: Vec<Packet>,
}

impl Player {
    pub(crate) fn new(replica: Replica, dialer: Dialer, conditions: Conditions) -> Self {
        Self {
            replica,
            pilot: None,
            wanderer: None,
            is_pressing: false,
            held_verb: None,
            conditions,
            has_pass: false,
            inbox: Inbox::default(),
            moves: 0,
            dialer,
            transport: Transport::Closed,
            arrival: None,
            unsent: Vec::new(),
        }
    }

    /// Why it has left for good, if it has. The reason is empty after a quit.
    pub(crate) fn end_reason(&self) -> Option<&str> {
        self.dialer.end_reason()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.end_reason().is_some()
    }

    pub(crate) fn is_admitted_or_ended(&self) -> bool {
        self.has_ended() || self.replica.is_admitted()
    }

    /// Whether a test keeps it moving, or it is carried, so that it may never be still.
    pub(crate) fn is_under_way(&self) -> bool {
        self.is_pressing || self.replica.control() != Control::Itself
    }

    /// Sets its input, with whatever modes and aim a test holds, in place of any keys that the test was pressing.
    pub(crate) fn set_walking_input(&mut self, now: Time, input: Input) {
        if std::mem::take(&mut self.is_pressing) {
            self.pilot.iter_mut().for_each(|pilot| pilot.move_along(None));
        }
        let input = self.pilot.as_ref().map_or(input, |pilot| pilot.with_held(now, &self.replica, input));
        self.replica.set_input(input);
    }

    /// The speed, in its present modes, of what its inputs move, if that is a character or a vehicle in view.
    pub(crate) fn speed(&self) -> Option<f64> {
        let replica = &self.replica;
        let body = replica.steered().map(|(carrier, _)| carrier).or(replica.avatar())?;
        let (dynamic, stance) = (replica.entity(body)?.dynamic(replica.catalog())?, replica.stance(body));
        let settings = stance.modes.among(&dynamic.modes).flat_map(|mode| mode.settings.clone());
        let dynamic = dynamic.with(&settings.collect::<Vec<_>>());
        match dynamic.kind {
            BodyKind::Character { .. } if stance.medium == Some(Medium::Water) => {
                Some(dynamic.locomotion.swim)
            }
            BodyKind::Character { speed, .. } => Some(speed),
            BodyKind::Vehicle(handling) => Some(handling.speed),
            _ => None,
        }
    }

    pub(crate) fn connection(&self) -> Option<(NodeId, ConnectionId)> {
        if let Transport::Open { gateway, connection } = self.transport {
            Some((gateway, connection))
        } else {
            None
        }
    }

    /// The gateway at the other end of this connection, if the player still has it open.
    pub(crate) fn gateway_on(&self, id: ConnectionId) -> Option<NodeId> {
        let second = self.arrival.as_ref().map(|it| (it.gateway, it.connection));
        self.connection().into_iter().chain(second).find(|(_, open)| *open == id).map(|(gateway, _)| gateway)
    }

    /// Dials if that is due, goes on with any handshake, and takes up any offer of a move.
    /// `accept` answers for the gateway of an index.
    pub(crate) fn dial(
        &mut self,
        now: Time,
        mut accept: impl FnMut(usize) -> Option<(NodeId, ConnectionId)>,
    ) {
        if let Some(index) = self.dialer.poll_dial(now, &self.replica) {
            self.transport = Transport::Handshaking(index);
        }
        if let Transport::Handshaking(index) = self.transport
            && let Some((gateway, connection)) = accept(index)
        {
            self.transport = Transport::Open { gateway, connection };
            self.replica.allow_moves(gateway_address(index).to_string());
            self.report(now, TransportEvent::Connected);
        }
        if self.arrival.as_ref().is_some_and(|it| it.progress.has_lapsed(now, &self.replica)) {
            self.take_move_step(MoveStep::Abandon);
        }
        if self.arrival.is_none()
            && let Some((progress, address)) = GatewayMove::begin(now, &mut self.replica)
            && let Some((gateway, connection)) = accept(gateway_index(address))
        {
            self.arrival = Some(Arrival { progress, gateway, connection });
            self.report_to_move(now, TransportEvent::Connected);
        }
    }

    fn report_to_move(&mut self, now: Time, event: TransportEvent) {
        let Some(arrival) = &mut self.arrival else { return };
        let step = arrival.progress.handle_event(now, &mut self.replica, event);
        self.take_move_step(step);
    }

    fn take_move_step(&mut self, step: MoveStep) {
        let Some(&Arrival { gateway, connection, .. }) = self.arrival.as_ref() else { return };
        let closed = match step {
            MoveStep::Wait => return,
            MoveStep::Send(bytes) => {
                return self.unsent.push(Packet::Up { connection, reliable: true, bytes });
            }
            MoveStep::Abandon => Some((gateway, connection)),
            MoveStep::Switch => {
                let first = self.connection();
                self.moves += 1;
                self.transport = Transport::Open { gateway, connection };
                first
            }
        };
        self.arrival = None;
        self.unsent.extend(closed.map(|(gateway, connection)| Packet::ClientClosed { gateway, connection }));
    }

    /// Has a disconnected player dial without waiting out its pause.
    pub(crate) fn skip_redial_pause(&mut self, gateway_count: usize) {
        if !self.has_ended() {
            self.dialer = Dialer::new(gateway_count, self.dialer.gateway());
        }
    }

    /// Ends an open connection without the gateway's knowing.
    pub(crate) fn lose_connection(&mut self, now: Time) {
        if self.connection().is_some() {
            self.report(now, TransportEvent::Closed(Disconnect::Lost(String::new())));
        }
    }

    /// Adds the errors that its brain raises to `script_errors`.
    pub(crate) fn tick(&mut self, now: Time, network: &mut Network, script_errors: &mut Vec<String>) {
        self.wanderer.iter_mut().for_each(|wanderer| wanderer.think(now, &mut self.replica));
        if let Some(pilot) = &mut self.pilot {
            pilot.advance(now, &mut self.replica);
            let errors = pilot.take_log().into_iter().filter(|line| line.is_error);
            script_errors.extend(errors.map(|line| line.text));
        }
        if self.dialer.handle_tick(now, &mut self.replica).is_some()
            && let Transport::Open { gateway, connection } =
                std::mem::replace(&mut self.transport, Transport::Closed)
        {
            network.send_on_connection(now, self.conditions, Packet::ClientClosed { gateway, connection });
        }
    }

    pub(crate) fn flush(&mut self, now: Time, network: &mut Network) {
        self.unsent.drain(..).for_each(|packet| network.send_on_connection(now, self.conditions, packet));
        while let Some(transmit) = self.dialer.poll_transmit(&mut self.replica) {
            self.send(now, network, transmit);
        }
    }

    pub(crate) fn send(&self, now: Time, network: &mut Network, transmit: Transmit) {
        let Some((_, connection)) = self.connection() else { return };
        let (reliable, bytes) = match transmit {
            Transmit::Message(bytes) => (true, bytes),
            Transmit::Datagram(bytes) => (false, bytes),
        };
        network.send_on_connection(now, self.conditions, Packet::Up { connection, reliable, bytes });
    }

    pub(crate) fn receive(&mut self, now: Time, connection: ConnectionId, output: ClientOutput) {
        let event = match &output {
            ClientOutput::Message(bytes) => TransportEvent::Message(bytes),
            ClientOutput::Datagram(bytes) => TransportEvent::Datagram(bytes),
            ClientOutput::HangUp(reason) => TransportEvent::Closed(Disconnect::Lost(reason.to_string())),
            ClientOutput::Close(reason) => TransportEvent::Closed(Disconnect::Refused(reason.clone())),
        };
        if let ClientOutput::Message(bytes) | ClientOutput::Datagram(bytes) = &output {
            self.inbox.received_bytes += bytes.len() as u64;
        }
        if let (ClientOutput::Message(bytes), Some(messages)) = (&output, &mut self.inbox.messages) {
            messages.push(wire::decode(bytes).expect("a message decodes as it was encoded"));
        }
        if self.arrival.as_ref().is_some_and(|arrival| arrival.connection == connection) {
            self.report_to_move(now, event);
        } else {
            self.report(now, event);
        }
        while let Some(event) = self.replica.poll_event() {
            self.pilot.iter_mut().for_each(|pilot| pilot.hear(&event));
            self.inbox.add(event);
        }
    }

    fn report(&mut self, now: Time, event: TransportEvent) {
        if matches!(event, TransportEvent::Closed(_)) {
            self.transport = Transport::Closed;
        }
        let rejected = self.dialer.handle_event(now, &mut self.replica, event);
        assert_eq!(rejected, None, "what a gateway sends decodes as it was encoded");
    }
}

/// Where a client last heard that an entity in view is. A rider is where it is on its carrier.
pub(crate) fn seen_position(replica: &Replica, now: Time, entity: EntityId) -> Option<Vector> {
    seen_pose(replica, now, entity, MAX_MOUNT_DEPTH).map(|pose| pose.position)
}

fn seen_pose(replica: &Replica, now: Time, entity: EntityId, depth: usize) -> Option<Pose> {
    let seen = replica.entity(entity)?;
    let carried = seen.mount.as_ref().and_then(|mount| {
        let carrier = replica.type_of(mount.carrier)?.dynamic.as_ref();
        Some(seen_pose(replica, now, mount.carrier, depth.checked_sub(1)?)?.then(&mount.local_pose(carrier)))
    });
    Some(carried.unwrap_or_else(|| seen.motion().pose_at(now)))
}
