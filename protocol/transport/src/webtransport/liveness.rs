//! When an open session must ping the other end, or give up on it.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use dee_model::limits::CONNECTION_TIMEOUT;

use crate::event::CloseReason;
use crate::probe::ServerProbe;

/// A client that has sent no datagram for this long sends a ping.
const PING_INTERVAL: Duration = Duration::from_secs(1);

pub(super) enum Liveness {
    Server { received_at: Instant },
    Client { probe: ServerProbe, sent_at: Instant },
}

impl Liveness {
    pub(super) fn new(now: Instant, quic: &quinn_proto::Connection) -> Self {
        if quic.side().is_server() {
            Self::Server { received_at: now }
        } else {
            Self::Client { probe: ServerProbe::new(now, quic.min_rtt()), sent_at: now }
        }
    }

    pub(super) fn note_received(&mut self, now: Instant) {
        match self {
            Self::Server { received_at } => *received_at = now,
            Self::Client { probe, .. } => probe.note_received(now),
        }
    }

    pub(super) fn note_sent(&mut self, now: Instant) {
        if let Self::Client { sent_at, .. } = self {
            *sent_at = now;
        }
    }

    /// When [`Self::needs_ping`] next has something to say.
    pub(super) fn due(&self) -> Instant {
        match self {
            Self::Server { received_at } => *received_at + CONNECTION_TIMEOUT,
            Self::Client { probe, sent_at } => probe.due().min(*sent_at + PING_INTERVAL),
        }
    }

    /// Fails if the other end has been silent for too long.
    pub(super) fn needs_ping(&mut self, now: Instant, peer: SocketAddr) -> Result<bool, CloseReason> {
        if now < self.due() {
            return Ok(false);
        }
        match self {
            Self::Server { .. } => Err(CloseReason::no_answer(peer, CONNECTION_TIMEOUT)),
            Self::Client { probe, .. } => probe.poll(now, peer).map(|_| true),
        }
    }
}
