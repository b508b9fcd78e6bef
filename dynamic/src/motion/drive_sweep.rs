//! How much of one tick's move a hinge or slider may make, so that it pushes nothing through a solid.

use dee_geometry::{Category, Gap, Obstacle, SpatialIndex, sweep_among};
use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::space::{Pose, Vector};
use dee_model::time::TICK_SECONDS;
use rustc_hash::FxHashSet;

use crate::body::{BodyDef, displacement_m};
use crate::tiling::swept;

/// A body whose contact's normal is at least this near to straight up is carried, and is no obstacle.
pub(crate) const RIDER_NORMAL_Y: f64 = 0.6;
/// How far a drive may press into something before it waits.
const SQUEEZE_M: f64 = 0.004;
/// Past this it waits even for something that seems to be getting out of the way.
const CRUSH_M: f64 = 0.05;
/// The furthest that it may rise into a body that it is not yet carrying. A character gets out of that in a step.
const MAX_RISE_INTO_M: f64 = 0.2;
/// The most poses of one move that are tried against one body.
const MAX_SAMPLES: f64 = 64.0;
/// The most times that a move is shortened.
const MAX_SHORTENINGS: usize = 8;

/// One tick's move of a driven body.
pub(crate) struct DriveSweep<'a, F> {
    pub(crate) entity: EntityId,
    pub(crate) def: &'a BodyDef,
    /// Its pose after a share of the move, from 0 to 1.
    pub(crate) pose_at: F,
    /// The bodies that are joined to it.
    pub(crate) joined: &'a [EntityId],
    pub(crate) world: &'a World,
    pub(crate) index: &'a SpatialIndex,
}

impl<F: Fn(f64) -> Pose> DriveSweep<'_, F> {
    /// The share of the move to make: all, none, or for a fast drive as much as brings it up to an obstacle.
    pub(crate) fn allowed_share(&self) -> f64 {
        let mut share = 1.0;
        for _ in 0..MAX_SHORTENINGS {
            match self.unblocked_part(share) {
                1.0 => return share,
                0.0 if self.travel_m(share) <= MAX_RISE_INTO_M => break,
                0.0 => share /= 2.0,
                kept => share *= kept.min(0.9),
            }
        }
        0.0
    }

    fn travel_m(&self, share: f64) -> f64 {
        displacement_m(&(self.pose_at)(0.0), &(self.pose_at)(share), self.def.solid.reach_m())
    }

    /// How far a share of the move carries a point.
    fn displacement_of(&self, point: Vector, share: f64) -> Vector {
        let (from, to) = ((self.pose_at)(0.0), (self.pose_at)(share));
        to.position + to.rotation * (from.rotation.inverse() * (point - from.position)) - point
    }

    /// The part of a share of the move that nothing blocks.
    fn unblocked_part(&self, share: f64) -> f64 {
        let bounds = [0.0, share / 2.0, share].map(|share| self.def.solid.bounds(&(self.pose_at)(share)));
        let (mut kept, mut pressed) = (1.0_f64, FxHashSet::default());
        self.index.visit(&bounds[0].union(bounds[1]).union(bounds[2]), Category::LOOSE, |other, obstacle| {
            if kept > 0.0 && obstacle.layers.meets(self.def.dynamic.layers) && !self.joined.contains(&other) {
                kept = kept.min(self.part_allowed_by(other, obstacle, share, &mut pressed));
            }
        });
        if self.joined.iter().any(|member| self.drags_into_wall(*member, share)) { 0.0 } else { kept }
    }

    fn part_allowed_by(
        &self,
        other: EntityId,
        body: &Obstacle,
        share: f64,
        pressed: &mut FxHashSet<EntityId>,
    ) -> f64 {
        let gap =
            |share, within_m| body.solid.gap(&body.pose, &self.def.solid, &(self.pose_at)(share), within_m);
        let (travel_m, stride_m) =
            (self.travel_m(share), (body.solid.thickness_m() / 2.0).min(MAX_RISE_INTO_M));
        // A fast drive could be on the far side of a body by the end of its move.
        let samples = (travel_m / stride_m).ceil().clamp(1.0, MAX_SAMPLES);
        let mut shares = (1..=samples as u32).map(|sample| share * f64::from(sample) / samples);
        let Some((met, then)) = shares.find_map(|share| Some((share, gap(share, -SQUEEZE_M)?))) else {
            return 1.0;
        };
        let now = gap(0.0, travel_m + CRUSH_M).unwrap_or(then);
        let leaving_m = body.velocity.dot(&then.normal).max(0.0) * TICK_SECONDS;
        let push_m = self.displacement_of(then.point, share).dot(&then.normal);
        if now.normal.y < RIDER_NORMAL_Y {
            // What is moving away as fast as the drive closes on it, such as a rider by a rail, is no obstacle.
            let closing_m = now.distance - then.distance;
            let blocks = closing_m - leaving_m * met > 1e-5 || (closing_m > 1e-9 && now.distance < -CRUSH_M);
            return if blocks { 0.0 } else { 1.0 };
        }
        if push_m > 1e-9 && self.is_trapped(other, then.normal * push_m.max(-then.distance), pressed) {
            return 0.0;
        }
        // Rapier moves a body with what it is touching, however fast that is.
        let carried = body.category == Category::Mobile && now.distance < SQUEEZE_M;
        let allowed_m = now.distance.max(0.0) + leaving_m + stride_m;
        if carried || push_m <= allowed_m * 1.01 { 1.0 } else { allowed_m / push_m }
    }

    /// Whether a solid is in the way of a rider that is pushed, or of anything that the rider pushes in turn.
    fn is_trapped(&self, rider: EntityId, push: Vector, pressed: &mut FxHashSet<EntityId>) -> bool {
        let (mut pushed, mut trapped) = (vec![(rider, push)], false);
        while !trapped && let Some((entity, push)) = pushed.pop() {
            let Some(body) = self.index.get(entity).filter(|_| pressed.insert(entity)) else { continue };
            let path = swept(&body.solid.bounds(&body.pose), push);
            trapped = push.y < -SQUEEZE_M && self.ground_clearance_m(body) + push.y < -SQUEEZE_M;
            let classes =
                if body.category == Category::Character { Category::BLOCKING } else { Category::MATERIAL };
            self.index.visit(&path, classes, |other, obstacle| {
                let keeps_pace = obstacle.velocity.dot(&push) * TICK_SECONDS >= 0.99 * push.norm_squared();
                if trapped || other == self.entity || pressed.contains(&other) {
                    return;
                }
                match (self.free_share(body, push, (other, obstacle)), obstacle.category) {
                    (None, _) => {}
                    (Some(_), Category::Fixed | Category::Driven) => trapped = !keeps_pace,
                    (Some(share), _) => pushed.push((other, push * (1.0 - share))),
                }
            });
        }
        trapped
    }

    /// How far a body is above the land or the flat ground.
    fn ground_clearance_m(&self, body: &Obstacle) -> f64 {
        match self.index.land() {
            Some(land) => land.clearance(&body.solid, &body.pose),
            None if self.world.ground => body.solid.bounds(&body.pose).min.y,
            None => f64::INFINITY,
        }
    }

    /// The share of a push that a body takes before another stops it, unless it slides past that one.
    fn free_share(&self, body: &Obstacle, push: Vector, other: (EntityId, &Obstacle)) -> Option<f64> {
        let hit = sweep_among(body, push, self.world, [other]).filter(|hit| hit.other.is_some())?;
        let depth_m = CRUSH_M.min(body.solid.thickness_m());
        let position = body.pose.position + push * hit.fraction + push.try_normalize(0.0)? * depth_m;
        let pose = Pose { position, ..body.pose };
        body.solid.gap(&pose, &other.1.solid, &other.1.pose, -depth_m / 5.0).map(|_| hit.fraction)
    }

    /// Whether a joint has forced a body into scenery, and the move would force it further.
    fn drags_into_wall(&self, member: EntityId, share: f64) -> bool {
        let Some(body) = self.index.get(member).filter(|body| body.category == Category::Mobile) else {
            return false;
        };
        let (pull, mut drags) = (self.displacement_of(body.pose.position, share), false);
        let depth_m = (CRUSH_M / 2.0).min(body.solid.thickness_m() / 4.0);
        let deeper = |gap: Gap| gap.normal.dot(&pull) < -0.2 * pull.norm();
        self.index.visit(&body.solid.bounds(&body.pose), &[Category::Fixed], |_, wall| {
            drags |= wall.layers.meets(body.layers)
                && body.solid.gap(&body.pose, &wall.solid, &wall.pose, -depth_m).is_some_and(deeper);
        });
        drags
    }
}
