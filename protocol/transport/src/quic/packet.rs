//! UDP packets: where they go, which kind they are, and how many there have been.

use std::net::{IpAddr, SocketAddr};
use std::ops::AddAssign;

use quinn_proto::Transmit;

/// Whether a packet is one of our datagrams. The first byte of a QUIC packet is never below 64 (RFC 9443).
pub(super) fn is_datagram(packet: &[u8]) -> bool {
    packet.first().is_some_and(|kind| *kind < 64)
}

/// A packet's remote and local addresses.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub(super) peer: SocketAddr,
    /// For a server that listens on every address: the one that the peer dialled, and expects replies from.
    pub(super) local: Option<IpAddr>,
}

impl From<&Transmit> for Route {
    fn from(transmit: &Transmit) -> Self {
        Self { peer: transmit.destination, local: transmit.src_ip }
    }
}

/// UDP payload, counted since a connection or socket opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub sent_bytes: u64,
    pub received_bytes: u64,
    pub sent_packets: u64,
    pub received_packets: u64,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.sent_bytes += other.sent_bytes;
        self.received_bytes += other.received_bytes;
        self.sent_packets += other.sent_packets;
        self.received_packets += other.received_packets;
    }
}
