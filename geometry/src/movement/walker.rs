//! A character as it is for one step: its present shape and keys, and the world around it.

use dee_model::body::Modes;
use dee_model::catalog::{Layers, World};
use dee_model::ids::EntityId;
use dee_model::input::MovementState;
use dee_model::space::{Bounds, Pose, Rotation, Vector};

use super::character::{Abilities, Character};
use crate::gap::Gap;
use crate::index::{Category, SpatialIndex};
use crate::solid::Solid;
use crate::sweep::Sweeper;

pub(super) const NEGLIGIBLE_M: f64 = 1e-6;
/// A smaller correction of height is not made, so that standing still changes nothing.
pub(super) const SETTLED_M: f64 = 5e-4;

pub(super) fn horizontal(vector: Vector) -> Vector {
    Vector::new(vector.x, 0.0, vector.z)
}

/// A character's shape never turns, so that turning cannot put it in a wall.
pub(super) fn upright(position: Vector) -> Pose {
    Pose { position, rotation: Rotation::identity() }
}

pub(super) struct Walker<'a> {
    entity: EntityId,
    layers: Layers,
    pub(super) solid: &'a Solid,
    pub(super) abilities: Abilities,
    pub(super) world: &'a World,
    pub(super) index: &'a SpatialIndex,
}

impl<'a> Walker<'a> {
    #[inline]
    pub(super) fn new(
        character: &'a Character,
        modes: Modes,
        world: &'a World,
        index: &'a SpatialIndex,
    ) -> Self {
        let (solid, abilities) = (character.solid_in(modes), character.abilities_in(modes));
        Self { entity: character.entity, layers: character.layers, solid, abilities, world, index }
    }

    /// How far its feet are below its position.
    pub(super) fn depth_m(&self) -> f64 {
        -self.solid.upright_bounds(Vector::zeros()).min.y
    }

    pub(super) fn gravity(&self) -> Vector {
        self.world.gravity * self.abilities.gravity
    }

    /// A sweeper for the land, and for the obstacles within `reach_m` other than `skip`.
    #[inline]
    pub(super) fn sweeper(&self, position: Vector, reach_m: f64, skip: Option<EntityId>) -> Sweeper<'a> {
        let mut sweeper = self.open_sweeper();
        self.add_obstacles(&mut sweeper, position, reach_m, skip);
        sweeper
    }

    /// The two halves of [`Self::sweeper`], which spare every step the copy of so large a value.
    #[inline]
    pub(super) fn open_sweeper(&self) -> Sweeper<'a> {
        Sweeper::new(self.solid, Rotation::identity(), self.world, self.index.land())
    }

    pub(super) fn add_obstacles(
        &self,
        sweeper: &mut Sweeper<'a>,
        position: Vector,
        reach_m: f64,
        skip: Option<EntityId>,
    ) {
        let Abilities { slope, locomotion, .. } = &self.abilities;
        let body = self.solid.upright_bounds(position);
        let reach = Vector::new(reach_m, reach_m * slope.gradient.max(1.0) + locomotion.step, reach_m);
        let near = Bounds { min: body.min - reach, max: body.max + reach };
        self.index.visit(&near, Category::BLOCKING, |other, obstacle| {
            if other != self.entity && Some(other) != skip && self.layers.meets(obstacle.layers) {
                sweeper.add(other, obstacle, &near);
            }
        });
    }

    /// The closed mesh that contains its centre, and the penetration.
    pub(super) fn mesh_penetration(&self, position: Vector) -> Option<(EntityId, Gap)> {
        let (pose, index) = (upright(position), self.index);
        index.within(&self.solid.bounds(&pose), Category::BLOCKING).into_iter().find_map(|other| {
            let obstacle =
                index.get(other).filter(|it| other != self.entity && self.layers.meets(it.layers))?;
            Some((other, self.solid.mesh_penetration(&pose, &obstacle.solid, &obstacle.pose)?))
        })
    }
}

/// Puts a character in the modes that are held and allowed. It keeps its shape if there is no room for the new one.
pub(super) fn change_modes(
    movement: &mut MovementState,
    held: Modes,
    character: &Character,
    world: &World,
    index: &SpatialIndex,
) {
    /// A new shape may be this much deeper in an obstacle than the old one was.
    const SQUEEZE_M: f64 = 0.005;
    let (present, mut wanted) = (movement.stance.modes, character.allowed_among(held));
    if !std::ptr::eq(character.solid_in(present), character.solid_in(wanted)) {
        let [old, new] = [present, wanted].map(|modes| Walker::new(character, modes, world, index));
        let position = movement.position + Vector::y() * (new.depth_m() - old.depth_m());
        let overlap_m = |walker: &Walker, position| {
            walker.sweeper(position, 0.0, None).overlap(position).map_or(0.0, |gap| -gap.distance)
        };
        if overlap_m(&new, position) <= overlap_m(&old, movement.position) + SQUEEZE_M {
            movement.position = position;
        } else {
            wanted = Modes(wanted.0 & !character.shaped_among(wanted).0 | character.shaped_among(present).0);
        }
    }
    movement.stance.modes = wanted;
}
