//! Paths round obstacles, on a navmesh that is made a tile at a time, where and when someone walks.
//!
//! Nothing tells the navmesh that the world has changed. A tile in use is checked a few times a second, and is
//! kept under a fingerprint of its land and the bodies on it. So creatures, bots and the instances of a template all share
//! tiles, and a door that opens and shuts is baked twice in all.
//!
//! A tile with anything to stand on but the land is baked by Recast (`bake.rs`), and any other far more cheaply
//! (`open_country.rs`). A `PathFollower` gives an order to a `Walk`, which plans it (`order.rs`, `search.rs`) and
//! follows the route on foot, at the wheel (`driving.rs`) or in the air (`altitude.rs`).

mod altitude;
mod bake;
mod body;
mod driving;
mod follower;
mod footprint;
mod goal;
mod ground;
mod mover;
mod navigator;
mod open_country;
mod order;
mod query;
mod search;
mod size;
mod tile;
mod walk;

pub(crate) use self::driving::turn_between;
pub(crate) use self::follower::PathFollower;
pub(crate) use self::mover::Mover;
pub(crate) use self::navigator::Navigator;
pub use self::order::Target;
pub(crate) use self::order::{Destination, MoveOrder};
