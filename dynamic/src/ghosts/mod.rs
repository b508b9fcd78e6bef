//! Ghosts are copies of the bodies near a border, which let both sides solve the same contacts.

pub(crate) mod incoming;
pub(crate) mod outgoing;
mod roster;

pub(crate) use roster::GhostRoster;
