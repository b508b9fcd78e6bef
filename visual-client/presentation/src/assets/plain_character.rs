//! Gives a character that has no model eyes that show which way it faces, and limbs that walk.

use dee_model::catalog::Shape;
use dee_model::space::{Pose, Vector};
use glam::Vec3;

use super::mesh::Mesh;
use super::shape_mesh::ball;
use crate::color::Color;
use crate::transform::{Transform, narrow, widen};

/// The eyes, and each pair of limbs with the radians that it swings by.
pub(super) fn features(shape: &Shape) -> (Mesh, [(Mesh, f32); 2]) {
    let bounds = shape.bounds(&Pose::default());
    let (min, max) = (narrow(bounds.min), narrow(bounds.max));
    let (size, centre) = (max - min, min.midpoint(max));
    let unit = size.min_element();
    let ellipsoid = |at: Vec3, radii: Vec3, shade: f32| {
        let color = Color::rgb(shade, shade, shade).to_linear();
        ball(1.0, 10).painted(|_| color).transformed(Transform::from_translation(at).with_scale(radii * unit))
    };
    let eye = |side: f32| {
        let ahead = Vec3::new(centre.x + side * unit * 0.18, max.y - size.y * 0.22, min.z - 1.0);
        let depth = dee_geometry::cast_ray(shape, &Pose::default(), widen(ahead), Vector::z(), f64::MAX);
        let at = ahead + Vec3::Z * depth.unwrap_or(1.0) as f32;
        let pupil = at - Vec3::Z * unit * 0.055;
        [
            ellipsoid(at, Vec3::new(0.12, 0.14, 0.08), 1.0),
            ellipsoid(pupil, Vec3::new(0.06, 0.075, 0.04), 0.08),
        ]
    };
    let hand = |side: f32| {
        let at = centre + Vec3::new(side * (size.x / 2.0 + unit * 0.1), -size.y * 0.05, 0.0);
        ellipsoid(at, Vec3::splat(0.14), 0.9)
    };
    let foot = |side: f32| {
        let at = Vec3::new(centre.x + side * size.x * 0.28, min.y + unit * 0.09, centre.z - unit * 0.1);
        ellipsoid(at, Vec3::new(0.17, 0.11, 0.29), 0.55)
    };
    let limbs = [(Mesh::merged([-1.0, 1.0].map(hand)), 0.5), (Mesh::merged([-1.0, 1.0].map(foot)), -0.6)];
    (Mesh::merged([-1.0, 1.0].into_iter().flat_map(eye)), limbs)
}
