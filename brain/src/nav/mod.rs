//! Paths round obstacles, on a navmesh that is made a tile at a time, where and when someone walks.
//!
//! Nothing tells the navmesh that the world has changed. A tile in use is checked a few times a second, and is
//! kept under a fingerprint of the bodies on it. So creatures, bots and the instances of a template all share
//! tiles, and a door that opens and shuts is baked twice in all.

mod bake;
mod follower;
mod goal;
mod navigator;
mod query;
mod search;
mod size;
mod tile;

pub use self::follower::Target;
pub(crate) use self::follower::{MoveOrder, PathFollower};
pub(crate) use self::navigator::Navigator;
