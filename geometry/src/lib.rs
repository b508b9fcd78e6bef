//! Shapes, the land, ray casts and the movement function that zones and clients share.
//!
//! Positions are in 64 bits. Whatever is computed in 32 is first taken relative to the query, so results
//! 1,000 km out are as they are at the origin.

mod convex;
mod distance;
mod gap;
mod grid;
mod index;
mod mesh_collider;
pub mod model;
mod movement;
mod parry_shape;
pub mod precision;
mod queries;
mod sight;
mod solid;
mod surroundings;
mod sweep;
pub mod terrain;
mod triangle;
pub mod vehicle;

pub use gap::Gap;
pub use grid::Grid;
pub use index::{Category, IndexHint, Obstacle, SpatialIndex};
pub use movement::{Character, MAX_SLOPE_DEGREES, STEP_HEIGHT_M, WalkResult, push, ride, step, walk};
pub use parry_shape::{collider_shape, dynamic_collider_shape};
pub use queries::{cast_ray, cast_ray_with_normal, nearest_point};
pub use sight::SightLine;
pub use solid::Solid;
pub use surroundings::{Surroundings, surroundings};
pub use sweep::{SweepHit, sweep, sweep_among, sweep_land};
