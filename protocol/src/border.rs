//! What neighbouring dynamic nodes say to each other.

use serde::{Deserialize, Serialize};

use crate::ids::{ContentVersion, Term};
use crate::record::BodyRecord;

/// A message from one dynamic node to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Border {
    /// The receiver now owns these bodies, and saves them at once.
    Handoff {
        /// The sender's term. The handoff waits until the receiver has reached it.
        term: Term,
        /// The sender's content version, which it waits for too.
        version: ContentVersion,
        /// The bodies, under their new epochs.
        records: Vec<BodyRecord>,
    },
}
