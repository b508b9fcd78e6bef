//! Where bodies have lately been, so that a shot can be judged against the world that its shooter saw.

use std::collections::VecDeque;

use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose};
use dee_model::time::{TICK_HZ, Tick};
use dee_model::weapon::MAX_REWIND;
use rustc_hash::FxHashMap;

/// [`MAX_REWIND`] in ticks.
pub(crate) const REWIND_TICKS: u64 = MAX_REWIND.as_millis() as u64 * TICK_HZ / 1000;

/// One body's poses, oldest first, each with the tick that it is the result of. It holds until the next.
pub(crate) struct Trail {
    poses: VecDeque<(Tick, Pose)>,
    /// Boxes that together hold all of them. The newer is begun afresh once it spans the whole rewind.
    older: Bounds,
    newer: (Tick, Bounds),
}

impl Trail {
    pub(crate) fn pose_at(&self, tick: Tick) -> Pose {
        self.poses[self.poses.partition_point(|(from, _)| *from <= tick).saturating_sub(1)].1
    }

    pub(crate) fn comes_near(&self, space: &Bounds) -> bool {
        self.older.overlaps(space) || self.newer.1.overlaps(space)
    }
}

/// The trails of the bodies that have moved lately.
#[derive(Default)]
pub(crate) struct Trails(FxHashMap<EntityId, Trail>);

impl Trails {
    /// Notes that `tick` has taken a body from one pose to another, through a space.
    pub(crate) fn extend(&mut self, entity: EntityId, tick: Tick, from: Pose, to: Pose, space: Bounds) {
        let trail = self.0.entry(entity).or_insert_with(|| Trail {
            poses: [(Tick::default(), from)].into(),
            older: space,
            newer: (tick, space),
        });
        if tick.since(trail.newer.0) > REWIND_TICKS {
            trail.older = std::mem::replace(&mut trail.newer, (tick, space)).1;
        }
        trail.newer.1 = trail.newer.1.union(space);
        trail.poses.pop_back_if(|(last, _)| *last == tick);
        trail.poses.push_back((tick, to));
        while trail.poses.get(1).is_some_and(|(next, _)| tick.since(*next) > REWIND_TICKS) {
            trail.poses.pop_front();
        }
    }

    pub(crate) fn forget(&mut self, entity: EntityId) {
        self.0.remove(&entity);
    }

    /// Forgets the bodies that have been still for longer than any shot looks back.
    pub(crate) fn prune(&mut self, now: Tick) {
        self.0
            .retain(|_, trail| trail.poses.back().is_some_and(|(last, _)| now.since(*last) <= REWIND_TICKS));
    }

    pub(crate) fn get(&self, entity: EntityId) -> Option<&Trail> {
        self.0.get(&entity)
    }

    /// The bodies that may have been in a space.
    pub(crate) fn near(&self, space: &Bounds) -> Vec<EntityId> {
        self.0.iter().filter(|(_, trail)| trail.comes_near(space)).map(|(entity, _)| *entity).collect()
    }
}
