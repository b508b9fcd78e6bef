//! Second copies of small reliable packets, for a path that is losing some.
//!
//! Reliable messages are sparse, so no later packet shows QUIC that one has been lost. It waits for a timer, and
//! the verb behind it is several round trips late. The other end drops a copy whose original has come.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::packet::Route;
use super::socket::Socket;

/// Losses come in bursts, so the copy does not go straight after.
const COPY_DELAY: Duration = Duration::from_millis(15);
/// A larger packet is likely to be part of a transfer, whose copies would crowd the path.
const MAX_COPIED_BYTES: usize = 400;

#[derive(Default)]
pub(super) struct RedundantCopies(VecDeque<(Instant, Route, Box<[u8]>)>);

impl RedundantCopies {
    /// Keeps a packet that has just been sent, if it is small.
    pub(super) fn keep(&mut self, now: Instant, to: Route, packet: &[u8]) {
        if packet.len() <= MAX_COPIED_BYTES {
            self.0.push_back((now + COPY_DELAY, to, packet.into()));
        }
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.0.front().map(|(due, ..)| *due)
    }

    pub(super) fn send_due(&mut self, now: Instant, socket: &mut Socket) {
        while let Some((_, to, packet)) = self.0.pop_front_if(|(due, ..)| *due <= now) {
            socket.queue(now, to, &packet);
        }
    }
}
