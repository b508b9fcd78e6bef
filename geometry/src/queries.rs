//! Rays and nearest points.

use dee_model::catalog::Shape;
use dee_model::space::{Pose, Vector};
use parry3d::query::{PointQuery, Ray};
use parry3d::shape::{Ball, Capsule, Cuboid, Cylinder};

use crate::convex::{Convex, ConvexPiece, Part};
use crate::precision;

/// The point of a shape that is nearest to `from`; `from` itself if that is inside.
pub fn nearest_point(shape: &Shape, pose: &Pose, from: Vector) -> Vector {
    let mut nearest: Option<Vector> = None;
    Part::each(shape, pose, &mut |part, pose| {
        let point = nearest_on(&part, pose, from);
        if nearest.is_none_or(|best| (point - from).norm_squared() < (best - from).norm_squared()) {
            nearest = Some(point);
        }
    });
    nearest.unwrap_or(pose.position)
}

fn nearest_on(part: &Part, pose: &Pose, from: Vector) -> Vector {
    let local = pose.rotation.inverse() * (from - pose.position);
    let projected = match part {
        Part::Surface(collider) if collider.encloses(local) => local,
        Part::Surface(collider) => collider.project(local),
        _ => part.convex().map_or(local, |shape| project(&shape, local)),
    };
    if projected == local { from } else { pose.position + pose.rotation * projected }
}

pub(crate) fn project(shape: &Convex, point: Vector) -> Vector {
    let within = |centre: Vector, offset: Vector, radius: f64| centre + offset.cap_magnitude(radius);
    let on_axis = |half: f64| Vector::new(0.0, point.y.clamp(-half, half), 0.0);
    match *shape {
        Convex::Box { half } => point.sup(&-half).inf(&half),
        Convex::Round { half_length, radius } => {
            within(on_axis(half_length), point - on_axis(half_length), radius)
        }
        Convex::Cylinder { half_height, radius } => {
            within(on_axis(half_height), Vector::new(point.x, 0.0, point.z), radius)
        }
        Convex::Hull(hull) => {
            let projection = hull.shape.project_local_point(precision::narrow(point), true);
            if projection.is_inside { point } else { precision::widen(projection.point) }
        }
        Convex::Triangle(triangle) => {
            triangle.gap_to_round([point; 2], 0.0, f64::INFINITY).map_or(point, |gap| gap.point)
        }
    }
}

/// How far along a ray a shape is, if it is within `max_m`; zero if the ray starts inside it. A mesh is
/// only a surface to a ray, and stops it from either side.
pub fn cast_ray(
    shape: &Shape,
    pose: &Pose,
    origin: Vector,
    unit_direction: Vector,
    max_m: f64,
) -> Option<f64> {
    cast_ray_with_normal(shape, pose, origin, unit_direction, max_m).map(|(distance, _)| distance)
}

/// As [`cast_ray`], with the surface's normal, which is zero if the ray starts inside.
pub fn cast_ray_with_normal(
    shape: &Shape,
    pose: &Pose,
    origin: Vector,
    unit_direction: Vector,
    max_m: f64,
) -> Option<(f64, Vector)> {
    let mut first: Option<(f64, Vector)> = None;
    Part::each(shape, pose, &mut |part, pose| {
        let ray = RaySegment {
            origin,
            direction: unit_direction,
            max_m: first.map_or(max_m, |(metres, _)| metres),
        };
        first = ray.cast_at_part(&part, pose).or(first);
    });
    first
}

/// A ray of limited length.
pub(crate) struct RaySegment {
    pub(crate) origin: Vector,
    pub(crate) direction: Vector,
    pub(crate) max_m: f64,
}

impl RaySegment {
    /// How far along it a part is, and the normal there.
    pub(crate) fn cast_at_part(&self, part: &Part, pose: &Pose) -> Option<(f64, Vector)> {
        let Part::Surface(collider) = part else {
            return self.cast_at_piece(&ConvexPiece { shape: part.convex()?, pose: *pose });
        };
        let bounds = collider.surface.local_aabb();
        self.cast(&*collider.surface, pose, bounds.mins.abs().max(bounds.maxs.abs()).length().into())
    }

    pub(crate) fn cast_at_piece(&self, piece: &ConvexPiece) -> Option<(f64, Vector)> {
        let cast = |shape: &dyn parry3d::shape::Shape| self.cast(shape, &piece.pose, piece.shape.reach_m());
        match piece.shape {
            Convex::Box { half } => cast(&Cuboid::new(precision::narrow(half))),
            Convex::Round { half_length: 0.0, radius } => cast(&Ball::new(radius as f32)),
            Convex::Round { half_length, radius } => cast(&Capsule::new_y(half_length as f32, radius as f32)),
            Convex::Cylinder { half_height, radius } => {
                cast(&Cylinder::new(half_height as f32, radius as f32))
            }
            Convex::Hull(hull) => cast(&*hull.shape),
            Convex::Triangle(it) => {
                it.cast_ray(self.origin - piece.pose.position, self.direction, self.max_m)
            }
        }
    }

    fn cast(&self, shape: &dyn parry3d::shape::Shape, pose: &Pose, reach_m: f64) -> Option<(f64, Vector)> {
        let inward = pose.rotation.inverse();
        let (origin, direction) = (inward * (self.origin - pose.position), inward * self.direction);
        // The empty start of a long ray is skipped in 64 bits.
        let skipped = (origin.norm() - reach_m - 1.0).max(0.0);
        if skipped > self.max_m {
            return None;
        }
        let ray = Ray::new(precision::narrow(origin + direction * skipped), precision::narrow(direction));
        let length = ((self.max_m - skipped) as f32).min(f32::MAX);
        let hit = shape.cast_local_ray_and_get_normal(&ray, length, true)?;
        let distance = skipped + f64::from(hit.time_of_impact);
        Some((
            distance,
            if distance > 0.0 { pose.rotation * precision::widen(hit.normal) } else { Vector::zeros() },
        ))
    }
}
