//! Packets in flight, in order of arrival.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use dee_protocol::ids::{ConnectionId, NodeId};
use dee_protocol::time::Time;
use dee_world_manager::ClientOutput;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

/// How good a player's connection is. Each figure applies to each direction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    /// The least time that a packet takes.
    pub delay: Duration,
    /// The most that a packet takes beyond that, which reorders datagrams.
    pub jitter: Duration,
    /// The share of packets lost. A reliable message that is lost arrives a round trip later.
    pub loss: f64,
}

#[derive(Debug)]
pub(crate) enum Packet {
    Link { from: NodeId, to: NodeId, message: Bytes },
    Up { connection: ConnectionId, reliable: bool, bytes: Bytes },
    Down { connection: ConnectionId, output: ClientOutput },
}

/// A channel that delivers in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stream {
    Link(NodeId, NodeId),
    Up(ConnectionId),
    Down(ConnectionId),
}

impl Packet {
    fn stream(&self) -> Option<Stream> {
        match *self {
            Self::Link { from, to, .. } => Some(Stream::Link(from, to)),
            Self::Up { connection, reliable, .. } => reliable.then_some(Stream::Up(connection)),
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
    sent: u64,
}

impl Network {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            random: Pcg64::seed_from_u64(seed),
            in_flight: BTreeMap::new(),
            stream_ends: BTreeMap::new(),
            sent: 0,
        }
    }

    /// How many packets have ever been sent.
    pub(crate) fn sent(&self) -> u64 {
        self.sent
    }

    pub(crate) fn next_arrival(&self) -> Option<Time> {
        self.in_flight.first_key_value().map(|((time, _), _)| *time)
    }

    pub(crate) fn send_for(&mut self, mut arrival: Time, packet: Packet) {
        if let Some(stream) = packet.stream() {
            let end = self.stream_ends.entry(stream).or_default();
            arrival = arrival.max(*end);
            *end = arrival;
        }
        self.sent += 1;
        self.in_flight.insert((arrival, self.sent), packet);
    }

    pub(crate) fn send_under(&mut self, now: Time, conditions: Conditions, packet: Packet) {
        let mut arrival = now + conditions.delay + conditions.jitter.mul_f64(self.random.random());
        if self.random.random_bool(conditions.loss) {
            if packet.stream().is_none() {
                return;
            }
            arrival += 2 * conditions.delay + conditions.jitter;
        }
        self.send_for(arrival, packet);
    }

    pub(crate) fn arrived(&mut self, now: Time) -> Option<Packet> {
        self.in_flight.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}
