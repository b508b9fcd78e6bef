//! Makes a character's plain shape into a figure: eyes that show which way it faces, and limbs that walk.

use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use dee_protocol::catalog::Shape;
use dee_protocol::space::{Pose, Vector};

use crate::Stage;
use crate::frame::{narrow, widen};
use crate::meshes::{ball, merged, painted};

/// The parts added to one type of character, sized to its shape.
#[derive(Clone)]
pub(crate) struct Figure {
    eyes: Handle<Mesh>,
    hands: Handle<Mesh>,
    feet: Handle<Mesh>,
    ring: Handle<Mesh>,
}

/// How far through its stride a character is.
#[derive(Component, Default)]
pub(crate) struct Gait {
    position: Option<Vector>,
    phase: f32,
    swing: f32,
}

impl Gait {
    pub(crate) fn move_to(&mut self, position: Vector, seconds: f32) {
        const RADIANS_PER_M: f32 = 3.2;
        let walked = narrow(position - self.position.replace(position).unwrap_or(position)).xz().length();
        self.phase = (self.phase + walked * RADIANS_PER_M) % std::f32::consts::TAU;
        self.swing.smooth_nudge(&(walked / seconds.max(1e-3) / 2.0).min(1.0), 12.0, seconds);
    }
}

/// A pair of limbs, which swings by up to this many radians.
#[derive(Component)]
struct Limbs(f32);

impl Figure {
    pub(crate) fn new(shape: &Shape, assets: &mut Assets<Mesh>) -> Self {
        let bounds = shape.bounds(&Pose::default());
        let (min, max) = (narrow(bounds.min), narrow(bounds.max));
        let (size, centre) = (max - min, min.midpoint(max));
        let unit = size.min_element();
        let blob = |at: Vec3, radii: Vec3, shade: f32| {
            painted(ball(1.0, 10), |_| Color::srgb(shade, shade, shade))
                .scaled_by(radii * unit)
                .translated_by(at)
        };
        let eye = |side: f32| {
            let ahead = Vec3::new(centre.x + side * unit * 0.18, max.y - size.y * 0.22, min.z - 1.0);
            let depth = dee_geometry::cast_ray(shape, &Pose::default(), widen(ahead), Vector::z(), f64::MAX);
            let at = ahead + Vec3::Z * depth.unwrap_or(1.0) as f32;
            let pupil = at - Vec3::Z * unit * 0.055;
            [blob(at, Vec3::new(0.12, 0.14, 0.08), 1.0), blob(pupil, Vec3::new(0.06, 0.075, 0.04), 0.08)]
        };
        let hand = |side: f32| {
            let at = centre + Vec3::new(side * (size.x / 2.0 + unit * 0.1), -size.y * 0.05, 0.0);
            blob(at, Vec3::splat(0.14), 0.9)
        };
        let foot = |side: f32| {
            let at = Vec3::new(centre.x + side * size.x * 0.28, min.y + unit * 0.09, centre.z - unit * 0.1);
            blob(at, Vec3::new(0.17, 0.11, 0.29), 0.55)
        };
        let radius = size.xz().max_element() / 2.0;
        let ring = Annulus::new(radius * 1.45, radius * 1.6).mesh().build();
        let flat = Transform::from_xyz(centre.x, min.y + 0.05, centre.z).looking_to(-Vec3::Y, Vec3::Z);
        Self {
            eyes: assets.add(merged([-1.0, 1.0].into_iter().flat_map(eye))),
            hands: assets.add(merged([-1.0, 1.0].map(hand))),
            feet: assets.add(merged([-1.0, 1.0].map(foot))),
            ring: assets.add(painted(ring.transformed_by(flat), |_| Color::WHITE)),
        }
    }

    /// Adds the parts to a body. The player's own also gets a ring, to tell it from the crowd.
    pub(crate) fn dress(
        &self,
        body: &mut EntityCommands,
        skin: Handle<StandardMaterial>,
        unlit: Handle<StandardMaterial>,
        is_own: bool,
    ) {
        body.insert(Gait::default())
            .with_child((Mesh3d(self.eyes.clone()), MeshMaterial3d(unlit.clone()), NotShadowCaster))
            .with_child((Mesh3d(self.hands.clone()), MeshMaterial3d(skin.clone()), Limbs(0.5)))
            .with_child((Mesh3d(self.feet.clone()), MeshMaterial3d(skin), Limbs(-0.6), NotShadowCaster));
        if is_own {
            body.with_child((Mesh3d(self.ring.clone()), MeshMaterial3d(unlit), NotShadowCaster));
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, swing_limbs.in_set(Stage::Draw));
}

fn swing_limbs(gaits: Query<&Gait>, mut limbs: Query<(&Limbs, &ChildOf, &mut Transform)>) {
    for (Limbs(reach), body, mut transform) in &mut limbs {
        if let Ok(gait) = gaits.get(body.parent()) {
            transform.rotation = Quat::from_rotation_y(reach * gait.swing * gait.phase.sin());
        }
    }
}
