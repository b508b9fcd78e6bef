//! The physics: zones, bodies, ghosts and handoff. `docs/physics.md` says how and why.
//!
//! A node is a set of tiles. Each tile is one rapier world and treats every other tile alike, whichever node
//! it is on: they exchange ghosts of the bodies near their border, and hand bodies over.

mod body;
mod context;
mod motion;
mod node;
mod physics;
mod placement;
mod requests;
mod scene;
mod tile;
mod tiling;

pub use dee_model::limits::FLOOR_OF_THE_WORLD_M;
pub use node::{Dynamic, Settings};
