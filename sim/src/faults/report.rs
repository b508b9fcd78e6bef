//! What a run reports, and how a check fails it.

use serde::Serialize;

use crate::SimError;

/// What happened in one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SeedReport {
    pub seed: u64,
    /// The first invariant that was broken, if any was.
    pub failure: Option<String>,
    /// Every fault, with the second at which it began.
    pub faults: Vec<String>,
    /// Processes killed.
    pub kills: u64,
    /// Times that a watched body was seen to change node.
    pub handoffs: u64,
    /// Those of them in which the body was riding.
    pub riding_handoffs: u64,
    /// Edits of the land that clients were told had happened.
    pub digs: u64,
    /// Payments that clients were told had happened.
    pub confirmed: u64,
    /// Packets sent in all. Two runs that differ anywhere are very unlikely to agree on it.
    pub packets: u64,
}

/// Fails the run unless `holds`.
pub(super) fn ensure(holds: bool, message: impl FnOnce() -> String) -> Result<(), SimError> {
    if holds { Ok(()) } else { Err(SimError::InvariantBroken(message())) }
}
