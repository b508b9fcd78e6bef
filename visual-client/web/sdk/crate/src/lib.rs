//! The SDK's WebAssembly: the core, and the replica's view as plain data. The TypeScript in `../src` wraps it.
//!
//! An entity's id crosses as a JavaScript number, and values have the form that the HTTP API gives them.

pub mod actions;
pub mod entity;
pub mod events;
pub mod interface;
pub mod screens;
pub mod situation;
mod value;
pub mod world;
