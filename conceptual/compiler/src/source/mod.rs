//! A game's files in memory, and which kinds of file a game has.

pub(crate) mod bundled;
pub(crate) mod files;
pub(crate) mod kinds;
