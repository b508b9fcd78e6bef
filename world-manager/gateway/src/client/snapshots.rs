//! One client's snapshots: the motions that are waiting for one, and those that it has yet to acknowledge.

use std::cmp::Reverse;
use std::collections::VecDeque;

use bytes::Bytes;
use dee_client_protocol::snapshot::{Acks, SnapshotWriter};
use dee_model::input::PlayerState;
use dee_model::space::Vector;
use dee_model::time::Time;
use rustc_hash::FxHashSet;

use super::congestion::CongestionControl;
use crate::mirror::Mirror;
use crate::slot::BodySlot;

/// More than most motions take. A snapshot with this much room for each needs no ranking.
const MOTION_BYTES: usize = 24;

#[derive(Clone, Copy, Debug)]
struct WaitingMotion {
    body: BodySlot,
    /// How many rounds it has been passed over for.
    rounds: u32,
}

#[derive(Clone, Copy, Debug)]
struct SentSnapshot {
    sequence: u16,
    at: Time,
    motions: usize,
}

/// Whether the avatar's own state has to be sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum SteeringState {
    #[default]
    Never,
    Waiting,
    /// The latest is in the snapshot of this number.
    Sent(u16),
}

#[derive(Debug, Default)]
pub(super) struct SnapshotQueue {
    waiting: Vec<WaitingMotion>,
    /// Whether `waiting` may name a body twice, or one that is no longer in view.
    needs_dedup: bool,
    steered: SteeringState,
    sequence: u16,
    unacknowledged: VecDeque<SentSnapshot>,
    /// What those carried, in order: bodies and the numbers of their motions.
    carried: VecDeque<(BodySlot, u32)>,
    congestion: CongestionControl,
    /// Snapshots sent before this say nothing of the connection, because the gateway itself then stalled.
    stalled_until: Time,
}

impl SnapshotQueue {
    /// Queues a body's motion. A round calls it at most once for each.
    pub(super) fn mark_moved(&mut self, body: BodySlot) {
        self.waiting.push(WaitingMotion { body, rounds: 0 });
    }

    pub(super) fn mark_steered(&mut self) {
        self.steered = SteeringState::Waiting;
    }

    pub(super) fn gateway_stalled(&mut self, now: Time) {
        self.stalled_until = now;
    }

    pub(super) fn body_left_view(&mut self) {
        self.needs_dedup = true;
    }

    pub(super) fn acknowledged(
        &mut self,
        now: Time,
        acks: Acks,
        seen: &FxHashSet<BodySlot>,
        mirror: &Mirror,
    ) -> Option<Time> {
        let mut latest = None;
        while let Some(&sent) = self.unacknowledged.front()
            && let Some(arrived) = acks.has(sent.sequence)
        {
            self.unacknowledged.pop_front();
            if arrived {
                self.carried.drain(..sent.motions);
                if sent.at >= self.stalled_until {
                    self.congestion.acknowledged(now.since(sent.at));
                }
                latest = Some(sent.at);
            } else {
                self.lost(sent, seen, mirror);
            }
        }
        latest
    }

    /// Queues again each motion in a lost snapshot that is still the latest.
    fn lost(&mut self, sent: SentSnapshot, seen: &FxHashSet<BodySlot>, mirror: &Mirror) {
        self.congestion.shrink();
        let latest = |&(body, number): &(BodySlot, u32)| {
            seen.contains(&body) && mirror.body(body).motion_number == number
        };
        self.waiting.extend(
            self.carried
                .drain(..sent.motions)
                .filter(latest)
                .map(|(body, _)| WaitingMotion { body, rounds: 1 }),
        );
        self.needs_dedup = true;
        if self.steered == SteeringState::Sent(sent.sequence) {
            self.mark_steered();
        }
    }

    pub(super) fn snapshot(
        &mut self,
        now: Time,
        near: Vector,
        player_state: Option<PlayerState>,
        seen: &FxHashSet<BodySlot>,
        mirror: &Mirror,
    ) -> Option<Bytes> {
        let ack_timeout = self.congestion.ack_timeout();
        while let Some(sent) = self.unacknowledged.pop_front_if(|sent| now.since(sent.at) > ack_timeout) {
            self.congestion.timed_out();
            self.lost(sent, seen, mirror);
        }
        if self.needs_dedup {
            self.waiting.retain(|waiting| seen.contains(&waiting.body));
            self.waiting.sort_unstable_by_key(|waiting| (waiting.body, Reverse(waiting.rounds)));
            self.waiting.dedup_by_key(|waiting| waiting.body);
            self.needs_dedup = false;
        }
        let player_state = player_state.filter(|_| self.steered == SteeringState::Waiting);
        if self.waiting.is_empty() && player_state.is_none() {
            return None;
        }
        self.sequence = self.sequence.wrapping_add(1);
        if player_state.is_some() {
            self.steered = SteeringState::Sent(self.sequence);
        }
        let budget_bytes = self.congestion.budget_bytes();
        if (self.waiting.len() + 1) * MOTION_BYTES > budget_bytes {
            self.prioritise(near, mirror);
        }
        let mut writer = SnapshotWriter::new(self.sequence, now.tick(), near, player_state.as_ref());
        let bodies = self.waiting.iter().map(|waiting| mirror.body(waiting.body));
        let written = bodies.take_while(|body| writer.push_packed(body.entity, body.packed(), budget_bytes));
        let before = self.carried.len();
        self.carried.extend(written.map(|body| (body.slot, body.motion_number)));
        let motions = self.carried.len() - before;
        self.unacknowledged.push_back(SentSnapshot { sequence: self.sequence, at: now, motions });
        self.waiting.drain(..motions);
        self.waiting.iter_mut().for_each(|waiting| waiting.rounds = waiting.rounds.saturating_add(1));
        self.needs_dedup = !self.waiting.is_empty();
        Some(writer.finish())
    }

    /// Puts the nearest first. Each waits in proportion to its distance squared, so the furthest get their turn.
    fn prioritise(&mut self, near: Vector, mirror: &Mirror) {
        self.waiting.sort_by_cached_key(|waiting| {
            let remoteness = (mirror.bounds(waiting.body).distance_squared(near) + 1.0) * 100.0;
            (remoteness / (f64::from(waiting.rounds) + 1.0)) as u32
        });
    }
}
