//! Recent poses of bodies, for lag compensation: a shot is judged against the world that its shooter saw.

use std::collections::VecDeque;

use dee_geometry::Category;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose};
use dee_model::time::{TICK_HZ, TICKS_PER_ROUND, Tick};
use dee_model::weapon::MAX_REWIND;
use rustc_hash::FxHashMap;

use crate::body::Body;
use crate::tiling::swept;

/// [`MAX_REWIND`] in ticks.
pub(crate) const REWIND_TICKS: u64 = MAX_REWIND.as_millis() as u64 * TICK_HZ / 1000;

/// One body's poses, oldest first, each with the tick that it is the result of. It holds until the next, unless
/// that is within a round: a character in a crowd takes a round's steps at once.
pub(crate) struct PoseHistory {
    poses: VecDeque<(Tick, Pose)>,
    /// Boxes that together hold all of them. The newer is begun afresh once it spans the whole rewind.
    older: Bounds,
    newer: (Tick, Bounds),
}

impl PoseHistory {
    pub(crate) fn pose_at(&self, tick: Tick) -> Pose {
        let last = self.poses.partition_point(|(from, _)| *from <= tick).saturating_sub(1);
        let (from, pose) = self.poses[last];
        let next = self.poses.get(last + 1).filter(|(to, _)| to.since(from) <= TICKS_PER_ROUND);
        next.map_or(pose, |(to, next)| {
            let share = tick.since(from) as f64 / to.since(from).max(1) as f64;
            Pose { position: pose.position.lerp(&next.position, share), ..pose }
        })
    }

    fn comes_near(&self, space: &Bounds) -> bool {
        self.older.overlaps(space) || self.newer.1.overlaps(space)
    }
}

/// The pose histories of the bodies that have moved lately.
#[derive(Default)]
pub(crate) struct PoseHistories(FxHashMap<EntityId, PoseHistory>);

impl PoseHistories {
    /// Records that `tick` has taken a body from one pose to another, through `space`.
    fn extend(&mut self, entity: EntityId, tick: Tick, from: Pose, to: Pose, space: Bounds) {
        let history = self.0.entry(entity).or_insert_with(|| PoseHistory {
            poses: [(Tick::default(), from)].into(),
            older: space,
            newer: (tick, space),
        });
        if tick.since(history.newer.0) > REWIND_TICKS {
            history.older = std::mem::replace(&mut history.newer, (tick, space)).1;
        }
        history.newer.1 = history.newer.1.union(space);
        history.poses.pop_back_if(|(last, _)| *last == tick);
        history.poses.push_back((tick, to));
        while history.poses.get(1).is_some_and(|(next, _)| tick.since(*next) > REWIND_TICKS) {
            history.poses.pop_front();
        }
    }

    /// Records the pose that `tick` has left a body in.
    pub(crate) fn record(&mut self, body: &Body, tick: Tick) {
        if body.def.category != Category::Projectile {
            let to = body.def.shape_pose(&body.record.pose);
            let (from, back) =
                (Pose { position: body.prior_position, ..to }, body.prior_position - to.position);
            self.extend(body.record.entity, tick, from, to, swept(&body.bounds, back));
        }
    }

    pub(crate) fn forget(&mut self, entity: EntityId) {
        self.0.remove(&entity);
    }

    /// Forgets the bodies that have been still for longer than any shot looks back.
    pub(crate) fn prune(&mut self, now: Tick) {
        self.0.retain(|_, history| {
            history.poses.back().is_some_and(|(last, _)| now.since(*last) <= REWIND_TICKS)
        });
    }

    pub(crate) fn get(&self, entity: EntityId) -> Option<&PoseHistory> {
        self.0.get(&entity)
    }

    /// The bodies that may have been in a space.
    pub(crate) fn near(&self, space: &Bounds) -> Vec<EntityId> {
        self.0.iter().filter(|(_, history)| history.comes_near(space)).map(|(entity, _)| *entity).collect()
    }
}
