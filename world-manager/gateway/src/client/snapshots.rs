//! One client's snapshots: the motions that are waiting for one, and those that it has yet to acknowledge.

use std::collections::VecDeque;

use dee_client_protocol::snapshot::{Acks, Precision, SnapshotWriter};
use dee_model::input::PlayerState;
use dee_model::space::Vector;
use dee_model::time::Time;

use super::congestion::{CongestionControl, MAX_ACK_TIMEOUT};
use super::inputs::InputQueue;
use crate::admission::Shedding;
use crate::mirror::{Mirror, Seen, Tier};
use crate::round::Round;
use crate::slot::BodySlot;

/// More than most motions take. A snapshot with this much room for each needs no ranking.
const MOTION_BYTES: usize = 24;
/// Fewer than any takes.
const MIN_MOTION_BYTES: usize = 5;
/// From this tier on, the rounding of a coarse position is small beside the error that is allowed. From this distance
/// on, it is about a pixel.
const COARSE_TIER: Tier = 2;
const COARSE_BEYOND_M: f64 = 16.0;

#[derive(Clone, Copy, Debug)]
struct WaitingMotion {
    body: BodySlot,
    /// The number of the motion that it was queued for, unless that has been lost once.
    number: Option<u32>,
    tier: Tier,
    /// How many rounds it has been passed over for.
    rounds: u16,
    /// Whether the mirror knows that it is waiting, and so queues no other motion of the body.
    is_held: bool,
    /// The lowest goes first, if not all fit.
    rank: u32,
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
    Unneeded,
    Waiting,
    /// The latest is in the snapshot of this number.
    Sent(u16),
}

#[derive(Debug, Default)]
pub(super) struct SnapshotQueue {
    waiting: Vec<WaitingMotion>,
    /// Whether `waiting` may name a body that is no longer in view.
    needs_pruning: bool,
    /// Whether the last round sent a snapshot.
    has_just_sent: bool,
    /// Whether the avatar's last state was sent while others were moving.
    may_skip_state: bool,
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
    pub(super) fn mark_moved(&mut self, body: BodySlot, number: u32, tier: Tier) {
        self.waiting.push(WaitingMotion {
            body,
            number: Some(number),
            tier,
            rounds: 0,
            is_held: false,
            rank: 0,
        });
    }

    pub(super) fn mark_steered(&mut self) {
        self.steered = SteeringState::Waiting;
    }

    pub(super) fn gateway_stalled(&mut self, now: Time) {
        self.stalled_until = now;
    }

    pub(super) fn body_left_view(&mut self) {
        self.needs_pruning = true;
    }

    pub(super) fn acknowledged(
        &mut self,
        now: Time,
        acks: Acks,
        seen: &Seen,
        mirror: &mut Mirror,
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

    /// Queues again each motion in a lost snapshot, unless the client is sure to be sent a later one.
    fn lost(&mut self, sent: SentSnapshot, seen: &Seen, mirror: &mut Mirror) {
        self.congestion.shrink();
        let latest = |&(body, number): &(BodySlot, u32)| {
            seen.contains_key(&body)
                && (mirror.body(body).motion_number == number || mirror.body(body).has_tiers())
        };
        let again =
            |(body, _)| WaitingMotion { body, number: None, tier: 0, rounds: 1, is_held: false, rank: 0 };
        self.waiting.extend(self.carried.drain(..sent.motions).filter(latest).map(again));
        self.hold_waiting(seen, mirror);
        if self.steered == SteeringState::Sent(sent.sequence) {
            self.mark_steered();
        }
    }

    /// Call it before the next round, if motions are still waiting. It drops any that name a body again.
    pub(super) fn hold_waiting(&mut self, seen: &Seen, mirror: &mut Mirror) {
        self.waiting.retain_mut(|WaitingMotion { body, is_held, .. }| {
            std::mem::replace(is_held, true)
                || seen.get(body).is_some_and(|viewer| mirror.hold_viewer(*body, *viewer, true))
        });
    }

    /// Whether a round can do without a snapshot. A packet costs far more than its bytes.
    fn can_wait(&mut self, shedding: Shedding, is_walking: bool) -> bool {
        if self.steered != SteeringState::Waiting {
            let is_far = |waiting: &WaitingMotion| waiting.tier > 0;
            return match shedding {
                _ if self.waiting.is_empty() => true,
                Shedding::None => false,
                Shedding::Far => self.has_just_sent && self.waiting.iter().all(is_far),
                Shedding::All => self.has_just_sent,
            };
        }
        // Another state follows while inputs are unapplied, and in a crowd that will probably have company.
        let is_skipped = self.waiting.is_empty() && is_walking && std::mem::take(&mut self.may_skip_state);
        if is_skipped {
            self.steered = SteeringState::Unneeded;
        }
        is_skipped
    }

    pub(super) fn snapshot(
        &mut self,
        round: &Round,
        near: Vector,
        inputs: &InputQueue,
        seen: &Seen,
        mirror: &mut Mirror,
    ) -> Option<SnapshotWriter> {
        let (now, ack_timeout) = (round.now, self.congestion.ack_timeout());
        // After a stall of the gateway's own, the acknowledgements may only be unread.
        let allowed =
            if now.since(self.stalled_until) <= ack_timeout { MAX_ACK_TIMEOUT } else { ack_timeout };
        while let Some(sent) = self.unacknowledged.pop_front_if(|sent| now.since(sent.at) > allowed) {
            self.congestion.timed_out();
            self.lost(sent, seen, mirror);
        }
        if std::mem::take(&mut self.needs_pruning) {
            self.waiting.retain(|waiting| seen.contains_key(&waiting.body));
        }
        let can_wait = self.can_wait(round.shedding, inputs.unapplied().len() > 0);
        let player_state = inputs.player_state().filter(|_| self.steered == SteeringState::Waiting);
        self.has_just_sent = !can_wait && (player_state.is_some() || !self.waiting.is_empty());
        let snapshot = self.has_just_sent.then(|| self.write(now, near, player_state, seen, mirror));
        self.hold_waiting(seen, mirror);
        snapshot
    }

    fn write(
        &mut self,
        now: Time,
        near: Vector,
        player_state: Option<PlayerState>,
        seen: &Seen,
        mirror: &mut Mirror,
    ) -> SnapshotWriter {
        self.sequence = self.sequence.wrapping_add(1);
        if player_state.is_some() {
            let has_others = self.waiting.len() > 1 || self.carried.len() > 1;
            (self.steered, self.may_skip_state) = (SteeringState::Sent(self.sequence), has_others);
        }
        let budget_bytes = self.congestion.budget_bytes();
        if (self.waiting.len() + 1) * MOTION_BYTES > budget_bytes {
            self.prioritise(near, budget_bytes / MIN_MOTION_BYTES, mirror);
        }
        let mut writer = SnapshotWriter::new(self.sequence, now.tick(), near, player_state.as_ref());
        let mut motions = 0;
        for waiting in &self.waiting {
            let body = mirror.body(waiting.body);
            let is_far =
                (body.motion.pose.position - near).norm_squared() > COARSE_BEYOND_M * COARSE_BEYOND_M;
            let precision =
                if is_far || waiting.tier >= COARSE_TIER { Precision::Coarse } else { Precision::Fine };
            if !writer.push_shared(body.entity, body.packed(), precision, budget_bytes) {
                break;
            }
            self.carried.push_back((waiting.body, body.motion_number));
            motions += 1;
            if waiting.number != Some(body.motion_number) {
                mirror.resync_viewer(waiting.body, seen[&waiting.body]);
            }
            if waiting.is_held {
                mirror.hold_viewer(waiting.body, seen[&waiting.body], false);
            }
        }
        self.unacknowledged.push_back(SentSnapshot { sequence: self.sequence, at: now, motions });
        self.waiting.drain(..motions);
        self.waiting.iter_mut().for_each(|waiting| waiting.rounds = waiting.rounds.saturating_add(1));
        writer
    }

    /// Puts the nearest `count` first. Each waits in proportion to its distance squared, so the furthest get their turn.
    fn prioritise(&mut self, near: Vector, count: usize, mirror: &Mirror) {
        for waiting in &mut self.waiting {
            let remoteness = (mirror.bounds(waiting.body).distance_squared(near) + 1.0) * 100.0;
            waiting.rank = (remoteness / (f64::from(waiting.rounds) + 1.0)) as u32;
        }
        let first = match count < self.waiting.len() {
            true => self.waiting.select_nth_unstable_by_key(count, |waiting| waiting.rank).0,
            false => &mut self.waiting,
        };
        first.sort_unstable_by_key(|waiting| waiting.rank);
    }
}
