//! The scene without a window: a real replica is sent messages, and a renderer's copy of the draw list is inspected.

mod effects;
mod entities;
mod files;
mod land;
mod landscape;
mod models;
mod renderer;
mod riding;
mod rig;
mod scatter;
mod sky;
mod sounds;
mod surroundings;
