//! The Lua side of brains: loading them, and the `me` and entity handles that they use.

mod arguments;
mod controls;
mod handle;
mod library;
mod loaded;
mod me;
mod memory;
mod tables;

pub use self::library::BrainError;
pub(crate) use self::library::BrainInstance;
pub(crate) use self::loaded::LoadedBrains;
