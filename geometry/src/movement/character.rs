//! What the movement function knows of a character, in each of its modes.

use std::sync::Arc;

use dee_model::body::{Locomotion, MAX_MODES, Mode, Modes};
use dee_model::catalog::{BodyKind, Dynamic, Layers, Setting};
use dee_model::ids::EntityId;
use dee_model::space::Vector;

use crate::solid::Solid;

/// The highest ledge that a character walks up, unless it has a `step` of its own.
pub const STEP_HEIGHT_M: f64 = 0.35;
/// The steepest slope that a character stands on, unless it has a `slope` of its own.
pub const MAX_SLOPE_DEGREES: f64 = 50.0;

/// What the movement function needs to know of a character.
#[derive(Clone, Debug)]
pub struct Character {
    pub(super) entity: EntityId,
    pub(super) layers: Layers,
    solid: Solid,
    abilities: Abilities,
    /// Absent if it has no modes.
    modes: Option<Arc<ModeTable>>,
}

#[derive(Debug)]
struct ModeTable {
    declared: Arc<[Mode]>,
    /// For each mode that has a shape.
    solids: Vec<Option<Solid>>,
}

/// A character's keys, with those of its modes laid over them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Abilities {
    pub(super) speed: f64,
    pub(super) jump: f64,
    /// A multiple of the world's.
    pub(super) gravity: f64,
    pub(super) locomotion: Locomotion,
    pub(super) slope: SlopeLimit,
}

/// The steepest slope that a character stands on, in the forms that each step needs.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlopeLimit {
    /// Its cosine, less a hair so that a ramp of exactly that angle counts.
    normal_y: f64,
    /// The most that the character rises for each metre that it walks: the tangent, rounded up.
    pub(super) gradient: f64,
}

impl SlopeLimit {
    fn new(degrees: f64) -> Self {
        // Most characters have the default, and a zone makes many of them.
        if degrees == MAX_SLOPE_DEGREES {
            return Self { normal_y: 0.6425, gradient: 1.2 };
        }
        // A wall is never a floor.
        let (sin, cos) = libm::sincos(degrees.clamp(0.0, 88.0).to_radians());
        Self { normal_y: cos - 3e-4, gradient: sin / cos * 1.01 + 0.025 }
    }

    pub(super) fn admits(self, normal: Vector) -> bool {
        normal.y >= self.normal_y
    }

    /// A share of a fall that is still made when sliding down any slope that is too steep.
    pub(super) fn least_slip(self) -> f64 {
        (1.0 - self.normal_y * self.normal_y) / 2.0
    }
}

impl Abilities {
    fn set(&mut self, setting: &Setting) {
        let locomotion = &mut self.locomotion;
        match *setting {
            Setting::Speed(value) => self.speed = value,
            Setting::Jump(value) => self.jump = value,
            Setting::Gravity(value) => self.gravity = value,
            Setting::Step(value) => locomotion.step = value,
            Setting::Slope(value) => (locomotion.slope, self.slope) = (value, SlopeLimit::new(value)),
            Setting::AirJumps(value) => locomotion.air_jumps = value,
            Setting::Swim(value) => locomotion.swim = value,
            Setting::Climb(value) => locomotion.climb = value,
            Setting::Fly(value) => locomotion.fly = value,
            Setting::Face(value) => locomotion.face = value,
            _ => {}
        }
    }
}

impl Character {
    /// `None` unless `dynamic` is a character's. `solid` is made from its shape.
    pub fn new(entity: EntityId, solid: Solid, dynamic: &Dynamic) -> Option<Self> {
        let BodyKind::Character { speed, jump, .. } = dynamic.kind else { return None };
        let (gravity, locomotion) = (dynamic.gravity, dynamic.locomotion);
        let abilities =
            Abilities { speed, jump, gravity, locomotion, slope: SlopeLimit::new(locomotion.slope) };
        let modes = (!dynamic.modes.is_empty()).then(|| {
            let solids = dynamic.modes.iter().map(|mode| mode.shape.as_ref().map(Solid::new)).collect();
            Arc::new(ModeTable { declared: dynamic.modes.clone(), solids })
        });
        Some(Self { entity, layers: dynamic.layers, solid, abilities, modes })
    }

    /// How far its feet are below its position, when it is in no mode.
    pub fn depth_m(&self) -> f64 {
        -self.solid.upright_bounds(Vector::zeros()).min.y
    }

    /// Its shape in these modes.
    #[inline]
    pub fn solid_in(&self, modes: Modes) -> &Solid {
        let Some(table) = self.modes.as_ref().filter(|_| !modes.is_empty()) else { return &self.solid };
        let mut solids = table.solids.iter().enumerate().rev().filter(|(index, _)| modes.has(*index));
        solids.find_map(|(_, solid)| solid.as_ref()).unwrap_or(&self.solid)
    }

    /// The fastest that it walks, swims, climbs or flies in any mode that it is allowed, in metres a second.
    pub fn top_speed(&self) -> f64 {
        let fastest = |it: Abilities| it.speed.max(it.locomotion.swim).max(it.locomotion.climb);
        let alone = (0..MAX_MODES).map(|index| self.allowed_among(Modes::default().with(index, true)));
        alone.map(|modes| fastest(self.abilities_in(modes))).fold(fastest(self.abilities), f64::max)
    }

    #[inline]
    pub(super) fn abilities_in(&self, modes: Modes) -> Abilities {
        let mut abilities = self.abilities;
        if !modes.is_empty() {
            modes.among(self.declared()).flat_map(|mode| &mode.settings).for_each(|it| abilities.set(it));
        }
        abilities
    }

    pub(super) fn allowed_among(&self, modes: Modes) -> Modes {
        self.select(modes, |mode| mode.allowed)
    }

    /// Those that have a shape of their own.
    pub(super) fn shaped_among(&self, modes: Modes) -> Modes {
        self.select(modes, |mode| mode.shape.is_some())
    }

    fn select(&self, modes: Modes, keep: fn(&Mode) -> bool) -> Modes {
        let declared = self.declared().iter().enumerate();
        declared
            .fold(Modes::default(), |kept, (index, mode)| kept.with(index, modes.has(index) && keep(mode)))
    }

    fn declared(&self) -> &[Mode] {
        self.modes.as_ref().map_or(&[], |table| &table.declared)
    }
}
