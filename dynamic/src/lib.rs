//! The physics: zones, bodies, ghosts and handoff. `docs/physics.md` says how and why.
//!
//! A node (`node`) is a set of tiles. Each tile is one rapier world and treats every other tile alike, whichever
//! node it is on: they exchange ghosts of the bodies near their border, and hand bodies over.
//!
//! Start with `tile`, which lists a tile's parts and the order in which they run. The parts act on a `scene`,
//! which holds the bodies. The rules' requests to bodies are applied in `requests`.

mod arrival;
mod body;
mod context;
mod custody;
mod events;
mod ghosts;
mod handoff;
mod hold;
mod joints;
mod land;
mod motion;
mod neighbours;
mod node;
mod physics;
mod placement;
mod query;
mod refusal;
mod reload;
mod relocation;
mod requests;
mod review;
mod rider_custody;
mod scene;
mod scenery;
mod threads;
mod tile;
mod tiling;
mod weapons;
mod workload;
mod zone_changes;
mod zones;

pub use node::{Dynamic, Settings};
