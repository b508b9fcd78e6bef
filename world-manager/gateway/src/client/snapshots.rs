//! One client's snapshots: the motions that are waiting for one, and those that it has yet to acknowledge.

use std::cmp::Reverse;
use std::collections::VecDeque;

use bytes::Bytes;
use dee_client_protocol::snapshot::{Acks, SnapshotWriter};
use dee_model::input::Steering;
use dee_model::space::Vector;
use dee_model::time::Time;
use rustc_hash::FxHashSet;

use crate::client::congestion::Pace;
use crate::mirror::Mirror;
use crate::slot::Slot;

/// More than most motions take. A snapshot with this much room for each needs no ranking.
const MOTION_BYTES: usize = 24;

#[derive(Clone, Copy, Debug)]
struct Waiting {
    body: Slot,
    /// How many rounds it has been passed over for.
    rounds: u32,
}

#[derive(Clone, Copy, Debug)]
struct Sent {
    sequence: u16,
    at: Time,
    motions: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Steered {
    #[default]
    Never,
    Waiting,
    /// The latest is in the snapshot of this number.
    Sent(u16),
}

#[derive(Debug, Default)]
pub(crate) struct Feed {
    waiting: Vec<Waiting>,
    /// Whether `waiting` may name a body twice, or one that is no longer in view.
    in_doubt: bool,
    steered: Steered,
    sequence: u16,
    unacknowledged: VecDeque<Sent>,
    /// What those carried, in order: bodies and the numbers of their motions.
    carried: VecDeque<(Slot, u32)>,
    pace: Pace,
    /// Snapshots sent before this say nothing of the line, because the gateway itself then stalled.
    stalled_until: Time,
}

impl Feed {
    /// Queues a body's motion. A round calls it at most once for each.
    pub(crate) fn mark_moved(&mut self, body: Slot) {
        self.waiting.push(Waiting { body, rounds: 0 });
    }

    pub(crate) fn mark_steered(&mut self) {
        self.steered = Steered::Waiting;
    }

    pub(crate) fn excuse_until(&mut self, now: Time) {
        self.stalled_until = now;
    }

    /// Notes that something has left the view.
    pub(crate) fn doubt(&mut self) {
        self.in_doubt = true;
    }

    pub(crate) fn acknowledged(
        &mut self,
        now: Time,
        acks: Acks,
        seen: &FxHashSet<Slot>,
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
                    self.pace.acknowledged(now.since(sent.at));
                }
                latest = Some(sent.at);
            } else {
                self.lost(sent, seen, mirror);
            }
        }
        latest
    }

    /// Queues again whatever a lost snapshot was the latest word on.
    fn lost(&mut self, sent: Sent, seen: &FxHashSet<Slot>, mirror: &Mirror) {
        self.pace.shrink();
        let latest = |&(body, number): &(Slot, u32)| {
            seen.contains(&body) && mirror.bodies[body].motion_number == number
        };
        self.waiting.extend(
            self.carried.drain(..sent.motions).filter(latest).map(|(body, _)| Waiting { body, rounds: 1 }),
        );
        self.in_doubt = true;
        if self.steered == Steered::Sent(sent.sequence) {
            self.mark_steered();
        }
    }

    pub(crate) fn snapshot(
        &mut self,
        now: Time,
        near: Vector,
        steering: Option<Steering>,
        seen: &FxHashSet<Slot>,
        mirror: &Mirror,
    ) -> Option<Bytes> {
        let patience = self.pace.patience();
        while let Some(sent) = self.unacknowledged.pop_front_if(|sent| now.since(sent.at) > patience) {
            self.pace.timed_out();
            self.lost(sent, seen, mirror);
        }
        if self.in_doubt {
            self.waiting.retain(|waiting| seen.contains(&waiting.body));
            self.waiting.sort_unstable_by_key(|waiting| (waiting.body, Reverse(waiting.rounds)));
            self.waiting.dedup_by_key(|waiting| waiting.body);
            self.in_doubt = false;
        }
        let steering = steering.filter(|_| self.steered == Steered::Waiting);
        if self.waiting.is_empty() && steering.is_none() {
            return None;
        }
        self.sequence = self.sequence.wrapping_add(1);
        if steering.is_some() {
            self.steered = Steered::Sent(self.sequence);
        }
        let budget_bytes = self.pace.budget_bytes();
        if (self.waiting.len() + 1) * MOTION_BYTES > budget_bytes {
            self.rank(near, mirror);
        }
        let mut writer = SnapshotWriter::new(self.sequence, now.tick(), near, steering.as_ref());
        let bodies = self.waiting.iter().map(|waiting| &mirror.bodies[waiting.body]);
        let written = bodies.take_while(|body| writer.push_packed(body.entity, body.packed(), budget_bytes));
        let before = self.carried.len();
        self.carried.extend(written.map(|body| (body.slot, body.motion_number)));
        let motions = self.carried.len() - before;
        self.unacknowledged.push_back(Sent { sequence: self.sequence, at: now, motions });
        self.waiting.drain(..motions);
        self.waiting.iter_mut().for_each(|waiting| waiting.rounds = waiting.rounds.saturating_add(1));
        self.in_doubt = !self.waiting.is_empty();
        Some(writer.finish())
    }

    /// Puts the nearest first. Each waits in proportion to its distance squared, so the furthest get their turn.
    fn rank(&mut self, near: Vector, mirror: &Mirror) {
        self.waiting.sort_by_cached_key(|waiting| {
            let remoteness = (mirror.outline(waiting.body).bounds.distance_squared(near) + 1.0) * 100.0;
            (remoteness / (f64::from(waiting.rounds) + 1.0)) as u32
        });
    }
}
