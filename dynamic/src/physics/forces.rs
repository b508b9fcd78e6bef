//! What water and wind do to a rigid body.

use dee_geometry::{Solid, Surroundings};
use dee_model::body::WATER_DENSITY;
use dee_model::catalog::Shape;
use dee_model::space::{Pose, Vector};

use crate::body::{BodyDef, BodyState};

/// How quickly water slows a body that is afloat, as a share of its velocity each second.
const DRAG_PER_S: f64 = 2.0;
/// However light a body is, it floats this deep. Any higher, and it would bob faster than a tick can follow.
const MIN_DRAUGHT_M: f64 = 0.011;

/// Forces in newtons, along the world's axes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Forces {
    /// It acts at the centre of mass.
    pub(super) push: Vector,
    pub(super) buoyancy: Vector,
    /// In the body's frame.
    pub(super) centre_of_buoyancy: Vector,
    pub(super) drag_per_s: f64,
}

impl Forces {
    pub(crate) fn on(def: &BodyDef, state: &BodyState, around: &Surroundings, gravity: Vector) -> Self {
        let mass_kg = def.mass_kg().unwrap_or_default();
        let dry = Self { push: around.push * mass_kg, ..Self::default() };
        let Some(level) = around.water_level else { return dry };
        // A force that lags behind the body would feed its bobbing, so it is that of the next pose.
        let (share, centre_of_buoyancy) = immersion(&def.solid, &state.extrapolated(1).pose, level);
        let size = def.solid.upright_bounds(Vector::zeros());
        let most = ((size.max - size.min).min() / MIN_DRAUGHT_M).max(2.0);
        let displaced = (def.solid.volume_m3() * WATER_DENSITY / mass_kg).min(most) * share;
        Self {
            buoyancy: -gravity * (def.dynamic.gravity * mass_kg * displaced),
            centre_of_buoyancy,
            drag_per_s: DRAG_PER_S * displaced.max(share),
            ..dry
        }
    }
}

/// The share of a solid that is under a level, and the middle of that part in the solid's frame.
///
/// Anything but a ball is taken as the eight corners of its box, which is enough to keep a raft level.
fn immersion(solid: &Solid, pose: &Pose, level: f64) -> (f64, Vector) {
    if let Shape::Ball { radius } = *solid.shape() {
        let depth = ((level - pose.position.y + radius) / (2.0 * radius)).clamp(0.0, 1.0);
        return (depth * depth * (3.0 - 2.0 * depth), Vector::zeros());
    }
    let (bounds, up) = (solid.upright_bounds(Vector::zeros()), pose.rotation.inverse() * Vector::y());
    let (middle, quarter) = (bounds.min.lerp(&bounds.max, 0.5), (bounds.max - bounds.min) / 4.0);
    let half_height = quarter.dot(&up.abs()).max(1e-6);
    let (mut total, mut moment) = (0.0, Vector::zeros());
    for corner in 0..8 {
        let signs = Vector::from_fn(|axis, _| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 });
        let centre = middle + quarter.component_mul(&signs);
        let depth = level - pose.position.y - centre.dot(&up);
        let share = (0.5 + depth / (2.0 * half_height)).clamp(0.0, 1.0);
        (total, moment) = (total + share, moment + centre * share);
    }
    if total > 0.0 { (total / 8.0, moment / total) } else { (0.0, Vector::zeros()) }
}
