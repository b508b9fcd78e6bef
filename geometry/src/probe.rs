//! Rays and nearest points.

use dee_protocol::catalog::Shape;
use dee_protocol::space::{Pose, Vector};
use parry3d::query::Ray;
use parry3d::shape::{Ball, Capsule, Cuboid, Cylinder};

use crate::narrow::{self, for_each_convex};
use crate::solid::{Form, Piece};

/// The point of a shape that is nearest to `from`; `from` itself if that is inside.
pub fn nearest_point(shape: &Shape, pose: &Pose, from: Vector) -> Vector {
    let mut nearest: Option<Vector> = None;
    for_each_convex(shape, pose, &mut |part, pose| {
        let local = pose.rotation.inverse() * (from - pose.position);
        let projected = project(&Form::of(part), local);
        let point = if projected == local { from } else { pose.position + pose.rotation * projected };
        if nearest.is_none_or(|best| (point - from).norm_squared() < (best - from).norm_squared()) {
            nearest = Some(point);
        }
    });
    nearest.unwrap_or(pose.position)
}

fn project(form: &Form, point: Vector) -> Vector {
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
    }
}

/// How far along a ray a shape is, if it is within `max_m`; zero if the ray starts inside it.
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
    for_each_convex(shape, pose, &mut |part, pose| {
        let limit = first.map_or(max_m, |(distance, _)| distance);
        first = ray_to_piece(&Piece { form: Form::of(part), pose: *pose }, origin, unit_direction, limit)
            .or(first);
    });
    first
}

pub(crate) fn ray_to_piece(
    piece: &Piece,
    origin: Vector,
    direction: Vector,
    max_m: f64,
) -> Option<(f64, Vector)> {
    let inward = piece.pose.rotation.inverse();
    let (origin, direction) = (inward * (origin - piece.pose.position), inward * direction);
    // The empty start of a long ray is skipped in 64 bits.
    let skipped = (origin.norm() - piece.form.reach_m() - 1.0).max(0.0);
    if skipped > max_m {
        return None;
    }
    let ray = Ray::new(narrow::vector(origin + direction * skipped), narrow::vector(direction));
    let cast = |shape: &dyn parry3d::shape::Shape| {
        shape.cast_local_ray_and_get_normal(&ray, (max_m - skipped) as f32, true)
    };
    let hit = match piece.form {
        Form::Box { half } => cast(&Cuboid::new(narrow::vector(half))),
        Form::Round { half_length: 0.0, radius } => cast(&Ball::new(radius as f32)),
        Form::Round { half_length, radius } => cast(&Capsule::new_y(half_length as f32, radius as f32)),
        Form::Cylinder { half_height, radius } => cast(&Cylinder::new(half_height as f32, radius as f32)),
    }?;
    let distance = skipped + f64::from(hit.time_of_impact);
    let normal =
        if distance > 0.0 { piece.pose.rotation * narrow::widen(hit.normal) } else { Vector::zeros() };
    Some((distance, normal))
}
