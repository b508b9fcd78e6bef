//! The body that a brain's inputs move: its own, or the mount or vehicle that it steers.

use dee_model::body::{Facing, Medium, Modes};
use dee_model::catalog::{BodyKind, Dynamic};
use dee_model::input::{Control, MovementState};
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::vehicle::{Handling, Propulsion};

use super::size::WalkerSize;
use crate::senses::Senses;

/// How near to a point a character counts as on it.
pub(super) const ON_POINT_M: f64 = 0.08;
/// The room that a vehicle is given on each side, since it cannot follow a path exactly.
const VEHICLE_MARGIN_M: f64 = 0.7;
/// The shares of its height that are under water where a character is out of its depth, and when it floats.
const SWIMMER_SHARES: (f64, f64) = (0.55, 0.7);
/// The shares of their heights that are under water when a boat and a submarine float.
const DRAFT_SHARES: (f64, f64) = (0.35, 0.65);
/// The water that a path leaves under a keel, and the least that it lets wheels ford.
const SHALLOW_M: f64 = 0.2;
/// The steepest slope that a path for wheels takes.
const WHEELS_SLOPE_DEGREES: f64 = 35.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gait {
    Walks,
    /// A character that is free of gravity.
    Flies,
    Drives(Handling),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mover {
    pub(super) gait: Gait,
    pub(super) size: WalkerSize,
    /// Where its centre will be once the inputs that have been sent are applied.
    pub(super) position: Vector,
    pub(crate) yaw: f64,
    /// A vehicle's velocity. A character's leaves out its walking.
    pub(super) momentum: Vector,
    /// Its top speed as it now is, in metres a second.
    pub(super) speed: f64,
    pub(super) can_swim: bool,
    pub(super) is_swimming: bool,
    pub(crate) faces_aim: bool,
}

impl Mover {
    /// `None` until what it steers is in view. A passenger's is its own body, which goes nowhere.
    ///
    /// It is taken to be in the modes that are `held` already, so that a walk that starts with one is planned for it.
    pub(crate) fn of(senses: &dyn Senses, held: Modes) -> Option<Self> {
        let (body, movement) = (senses.steered_body()?, senses.movement());
        let own = body.of.dynamic.as_ref()?.with(body.overrides);
        let allowed = own.modes.iter().enumerate().filter(|(index, mode)| mode.allowed && held.has(*index));
        let modes = allowed.fold(movement.stance.modes, |modes, (index, _)| modes.with(index, true));
        let dynamic = modes.among(&own.modes).fold(own.clone(), |so_far, mode| so_far.with(&mode.settings));
        let (bounds, locomotion) = (own.shape_in(modes).bounds(&Pose::default()), dynamic.locomotion);
        let extent = bounds.max - bounds.min;
        let speed = match dynamic.kind {
            BodyKind::Character { speed, .. } => speed,
            BodyKind::Vehicle(handling) => return Some(Self::vehicle(&dynamic, handling, bounds, &movement)),
            _ => return None,
        };
        let is_swimming = movement.stance.medium == Some(Medium::Water);
        Some(Self {
            gait: if locomotion.fly { Gait::Flies } else { Gait::Walks },
            size: WalkerSize::new(extent.x.max(extent.z) / 2.0, extent.y, dynamic.layers)
                .climbing(locomotion.step, locomotion.slope)
                .wading(extent.y * SWIMMER_SHARES.0, extent.y * SWIMMER_SHARES.1),
            position: if senses.control() == Control::Carried {
                senses.position()
            } else {
                movement.position
            },
            yaw: movement.yaw,
            momentum: movement.momentum,
            speed: if is_swimming { locomotion.swim } else { speed },
            can_swim: locomotion.swim > 0.0,
            is_swimming,
            faces_aim: locomotion.face == Facing::Aim,
        })
    }

    fn vehicle(dynamic: &Dynamic, handling: Handling, bounds: Bounds, movement: &MovementState) -> Self {
        let extent = bounds.max - bounds.min;
        let radius_m = (extent.x / 2.0 + VEHICLE_MARGIN_M).max(extent.z / 2.0);
        let wheels = || dynamic.wheels.iter().filter(|_| handling.moves == Propulsion::Wheels);
        let depth_m = wheels().map(|wheel| wheel.radius - wheel.at.y).fold(-bounds.min.y, f64::max);
        let size = WalkerSize::new(radius_m, 2.0 * depth_m.max(extent.y / 2.0), dynamic.layers);
        let step_m = wheels().map(|wheel| wheel.radius / 2.0).reduce(f64::min).unwrap_or(0.0);
        // Wheels bog down once the water reaches the hull.
        let ford_m = (depth_m + bounds.min.y).max(SHALLOW_M);
        let afloat = |draft_m: f64| size.wading(draft_m + SHALLOW_M, draft_m).afloat();
        Self {
            gait: Gait::Drives(handling),
            size: match handling.moves {
                Propulsion::Boat => afloat(extent.y * DRAFT_SHARES.0),
                Propulsion::Submarine => afloat(extent.y * DRAFT_SHARES.1),
                Propulsion::Wheels | Propulsion::Air => {
                    size.climbing(step_m, WHEELS_SLOPE_DEGREES).wading(ford_m, ford_m)
                }
            },
            position: movement.position,
            yaw: movement.yaw,
            momentum: movement.momentum,
            speed: handling.speed,
            can_swim: false,
            is_swimming: false,
            faces_aim: false,
        }
    }

    pub(super) fn propulsion(&self) -> Option<Propulsion> {
        if let Gait::Drives(handling) = self.gait { Some(handling.moves) } else { None }
    }

    /// Whether it needs no ground and no water, and so no navmesh.
    pub(super) fn is_airborne(&self) -> bool {
        self.gait == Gait::Flies || self.propulsion() == Some(Propulsion::Air)
    }

    /// Whether it goes to its goal's height, and not only to the floor there.
    pub(super) fn chooses_height(&self) -> bool {
        self.is_airborne() || self.propulsion() == Some(Propulsion::Submarine)
    }

    /// How near to a point counts as on it.
    pub(super) fn tolerance_m(&self) -> f64 {
        if self.propulsion().is_some() { self.size.radius_m().max(1.0) } else { ON_POINT_M }
    }
}
