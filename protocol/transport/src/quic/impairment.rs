//! Simulated packet loss and delay, for measuring play on a poor network.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::packet::Route;

/// What happens to a client's packets, in each direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Impairment {
    /// The chance that a packet is lost, from 0 to 1.
    pub loss: f64,
    /// How long each packet that is not lost is delayed.
    pub delay: Duration,
    /// Decides which are lost.
    pub seed: u64,
}

/// One direction of an impaired socket.
pub(super) struct DelayQueue {
    impairment: Impairment,
    random: StdRng,
    held: VecDeque<(Instant, Route, BytesMut)>,
}

impl DelayQueue {
    /// Two queues that lose different packets: inbound, then outbound.
    pub(super) fn pair(impairment: Impairment) -> [Self; 2] {
        [impairment.seed, !impairment.seed].map(|seed| Self {
            impairment,
            random: StdRng::seed_from_u64(seed),
            held: VecDeque::new(),
        })
    }

    pub(super) fn put(&mut self, now: Instant, peer: Route, packet: BytesMut) {
        if self.random.random::<f64>() >= self.impairment.loss {
            self.held.push_back((now + self.impairment.delay, peer, packet));
        }
    }

    pub(super) fn take_due(&mut self, now: Instant) -> Option<(Route, BytesMut)> {
        self.held.pop_front_if(|(due, ..)| *due <= now).map(|(_, peer, packet)| (peer, packet))
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.held.front().map(|(due, ..)| *due)
    }
}
