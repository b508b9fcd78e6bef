//! Gives rapier the land under a simulated body, and the water and wind round it.

use dee_geometry::{Category, SpatialIndex, surroundings};
use dee_model::catalog::World;

use crate::body::{Body, BodyState};
use crate::physics::{Forces, Physics};

/// The land has colliders this far round a body's path, since a blow can send it further in the same step.
const LAND_MARGIN_M: f64 = 2.0;

#[derive(Default)]
pub(crate) struct Environment {
    /// Whether the scene has ever had a sensor with an effect.
    has_effects: bool,
    /// Whether a body has come or gone since the land's spare colliders were dropped.
    changed: bool,
}

impl Environment {
    pub(crate) fn note_effect(&mut self) {
        self.has_effects = true;
    }

    pub(super) fn note_removal(&mut self) {
        self.changed = true;
    }

    /// False if [`Self::apply`] would do nothing for any body.
    #[inline]
    pub(crate) fn matters(&self, index: &SpatialIndex) -> bool {
        self.has_effects || index.land().is_some()
    }

    /// Call this whenever a simulated body has a new state.
    #[inline]
    pub(crate) fn apply(
        &mut self,
        body: &mut Body,
        world: &World,
        index: &SpatialIndex,
        physics: &mut Physics,
    ) {
        let Some(handle) = body.handle.filter(|_| body.simulated && self.matters(index)) else { return };
        let path = body.path(2.0);
        if let Some(land) = index.land() {
            let before = physics.land_colliders();
            physics.cover_land(land, &path.grown(LAND_MARGIN_M));
            self.changed |= physics.land_colliders() != before;
        }
        let around = surroundings(&body.bounds, index);
        let forces = Forces::on(&body.def, &BodyState::of(&body.record), &around, world.gravity);
        let forced = forces != Forces::default();
        if std::mem::replace(&mut body.forced, forced) || forced {
            physics.set_forces(handle, &forces);
        }
    }

    /// Drops the land's colliders that no rigid body is near. A sleeping body keeps its own, or it would wake.
    pub(crate) fn prune(&mut self, index: &SpatialIndex, physics: &mut Physics) {
        if std::mem::take(&mut self.changed) {
            physics.retain_land(|column| {
                let mut needed = false;
                index.visit(&column.grown(LAND_MARGIN_M), &[Category::Mobile], |_, _| needed = true);
                needed
            });
        }
    }
}
