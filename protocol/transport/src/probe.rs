//! How a client notices that its server has gone, long before QUIC would.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use crate::event::CloseReason;

/// A client that has received nothing for this long starts to ping its server.
const PROBE_AFTER: Duration = Duration::from_millis(500);
/// The same for one that expects to wait. Keep-alives are answered more often than this.
const PATIENT_PROBE_AFTER: Duration = Duration::from_secs(5);
const PROBE_INTERVAL: Duration = Duration::from_millis(100);
/// It gives up after this long, and two round trips.
const SERVER_TIMEOUT: Duration = Duration::from_secs(2);
/// It gives up only after this many pings, so that a stall of its own is not blamed on the server.
const MIN_PROBES: u32 = 10;

pub(crate) struct ServerProbe {
    received_at: Instant,
    probe_at: Instant,
    probes: u32,
    probe_after: Duration,
    timeout: Duration,
}

impl ServerProbe {
    pub(crate) fn new(now: Instant, round_trip: Duration) -> Self {
        let timeout = SERVER_TIMEOUT + 2 * round_trip;
        Self { received_at: now, probe_at: now + PROBE_AFTER, probes: 0, probe_after: PROBE_AFTER, timeout }
    }

    pub(crate) fn note_received(&mut self, now: Instant) {
        (self.received_at, self.probe_at, self.probes) = (now, now + self.probe_after, 0);
    }

    pub(crate) fn set_patient(&mut self, now: Instant, is_patient: bool) {
        self.probe_after = if is_patient { PATIENT_PROBE_AFTER } else { PROBE_AFTER };
        self.note_received(now);
    }

    /// When [`Self::poll`] next has something to say.
    pub(crate) fn due(&self) -> Instant {
        self.probe_at
    }

    /// The number of the ping to send now, if one is due, counting from 1. It fails if it is time to give up.
    pub(crate) fn poll(&mut self, now: Instant, server: SocketAddr) -> Result<Option<u32>, CloseReason> {
        if now < self.probe_at {
            return Ok(None);
        }
        if self.probes >= MIN_PROBES && now >= self.received_at + self.timeout {
            return Err(CloseReason::no_answer(server, self.timeout));
        }
        (self.probe_at, self.probes) = (now + PROBE_INTERVAL, self.probes + 1);
        Ok(Some(self.probes))
    }
}
