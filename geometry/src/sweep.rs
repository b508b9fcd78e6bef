//! Sweeps (shape casts): how far a shape can move before it hits something.

use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Rotation, Vector};
use smallvec::SmallVec;

use crate::convex::ConvexPiece;
use crate::distance::between;
use crate::gap::Gap;
use crate::index::{Category, Obstacle, SpatialIndex};
use crate::queries::RaySegment;
use crate::solid::Solid;

/// A sweep ignores whatever it would enter by less than this, such as the edge of the next floor tile.
const GRAZE_M: f64 = 0.002;
const CONVERGED_M: f64 = 1e-4;
const MAX_ADVANCES: usize = 24;

/// The first contact of a swept shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SweepHit {
    /// The body; none for the ground.
    pub other: Option<EntityId>,
    /// How much of the move can be made, from 0 to 1.
    pub fraction: f64,
    /// The point on the other.
    pub point: Vector,
    /// The other's unit normal there.
    pub normal: Vector,
}

/// The first thing that a body meets as it moves without turning: one of these categories, or the ground.
pub fn sweep(
    entity: EntityId,
    mover: &Obstacle,
    travel: Vector,
    categories: &[Category],
    world: &World,
    index: &SpatialIndex,
) -> Option<SweepHit> {
    let reach = path(mover.solid.bounds(&mover.pose), travel);
    let mut sweeper = Sweeper::new(&mover.solid, mover.pose.rotation, world);
    index.visit(&reach, categories, |other, obstacle| {
        if other != entity && mover.layers.meets(obstacle.layers) {
            sweeper.add(other, obstacle, &reach);
        }
    });
    sweeper.sweep(mover.pose.position, travel)
}

/// As [`sweep`], among bodies that the caller has found.
pub fn sweep_among<'a>(
    mover: &'a Obstacle,
    travel: Vector,
    world: &World,
    others: impl IntoIterator<Item = (EntityId, &'a Obstacle)>,
) -> Option<SweepHit> {
    let reach = path(mover.solid.bounds(&mover.pose), travel);
    let mut sweeper = Sweeper::new(&mover.solid, mover.pose.rotation, world);
    for (other, obstacle) in others.into_iter().filter(|(_, other)| mover.layers.meets(other.layers)) {
        sweeper.add(other, obstacle, &reach);
    }
    sweeper.sweep(mover.pose.position, travel)
}

/// The space that a box passes through.
#[inline]
fn path(start: Bounds, travel: Vector) -> Bounds {
    start.union(Bounds { min: start.min + travel, max: start.max + travel })
}

/// Sweeps one shape against the few convex pieces that are near it.
pub(crate) struct Sweeper<'a> {
    mover: &'a Solid,
    rotation: Rotation,
    /// How far the mover's lowest point is below its position.
    pub(crate) depth_m: f64,
    ground: bool,
    pieces: SmallVec<[(EntityId, Bounds, ConvexPiece<'a>); 4]>,
}

impl<'a> Sweeper<'a> {
    #[inline]
    pub(crate) fn new(mover: &'a Solid, rotation: Rotation, world: &World) -> Self {
        let depth_m = -mover.bounds(&Pose { position: Vector::zeros(), rotation }).min.y;
        Self { mover, rotation, depth_m, ground: world.ground, pieces: SmallVec::new() }
    }

    /// Pieces are kept in order of id, so that ties fall the same way however an index was built.
    pub(crate) fn add(&mut self, entity: EntityId, obstacle: &'a Obstacle, near: &Bounds) {
        let (known, slot) = (self.pieces.len(), self.pieces.partition_point(|(other, ..)| *other < entity));
        obstacle
            .solid
            .pieces(&obstacle.pose, near, |piece| self.pieces.push((entity, piece.bounds(), piece)));
        self.pieces[slot..].rotate_left(known - slot);
    }

    /// Whether there is nothing but the ground.
    pub(crate) fn is_open(&self) -> bool {
        self.pieces.is_empty()
    }

    pub(crate) fn sweep(&self, from: Vector, travel: Vector) -> Option<SweepHit> {
        let mut first = self.sweep_to_ground(from, travel);
        for mine in self.mover.moving_pieces(&Pose { position: from, rotation: self.rotation }) {
            let path = path(mine.bounds(), travel);
            for (entity, _, theirs) in self.pieces.iter().filter(|(_, bounds, _)| bounds.overlaps(&path)) {
                if let Some((fraction, gap)) = time_of_impact(mine, theirs, travel)
                    && first.is_none_or(|first| fraction < first.fraction)
                {
                    let point = gap.point;
                    first = Some(SweepHit { other: Some(*entity), fraction, point, normal: gap.normal });
                }
            }
        }
        first
    }

    fn sweep_to_ground(&self, from: Vector, travel: Vector) -> Option<SweepHit> {
        let height = from.y - self.depth_m;
        (self.ground && travel.y < 0.0 && height + travel.y <= 0.0).then(|| {
            let fraction = (height / -travel.y).max(0.0);
            let point = Vector::new(from.x + travel.x * fraction, 0.0, from.z + travel.z * fraction);
            SweepHit { other: None, fraction, point, normal: Vector::y() }
        })
    }

    /// The deepest overlap with a body, if it is deeper than a sweep allows.
    pub(crate) fn overlap(&self, position: Vector) -> Option<Gap> {
        let pose = Pose { position, rotation: self.rotation };
        let gaps = self.mover.moving_pieces(&pose).flat_map(|mine| {
            let space = mine.bounds();
            let near = self.pieces.iter().filter(move |(_, bounds, _)| bounds.overlaps(&space));
            near.filter_map(move |(.., theirs)| between(&mine, theirs, -GRAZE_M * 1.5))
        });
        gaps.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The normal of the surface just past the edge that was hit.
    pub(crate) fn surface_beyond(&self, hit: &SweepHit) -> Option<Vector> {
        const INSET_M: f64 = 0.02;
        const ABOVE_M: f64 = 0.1;
        let inward = Vector::new(-hit.normal.x, 0.0, -hit.normal.z).try_normalize(1e-6)?;
        let origin = hit.point + inward * INSET_M + Vector::y() * ABOVE_M;
        self.surface_below(origin, ABOVE_M * 2.0)
    }

    /// The normal of the surface just short of the edge that was hit, if it is at most so far down.
    pub(crate) fn surface_before(&self, hit: &SweepHit, max_m: f64) -> Option<Vector> {
        const OUTSET_M: f64 = 0.05;
        let outward = Vector::new(hit.normal.x, 0.0, hit.normal.z).try_normalize(1e-6)?;
        self.surface_below(hit.point + outward * OUTSET_M, max_m)
    }

    fn surface_below(&self, origin: Vector, max_m: f64) -> Option<Vector> {
        let ray = RaySegment { origin, direction: -Vector::y(), max_m };
        let rays = self.pieces.iter().filter_map(|(.., piece)| ray.cast_at_piece(piece));
        rays.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, normal)| normal)
    }
}

/// Newton's method on the gap, which never oversteps because the gap between convex pieces is convex along a line.
fn time_of_impact(mut mover: ConvexPiece, fixed: &ConvexPiece, travel: Vector) -> Option<(f64, Gap)> {
    let (start, length) = (mover.pose.position, travel.norm());
    let mut fraction = 0.0;
    for advances in 1.. {
        let gap = between(&mover, fixed, length * (1.0 - fraction))?;
        let closing = -gap.normal.dot(&travel);
        if closing <= length * 1e-4 {
            return None;
        }
        let room = gap.distance + GRAZE_M;
        if room <= CONVERGED_M || advances == MAX_ADVANCES {
            return Some(((fraction + gap.distance / closing).clamp(0.0, 1.0), gap));
        }
        fraction += room / closing;
        if fraction > 1.0 {
            break;
        }
        mover.pose.position = start + travel * fraction;
    }
    None
}
