//! One entity's recent motions, and the smooth path that is drawn through them.
//!
//! A zone checks once a round, and sends a motion only if the last one has become wrong. So each motion was
//! good until a round before the next, and the path follows it until then and blends into the next.

use std::collections::VecDeque;

use dee_model::body::Stance;
use dee_model::motion::Motion;
use dee_model::space::{Pose, Vector};
use dee_model::time::{TICK_SECONDS, TICKS_PER_ROUND, Time};

const BLEND_S: f64 = TICKS_PER_ROUND as f64 * TICK_SECONDS;
/// A second of rounds: more than are ever ahead of what is drawn, unless the clock is wrong.
const MAX_MOTIONS: usize = 20;
/// A gap that the body's speed does not explain is a `move_to`, which is drawn as a jump.
pub(crate) const TELEPORT_M: f64 = 2.0;
/// How long a correction takes to fade out.
const FADE_S: f64 = 0.15;

/// The gap between what was drawn and what turned out to be true, closed over a moment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ErrorSmoothing {
    gap: Vector,
    since: Time,
}

impl ErrorSmoothing {
    pub(crate) fn at(&self, time: Time) -> Vector {
        if self.gap == Vector::zeros() {
            return self.gap;
        }
        let left = (1.0 - time.seconds_after(self.since) / FADE_S).clamp(0.0, 1.0);
        self.gap * left
    }

    /// Adds to what is left of the gap, unless that makes it wide enough to jump.
    pub(crate) fn add_error(&mut self, time: Time, gap: Vector) {
        let gap = self.at(time) + gap;
        *self = Self { gap: if gap.norm() < TELEPORT_M { gap } else { Vector::zeros() }, since: time };
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    /// Never empty, and in order of tick.
    motions: VecDeque<Motion>,
    correction: ErrorSmoothing,
    /// From when it is drawn standing still, and where. Most of a view is, and this spares reading the motions.
    rest: Option<(Time, Pose)>,
}

impl Track {
    pub(crate) fn new(motion: Motion) -> Self {
        Self { motions: [motion].into(), correction: ErrorSmoothing::default(), rest: rest_of(&motion) }
    }

    pub(crate) fn latest(&self) -> &Motion {
        &self.motions[self.motions.len() - 1]
    }

    /// Takes a motion, unless it is older than the latest. `render_time` is the time now being drawn.
    pub(crate) fn push(&mut self, motion: Motion, render_time: Time) {
        if motion.tick < self.latest().tick || motion == *self.latest() {
            return;
        }
        let before = self.path_at(render_time).position;
        if motion.tick == self.latest().tick {
            self.motions.pop_back();
        }
        self.motions.push_back(motion);
        let gap = before - self.path_at(render_time).position;
        if gap != Vector::zeros() {
            self.correction.add_error(render_time, gap);
        }
        self.rest = rest_of(&motion);
        // One round of the past is kept, for those who sample at the whole tick before `render_time`.
        let superseded = |next: &Motion| render_time.seconds_after(next.tick.start()) > BLEND_S;
        while self.motions.len() > MAX_MOTIONS || self.motions.get(1).is_some_and(superseded) {
            self.motions.pop_front();
        }
    }

    pub(crate) fn pose_at(&self, time: Time) -> Pose {
        let pose = match self.rest {
            Some((since, pose)) if since <= time => pose,
            _ => self.path_at(time),
        };
        Pose { position: pose.position + self.correction.at(time), ..pose }
    }

    /// It changes halfway through the blend into a motion, since a change of shape also moves the body's centre.
    pub(crate) fn stance_at(&self, time: Time) -> Stance {
        let has_begun = |motion: &&Motion| motion.tick.start().seconds_after(time) <= BLEND_S / 2.0;
        self.motions.iter().rfind(has_begun).unwrap_or(&self.motions[0]).stance
    }

    fn path_at(&self, time: Time) -> Pose {
        let begun = self.motions.partition_point(|motion| motion.tick.start() <= time);
        if begun == 0 {
            return self.motions[0].pose;
        }
        let current = &self.motions[begun - 1];
        match self.motions.get(begun) {
            Some(next) => blend(current, next, time),
            None => current.pose_at(time),
        }
    }
}

fn rest_of(latest: &Motion) -> Option<(Time, Pose)> {
    let is_still = latest.velocity == Vector::zeros() && latest.spin == Vector::zeros();
    is_still.then(|| (latest.tick.start(), latest.pose))
}

fn blend(current: &Motion, next: &Motion, time: Time) -> Pose {
    let (pose, end) = (current.pose_at(time), next.tick.start());
    let span_s = end.seconds_after(current.tick.start()).min(BLEND_S);
    let share = 1.0 - end.seconds_after(time) / span_s;
    if share <= 0.0 {
        return pose;
    }
    let missed = current.pose_at(end);
    let gap = next.pose.position - missed.position;
    if gap.norm() > TELEPORT_M + (next.velocity - current.velocity).norm() * span_s {
        return pose;
    }
    let turn = next.pose.rotation * missed.rotation.inverse();
    Pose { position: pose.position + gap * share, rotation: turn.powf(share) * pose.rotation }
}
