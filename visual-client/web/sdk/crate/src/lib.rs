//! The SDK's WebAssembly: the core, and the replica's view as plain data. The TypeScript in `../src` wraps it.
//!
//! An entity's id crosses as a JavaScript number, and values have the form that the HTTP API gives them.

mod actions;
mod entity;
mod events;
mod interface;
mod value;
mod world;
