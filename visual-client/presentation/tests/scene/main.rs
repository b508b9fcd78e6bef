//! The scene without a window: a real replica is sent messages, and a renderer's copy of the draw list is inspected.

mod effects;
mod entities;
mod files;
mod models;
mod renderer;
mod rig;
mod sounds;
mod surroundings;
