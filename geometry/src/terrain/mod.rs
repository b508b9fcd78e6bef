//! A world's land: its heights, the edits on top of them, and what is scattered over it.
//!
//! The land has an integer height at each whole metre of x and z. Each square metre is two triangles, which meet
//! along the diagonal from (x + 1, z) to (x, z + 1), as those of parry's `HeightField` do.

mod base;
mod cache;
mod contact;
mod facet;
mod land;
mod noise;
mod ray;
mod relief;
mod scatter;
mod sculpt;

pub use land::Land;
pub use ray::MAX_RAY_M;
pub use scatter::{Spot, scatter_cell, scattered};
pub use sculpt::{Brush, Stroke};
