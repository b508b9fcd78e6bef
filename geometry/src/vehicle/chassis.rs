//! What the step function needs to know of a vehicle, worked out once from its declaration.

use dee_model::catalog::{BodyKind, Dynamic, Layers};
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::vehicle::{Handling, MAX_WHEELS, Propulsion};

use crate::index::{Category, Obstacle};
use crate::solid::Solid;

/// How far apart the probes of a hull are, unless it is so large that it would have too many.
const PROBE_SPACING_M: f64 = 2.0;
const MAX_PROBES_ALONG: f64 = 7.0;
/// How far toward the hull's corners its feet are, if it has no wheels. At the corners they would climb walls.
const FOOT_SPREAD: f64 = 0.85;
/// How far above a foot the ray that looks for the ground begins, at least.
const MIN_RAY_START_M: f64 = 0.25;
/// How much larger than a vehicle a loose body must be to carry it.
const CARRIER_REACH_RATIO: f64 = 1.25;

#[derive(Clone, Debug)]
pub struct Vehicle {
    pub(super) entity: EntityId,
    pub(super) solid: Solid,
    pub(super) layers: Layers,
    pub(super) handling: Handling,
    /// A multiple of the world's gravity.
    pub(super) gravity: f64,
    /// The box round its shape, in its own frame.
    pub(super) hull: Bounds,
    /// The box round its shape and its feet, in its own frame.
    pub(super) outline: Bounds,
    /// The points that it stands on, in its own frame: the bottoms of its wheels, or else points of its keel.
    pub(super) feet: Vec<Vector>,
    /// The points that are kept above the land, in its own frame: a grid over its underside, and its wheels.
    pub(super) probes: Vec<Vector>,
    /// How far above its feet it looks for the ground.
    pub(super) ray_start_m: f64,
}

impl Vehicle {
    /// `None` unless `dynamic` is a vehicle's. `solid` is made from its shape.
    pub fn new(entity: EntityId, solid: Solid, dynamic: &Dynamic) -> Option<Self> {
        let BodyKind::Vehicle(handling) = dynamic.kind else { return None };
        let hull = solid.upright_bounds(Vector::zeros());
        let size = hull.max - hull.min;
        let underside =
            |across: f64, along: f64| hull.min + Vector::new(size.x * across, 0.0, size.z * along);
        let gaps = |metres: f64| (metres / PROBE_SPACING_M).ceil().clamp(1.0, MAX_PROBES_ALONG - 1.0) as u32;
        let shares = |metres: f64| (0..=gaps(metres)).map(move |at| f64::from(at) / f64::from(gaps(metres)));
        let (mut feet, mut probes, mut ray_start_m) = (Vec::new(), Vec::new(), MIN_RAY_START_M);
        for across in shares(size.x) {
            probes.extend(shares(size.z).map(|along| underside(across, along)));
        }
        for wheel in dynamic.wheels.iter().take(MAX_WHEELS) {
            let foot = wheel.at - Vector::y() * wheel.radius;
            feet.push(foot);
            // A sprung wheel may sink as far as its hub.
            probes.push(if handling.moves == Propulsion::Wheels { wheel.at } else { foot });
            ray_start_m = ray_start_m.max(wheel.radius).max(hull.min.y - foot.y);
        }
        if feet.is_empty() {
            let (near, far) = (0.5 - FOOT_SPREAD / 2.0, 0.5 + FOOT_SPREAD / 2.0);
            feet.extend([
                underside(near, near),
                underside(far, near),
                underside(near, far),
                underside(far, far),
            ]);
        }
        let outline = feet.iter().fold(hull, |outline, &foot| outline.union(Bounds::point(foot)));
        let (layers, gravity) = (dynamic.layers, dynamic.gravity);
        Some(Self { entity, solid, layers, handling, gravity, hull, outline, feet, probes, ray_start_m })
    }

    pub fn mass_kg(&self) -> f64 {
        self.handling.mass
    }

    /// How far its wheels or its keel are below its position, when it is level.
    pub fn depth_m(&self) -> f64 {
        -self.outline.min.y
    }

    /// A box round it and its wheels at `pose`.
    pub fn bounds(&self, pose: &Pose) -> Bounds {
        let (centre, half) =
            ((self.outline.min + self.outline.max) / 2.0, (self.outline.max - self.outline.min) / 2.0);
        let turn = pose.rotation.to_rotation_matrix();
        Bounds::around(pose.position + turn * centre, turn.matrix().abs() * half)
    }

    pub(super) fn meets(&self, other: EntityId, obstacle: &Obstacle) -> bool {
        other != self.entity && self.layers.meets(obstacle.layers)
    }

    /// Whether it can drive on this, as on a raft or a ferry, rather than knock it aside.
    pub(super) fn can_stand_on(&self, obstacle: &Obstacle) -> bool {
        matches!(obstacle.category, Category::Fixed | Category::Driven)
            || obstacle.solid.reach_m() > self.solid.reach_m() * CARRIER_REACH_RATIO
    }
}
