//! The physics: zones, bodies, ghosts and handoff. `docs/physics.md` says how and why.
//!
//! A node is a set of tiles. Each tile is one rapier world and treats every other tile alike, whichever node
//! it is on: they exchange ghosts of the bodies near their border, and hand bodies over.

mod body;
mod clock;
mod context;
mod form;
mod node;
mod physics;
mod pilot;
mod placement;
mod publish;
mod rolling;
mod stroke;
mod tile;
mod tiling;
mod trail;
mod trust;
mod vetting;

pub use dee_model::limits::FLOOR_OF_THE_WORLD_M;
pub use node::{Dynamic, Settings};
