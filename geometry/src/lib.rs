//! Shapes, ray casts and the movement function that zones and clients share.
//!
//! Positions are in 64 bits. Whatever is computed in 32 is first taken relative to the query, so results
//! 1,000 km out are as they are at the origin.

mod collider;
mod gap;
mod grid;
mod index;
pub mod model;
pub mod narrow;
mod piece;
mod probe;
mod solid;
mod surroundings;
mod triangle;
mod walk;

pub use gap::Gap;
pub use grid::Grid;
pub use index::{Class, Hint, Index, Obstacle};
pub use probe::{cast_ray, cast_ray_with_normal, nearest_point};
pub use solid::Solid;
pub use surroundings::{Strike, sweep, sweep_among};
pub use walk::{Character, MAX_SLOPE_DEGREES, STEP_HEIGHT_M, Stride, push, ride, step, walk};
