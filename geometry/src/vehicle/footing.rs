//! Finds the ground under a vehicle's feet, with a ray straight down from each.

use dee_model::catalog::World;
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::vehicle::Propulsion;
use smallvec::SmallVec;

use super::chassis::Vehicle;
use crate::convex::ConvexPiece;
use crate::index::{Category, Obstacle, SpatialIndex};
use crate::queries::RaySegment;
use crate::terrain::Land;

/// The cosine of the steepest slope that a vehicle stands on, 45°, less a hair so that exactly that counts.
pub(super) const DRIVABLE_NORMAL_Y: f64 = 0.707;
/// How far below its feet a vehicle feels for the ground.
pub(super) const REACH_M: f64 = 0.7;
/// How far beyond its own box a vehicle may ask about the ground.
pub(super) const LOOKOUT_M: f64 = 2.0;
/// Tilted further than this cosine, its feet hold nothing.
const UPRIGHT_Y: f64 = 0.4;
/// Feet that are closer together than this, squared, tell nothing of the slope between them.
const MIN_SPREAD_M2: f64 = 0.01;
const FLOORS: &[Category] = &[Category::Fixed, Category::Driven, Category::Mobile, Category::Vehicle];

/// The ground under a vehicle, taken as one plane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Footing {
    pub(super) normal: Vector,
    /// How far its feet are below the ground on the whole. It is negative while they are above it.
    pub(super) sunk_m: f64,
    /// How far the deepest of them is.
    pub(super) deepest_m: f64,
    /// The pitch and the roll that it would have to gain for all its feet to touch, where they can tell.
    pub(super) misfit: [Option<f64>; 2],
    /// The body under its deepest foot, if that is not the land or the flat ground.
    pub(super) support: Option<EntityId>,
    /// The velocity of that body under the vehicle, and how fast it is yawing, unless it is scenery.
    pub(super) platform: Option<(Vector, f64)>,
}

impl Footing {
    /// That of a vehicle which rests on its hull, with its feet in the air.
    pub(super) const STRANDED: Self = Self {
        normal: Vector::new(0.0, 1.0, 0.0),
        sunk_m: -REACH_M,
        deepest_m: -REACH_M,
        misfit: [None; 2],
        support: None,
        platform: None,
    };
}

/// Where a ray has met the ground.
pub(super) struct Surface<'a> {
    pub(super) height: f64,
    normal: Vector,
    body: Option<(EntityId, &'a Obstacle)>,
}

/// All that a vehicle could stand on in one step.
pub(super) struct Ground<'a> {
    is_flat: bool,
    land: Option<&'a Land>,
    pieces: SmallVec<[(EntityId, &'a Obstacle, Bounds, ConvexPiece<'a>); 2]>,
}

impl<'a> Ground<'a> {
    /// `space` is the box round the vehicle.
    pub(super) fn near(vehicle: &Vehicle, space: &Bounds, world: &World, index: &'a SpatialIndex) -> Self {
        let beside = if vehicle.handling.moves == Propulsion::Wheels { 0.0 } else { LOOKOUT_M };
        let reach = Vector::new(beside, REACH_M, beside);
        let near = Bounds { min: space.min - reach, max: space.max + reach };
        let mut ground = Self { is_flat: world.ground, land: index.land(), pieces: SmallVec::new() };
        index.visit(&near, FLOORS, |other, obstacle| {
            if vehicle.meets(other, obstacle) && vehicle.can_stand_on(obstacle) {
                let add =
                    |piece: ConvexPiece<'a>| ground.pieces.push((other, obstacle, piece.bounds(), piece));
                obstacle.solid.pieces(&obstacle.pose, &near, add);
            }
        });
        ground
    }

    /// The first surface on the way down from `origin`, within `max_m`. The land counts even if it is above `origin`.
    pub(super) fn below(&self, origin: Vector, max_m: f64) -> Option<Surface<'a>> {
        let lowest = origin.y - max_m;
        let mut best = match self.land {
            Some(land) => Some(land.height(origin.x, origin.z))
                .filter(|&height| height >= lowest)
                .map(|height| Surface { height, normal: land.normal(origin.x, origin.z), body: None }),
            None => (self.is_flat && lowest <= 0.0).then(|| Surface {
                height: 0.0,
                normal: Vector::y(),
                body: None,
            }),
        };
        let ray = RaySegment { origin, direction: -Vector::y(), max_m };
        let path = Bounds { min: origin - Vector::y() * max_m, max: origin };
        for (other, obstacle, _, piece) in self.pieces.iter().filter(|(.., bounds, _)| bounds.overlaps(&path))
        {
            // A ray that begins inside something has no normal: that is a wall, and the hull's business.
            let Some((metres, normal)) = ray.cast_at_piece(piece).filter(|(_, normal)| normal.y > 0.0) else {
                continue;
            };
            // Ties go by id, so that they fall the same way however an index was built.
            let height = origin.y - metres;
            if best
                .as_ref()
                .is_none_or(|best| (height, Some(*other)) > (best.height, best.body.map(|it| it.0)))
            {
                best = Some(Surface { height, normal, body: Some((*other, obstacle)) });
            }
        }
        best
    }

    /// `None` if no foot is near ground that it could stand on.
    pub(super) fn footing(&self, vehicle: &Vehicle, pose: &Pose) -> Option<Footing> {
        let turn = pose.rotation.to_rotation_matrix();
        if turn[(1, 1)] < UPRIGHT_Y {
            return None;
        }
        let count = vehicle.feet.len() as f64;
        let middle = vehicle.feet.iter().sum::<Vector>() / count;
        let (mut found, mut normals, mut total_m) = (0.0, Vector::zeros(), 0.0);
        let (mut moments, mut spreads) = (Vector::zeros(), Vector::zeros());
        let mut deepest: Option<(f64, Surface)> = None;
        for foot in &vehicle.feet {
            let at = pose.position + turn * foot;
            let surface = self.below(at + Vector::y() * vehicle.ray_start_m, vehicle.ray_start_m + REACH_M);
            let Some(surface) = surface.filter(|it| it.normal.y >= DRIVABLE_NORMAL_Y) else { continue };
            let sunk_m = (surface.height - at.y).min(vehicle.ray_start_m) * surface.normal.y;
            let arm = foot - middle;
            (found, normals, total_m) = (found + 1.0, normals + surface.normal, total_m + sunk_m);
            (moments, spreads) = (moments + arm * sunk_m, spreads + arm.component_mul(&arm));
            if deepest.as_ref().is_none_or(|(metres, _)| sunk_m > *metres) {
                deepest = Some((sunk_m, surface));
            }
        }
        let (deepest_m, Surface { body, .. }) = deepest?;
        // With a wheel over a drop, it lies as the ground under the others does.
        let is_whole = found == count;
        let slope = |axis: usize| {
            (is_whole && spreads[axis] > MIN_SPREAD_M2 * count).then(|| moments[axis] / spreads[axis])
        };
        let platform = body.filter(|(_, body)| body.category != Category::Fixed).map(|(_, body)| {
            (body.velocity + body.spin.cross(&(pose.position - body.pose.position)), body.spin.y)
        });
        Some(Footing {
            normal: normals.normalize(),
            sunk_m: if is_whole { total_m / count } else { deepest_m },
            deepest_m,
            misfit: [slope(2).map(|rise| -rise), slope(0)],
            support: body.map(|(id, _)| id),
            platform,
        })
    }
}
