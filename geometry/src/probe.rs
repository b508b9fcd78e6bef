//! Rays and nearest points.

use dee_model::catalog::Shape;
use dee_model::space::{Pose, Vector};
use parry3d::query::{PointQuery, Ray};
use parry3d::shape::{Ball, Capsule, Cuboid, Cylinder};

use crate::narrow;
use crate::piece::{Form, Part, Piece};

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
        _ => part.convex().map_or(local, |form| project(&form, local)),
    };
    if projected == local { from } else { pose.position + pose.rotation * projected }
}

pub(crate) fn project(form: &Form, point: Vector) -> Vector {
    let within = |centre: Vector, offset: Vector, radius: f64| centre + offset.cap_magnitude(radius);
    let on_axis = |half: f64| Vector::new(0.0, point.y.clamp(-half, half), 0.0);
    match *form {
        Form::Box { half } => point.sup(&-half).inf(&half),
        Form::Round { half_length, radius } => {
            within(on_axis(half_length), point - on_axis(half_length), radius)
        }
        Form::Cylinder { half_height, radius } => {
            within(on_axis(half_height), Vector::new(point.x, 0.0, point.z), radius)
        }
        Form::Hull(hull) => {
            let projection = hull.shape.project_local_point(narrow::vector(point), true);
            if projection.is_inside { point } else { narrow::widen(projection.point) }
        }
        Form::Triangle(triangle) => {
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
        let line =
            Line { origin, direction: unit_direction, max_m: first.map_or(max_m, |(metres, _)| metres) };
        first = line.meet_part(&part, pose).or(first);
    });
    first
}

/// A ray of limited length.
pub(crate) struct Line {
    pub(crate) origin: Vector,
    pub(crate) direction: Vector,
    pub(crate) max_m: f64,
}

impl Line {
    /// How far along it a part is, and the normal there.
    pub(crate) fn meet_part(&self, part: &Part, pose: &Pose) -> Option<(f64, Vector)> {
        let Part::Surface(collider) = part else {
            return self.meet(&Piece { form: part.convex()?, pose: *pose });
        };
        let bounds = collider.surface.local_aabb();
        self.cast(&*collider.surface, pose, bounds.mins.abs().max(bounds.maxs.abs()).length().into())
    }

    /// The same for a piece.
    pub(crate) fn meet(&self, piece: &Piece) -> Option<(f64, Vector)> {
        let cast = |shape: &dyn parry3d::shape::Shape| self.cast(shape, &piece.pose, piece.form.reach_m());
        match piece.form {
            Form::Box { half } => cast(&Cuboid::new(narrow::vector(half))),
            Form::Round { half_length: 0.0, radius } => cast(&Ball::new(radius as f32)),
            Form::Round { half_length, radius } => cast(&Capsule::new_y(half_length as f32, radius as f32)),
            Form::Cylinder { half_height, radius } => cast(&Cylinder::new(half_height as f32, radius as f32)),
            Form::Hull(hull) => cast(&*hull.shape),
            Form::Triangle(it) => it.cast_ray(self.origin - piece.pose.position, self.direction, self.max_m),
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
        let ray = Ray::new(narrow::vector(origin + direction * skipped), narrow::vector(direction));
        let length = ((self.max_m - skipped) as f32).min(f32::MAX);
        let hit = shape.cast_local_ray_and_get_normal(&ray, length, true)?;
        let distance = skipped + f64::from(hit.time_of_impact);
        Some((
            distance,
            if distance > 0.0 { pose.rotation * narrow::widen(hit.normal) } else { Vector::zeros() },
        ))
    }
}
