//! Sweeps (shape casts): how far a shape can move before it hits something.

use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Rotation, Vector};
use smallvec::SmallVec;

use crate::convex::ConvexPiece;
use crate::distance::{GRAZE_M, between, time_of_impact};
use crate::gap::Gap;
use crate::index::{Category, Obstacle, SpatialIndex};
use crate::queries::RaySegment;
use crate::solid::Solid;
use crate::terrain::Land;

/// The first contact of a swept shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SweepHit {
    /// The body; none for the ground or the land.
    pub other: Option<EntityId>,
    /// How much of the move can be made, from 0 to 1.
    pub fraction: f64,
    /// The point on the other.
    pub point: Vector,
    /// The other's unit normal there.
    pub normal: Vector,
}

/// The first thing that a body meets as it moves without turning: one of these categories, the ground or the land.
pub fn sweep(
    entity: EntityId,
    mover: &Obstacle,
    travel: Vector,
    categories: &[Category],
    world: &World,
    index: &SpatialIndex,
) -> Option<SweepHit> {
    let reach = path(mover.solid.bounds(&mover.pose), travel);
    let mut sweeper = Sweeper::new(&mover.solid, mover.pose.rotation, world, index.land());
    index.visit(&reach, categories, |other, obstacle| {
        if other != entity && mover.layers.meets(obstacle.layers) {
            sweeper.add(other, obstacle, &reach);
        }
    });
    sweeper.sweep(mover.pose.position, travel)
}

/// As [`sweep`], among bodies that the caller has found. It meets the flat ground, but not the land.
pub fn sweep_among<'a>(
    mover: &'a Obstacle,
    travel: Vector,
    world: &World,
    others: impl IntoIterator<Item = (EntityId, &'a Obstacle)>,
) -> Option<SweepHit> {
    let reach = path(mover.solid.bounds(&mover.pose), travel);
    let mut sweeper = Sweeper::new(&mover.solid, mover.pose.rotation, world, None);
    for (other, obstacle) in others.into_iter().filter(|(_, other)| mover.layers.meets(other.layers)) {
        sweeper.add(other, obstacle, &reach);
    }
    sweeper.sweep(mover.pose.position, travel)
}

/// As [`sweep`], against the land alone.
pub fn sweep_land(mover: &Obstacle, travel: Vector, land: &Land) -> Option<SweepHit> {
    first_land_hit(&mover.solid, &mover.pose, travel, land)
}

fn first_land_hit(solid: &Solid, pose: &Pose, travel: Vector, land: &Land) -> Option<SweepHit> {
    let hits = solid.moving_pieces(pose).filter_map(|piece| land.sweep_piece(&piece, travel));
    let (fraction, gap) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(SweepHit { other: None, fraction, point: gap.point, normal: gap.normal })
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
    land: Option<&'a Land>,
    pieces: SmallVec<[(EntityId, Bounds, ConvexPiece<'a>); 4]>,
}

impl<'a> Sweeper<'a> {
    #[inline]
    pub(crate) fn new(mover: &'a Solid, rotation: Rotation, world: &World, land: Option<&'a Land>) -> Self {
        let depth_m = -mover.bounds(&Pose { position: Vector::zeros(), rotation }).min.y;
        Self {
            mover,
            rotation,
            depth_m,
            ground: world.ground && land.is_none(),
            land,
            pieces: SmallVec::new(),
        }
    }

    /// Pieces are kept in order of id, so that ties fall the same way however an index was built.
    pub(crate) fn add(&mut self, entity: EntityId, obstacle: &'a Obstacle, near: &Bounds) {
        let (known, slot) = (self.pieces.len(), self.pieces.partition_point(|(other, ..)| *other < entity));
        obstacle
            .solid
            .pieces(&obstacle.pose, near, |piece| self.pieces.push((entity, piece.bounds(), piece)));
        self.pieces[slot..].rotate_left(known - slot);
    }

    /// Whether there is nothing but the ground or the land.
    pub(crate) fn is_open(&self) -> bool {
        self.pieces.is_empty()
    }

    pub(crate) fn has_land(&self) -> bool {
        self.land.is_some()
    }

    pub(crate) fn sweep(&self, from: Vector, travel: Vector) -> Option<SweepHit> {
        let floor = match self.land {
            Some(land) => {
                first_land_hit(self.mover, &Pose { position: from, rotation: self.rotation }, travel, land)
            }
            None => self.sweep_to_ground(from, travel),
        };
        self.sweep_to_bodies(from, travel, floor)
    }

    /// Whether a move neither starts in a body nor meets one.
    pub(crate) fn is_clear_of_bodies(&self, from: Vector, travel: Vector) -> bool {
        self.sweep_to_bodies(from, travel, None).is_none() && self.overlap(from).is_none()
    }

    /// The first hit on a body, unless `first` comes sooner.
    fn sweep_to_bodies(&self, from: Vector, travel: Vector, mut first: Option<SweepHit>) -> Option<SweepHit> {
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
        let land = self.land.and_then(|land| land.cast_ray(origin, ray.direction, max_m));
        rays.chain(land).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, normal)| normal)
    }
}
