//! Runs a game's Lua files, which record declarations.

pub(crate) mod brains;
pub(crate) mod declare;
pub(crate) mod inputs;
pub(crate) mod modules;
