//! Packets in flight, in order of arrival.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use bytes::Bytes;
use dee_cluster_protocol::codec::decode_message;
use dee_gateway::ClientOutput;
use dee_model::ids::{ConnectionId, NodeId};
use dee_model::time::Time;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

/// What UDP, IP and QUIC add to a packet on a connection with limited bandwidth.
const OVERHEAD_BYTES: usize = 60;
/// A connection with limited bandwidth drops a datagram that would wait longer than this.
const MAX_QUEUE_DELAY: Duration = Duration::from_secs(2);

const FIRST_GATEWAY_PORT: u16 = 1000;

/// What the gateway of this index calls its address. Nothing is ever sent there.
pub(crate) fn gateway_address(index: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, FIRST_GATEWAY_PORT + index as u16).into()
}

pub(crate) fn gateway_index(address: SocketAddr) -> usize {
    usize::from(address.port() - FIRST_GATEWAY_PORT)
}

/// How good a player's connection is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    /// The least time that a packet takes, each way.
    pub delay: Duration,
    /// The most that a packet takes beyond that, which reorders datagrams.
    pub jitter: Duration,
    /// The share of packets lost. A reliable message that is lost arrives a round trip later.
    pub loss: f64,
    /// The share of datagrams that arrive twice.
    pub duplication: f64,
    /// The most that it carries toward the player.
    pub down_bytes_per_second: Option<u32>,
}

/// A message on the link of this number. With no message, it closes the link.
#[derive(Clone, Debug)]
pub(crate) struct LinkPacket {
    pub(crate) from: NodeId,
    pub(crate) to: NodeId,
    pub(crate) link: u64,
    pub(crate) message: Option<Bytes>,
}

#[derive(Clone, Debug)]
pub(crate) enum Packet {
    Link(LinkPacket),
    /// From a client to its gateway.
    Up {
        connection: ConnectionId,
        reliable: bool,
        bytes: Bytes,
    },
    /// A client has closed its connection.
    ClientClosed {
        gateway: NodeId,
        connection: ConnectionId,
    },
    /// From a gateway to a client.
    Down {
        connection: ConnectionId,
        output: ClientOutput,
    },
}

/// A channel that delivers in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stream {
    Link(u64, NodeId),
    Up(ConnectionId),
    Down(ConnectionId),
}

impl Packet {
    fn stream(&self) -> Option<Stream> {
        match *self {
            Self::Link(LinkPacket { link, to, .. }) => Some(Stream::Link(link, to)),
            Self::Up { connection, reliable, .. } => reliable.then_some(Stream::Up(connection)),
            Self::ClientClosed { connection, .. } => Some(Stream::Up(connection)),
            Self::Down { output: ClientOutput::Datagram(_), .. } => None,
            Self::Down { connection, .. } => Some(Stream::Down(connection)),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Network {
    pub(crate) random: Pcg64,
    in_flight: BTreeMap<(Time, u64), Packet>,
    /// When the last packet of each stream arrives.
    stream_ends: BTreeMap<Stream, Time>,
    /// When each connection with limited bandwidth will have carried all that it has been given.
    busy_until: BTreeMap<ConnectionId, Time>,
    sent: u64,
}

impl Network {
    pub(crate) fn new(seed: u64) -> Self {
        let (in_flight, stream_ends, busy_until) = Default::default();
        Self { random: Pcg64::seed_from_u64(seed), in_flight, stream_ends, busy_until, sent: 0 }
    }

    /// How many packets have ever been sent.
    pub(crate) fn sent(&self) -> u64 {
        self.sent
    }

    pub(crate) fn next_arrival(&self) -> Option<Time> {
        self.in_flight.first_key_value().map(|((time, _), _)| *time)
    }

    /// The packet that arrives next, for a failure's message.
    pub(crate) fn describe_next(&self) -> Option<String> {
        Some(match self.in_flight.first_key_value()?.1 {
            Packet::Link(LinkPacket { message: Some(bytes), .. }) => format!("{:?}", decode_message(bytes)),
            other => format!("{other:?}"),
        })
    }

    /// A random duration up to `most`.
    pub(crate) fn up_to(&mut self, most: Duration) -> Duration {
        if most.is_zero() { most } else { most.mul_f64(self.random.random()) }
    }

    /// Sends a packet that arrives no sooner than those before it in its stream.
    pub(crate) fn send_ordered(&mut self, mut arrival: Time, packet: Packet) {
        if let Some(stream) = packet.stream() {
            let end = self.stream_ends.entry(stream).or_default();
            arrival = arrival.max(*end);
            *end = arrival;
        }
        self.send_unordered(arrival, packet);
    }

    /// Sends a packet that keeps no order.
    pub(crate) fn send_unordered(&mut self, arrival: Time, packet: Packet) {
        self.sent += 1;
        self.in_flight.insert((arrival, self.sent), packet);
    }

    pub(crate) fn send_on_connection(&mut self, now: Time, conditions: Conditions, packet: Packet) {
        let Some(carried) = self.carry(now, conditions, &packet) else { return };
        let mut arrival = carried + conditions.delay + self.up_to(conditions.jitter);
        let reliable = packet.stream().is_some();
        if self.random.random_bool(conditions.loss) {
            if !reliable {
                // It still counts, or a sender that is retrying would seem to have fallen silent.
                self.sent += 1;
                return;
            }
            arrival += 2 * conditions.delay + conditions.jitter;
        }
        if !reliable && self.random.random_bool(conditions.duplication) {
            let again = arrival + self.up_to(conditions.jitter);
            self.send_unordered(again, packet.clone());
        }
        self.send_ordered(arrival, packet);
    }

    /// When a packet leaves its connection's bottleneck, or `None` if the queue there is full.
    fn carry(&mut self, now: Time, conditions: Conditions, packet: &Packet) -> Option<Time> {
        let (Packet::Down { connection, output }, Some(rate)) = (packet, conditions.down_bytes_per_second)
        else {
            return Some(now);
        };
        let busy_until = self.busy_until.entry(*connection).or_default();
        let bytes = match output {
            ClientOutput::Datagram(_) if busy_until.since(now) > MAX_QUEUE_DELAY => return None,
            ClientOutput::Datagram(bytes) => bytes.len() + OVERHEAD_BYTES,
            ClientOutput::Message(bytes) => bytes.len(),
            ClientOutput::Close(_) | ClientOutput::HangUp(_) => OVERHEAD_BYTES,
        };
        *busy_until = now.max(*busy_until) + Duration::from_secs_f64(bytes as f64 / f64::from(rate));
        Some(*busy_until)
    }

    pub(crate) fn arrived(&mut self, now: Time) -> Option<Packet> {
        self.in_flight.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}
