//! The bodies over a tile, and what each is to a walker.

use dee_geometry::Category;
use dee_model::body::Medium;
use dee_model::catalog::{Shape, World};
use dee_model::space::{Bounds, Pose, Vector};

use super::size::WalkerSize;
use crate::senses::SensedBody;

/// The widest that a body is and still counts as a post, if it is at least twice as tall.
const MAX_POST_M: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// It may be a wall, a floor or both.
    Structure,
    /// A post, or something scattered such as a tree. If it is small, it is only in the way and is never stood on.
    Prop,
    /// It may yet open or be pushed aside, so that it makes the ground costly to cross and is not a wall.
    Movable,
    /// A sensor that is full of water.
    Pool,
}

/// A body over a tile.
pub(super) struct BakeBody<'a> {
    pub(super) shape: &'a Shape,
    pub(super) pose: Pose,
    pub(super) bounds: Bounds,
    pub(super) role: Role,
}

impl<'a> BakeBody<'a> {
    /// A body as it matters to a walker of this size, if it does. What is still moving will soon be elsewhere, and
    /// a rider collides with nothing.
    pub(super) fn of(seen: &SensedBody<'a>, size: WalkerSize, world: &World) -> Option<Self> {
        let dynamic = seen.of.dynamic.as_ref().filter(|_| seen.mount.is_none())?;
        let (class, bounds) = (Category::of(&dynamic.kind), dynamic.shape.bounds(&seen.pose));
        let (extent, step_m) = (bounds.max - bounds.min, size.step_m());
        let is_post = extent.x.max(extent.z) <= MAX_POST_M.min(extent.y / 2.0);
        let is_scattered = || world.scatters.iter().any(|scatter| scatter.entity_type == seen.of.name);
        let role = match class {
            Category::Fixed if is_post || is_scattered() => Role::Prop,
            Category::Fixed => Role::Structure,
            // A lift or a drawbridge is a floor, and a door is not.
            Category::Driven if seen.resting && extent.y > step_m.max(extent.x.min(extent.z) / 2.0) => {
                Role::Movable
            }
            Category::Driven if seen.resting => Role::Structure,
            Category::Mobile | Category::Vehicle if seen.resting && extent.y > step_m => Role::Movable,
            Category::Sensor if dynamic.with(seen.overrides).effect.medium == Some(Medium::Water) => {
                Role::Pool
            }
            _ => return None,
        };
        let meets = role == Role::Pool || size.layers().meets(dynamic.layers);
        meets.then_some(Self { shape: &dynamic.shape, pose: seen.pose, bounds, role })
    }

    pub(super) fn is_solid(&self) -> bool {
        matches!(self.role, Role::Structure | Role::Prop)
    }

    /// A box round it, in the frame of the pose. The box turns with it if it is upright.
    pub(super) fn oriented_bounds(&self) -> (Bounds, Pose) {
        match (self.pose.rotation * Vector::y()).y > 0.99 {
            true => (self.shape.bounds(&Pose::default()), self.pose),
            false => (self.bounds, Pose::default()),
        }
    }

    /// Whether that box, grown by `margin_m`, is over or under a point.
    pub(super) fn covers(&self, x: f64, z: f64, margin_m: f64) -> bool {
        let (bounds, pose) = self.oriented_bounds();
        let Bounds { min, max } = bounds.grown(margin_m);
        let local = pose.rotation.inverse() * Vector::new(x - pose.position.x, 0.0, z - pose.position.z);
        (min.x..=max.x).contains(&local.x) && (min.z..=max.z).contains(&local.z)
    }
}
