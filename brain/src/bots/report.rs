//! What a swarm measured.

use std::collections::BTreeMap;

use serde::Serialize;

use super::watching::Sightings;

/// A swarm's results. Rates and times are over the measuring window, and bytes are UDP payload.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SwarmReport {
    /// Bots that were in the world when the window closed.
    pub connected: usize,
    /// Bots that were then waiting in a full gateway's queue, and had been told their place.
    pub queued: usize,
    /// Times that a bot which was in the world lost its connection or was put out, over the whole run.
    pub disconnects: u64,
    /// Times that a bot moved to the gateway of its region, over the whole run.
    pub moves: u64,
    /// How long the window was open.
    pub seconds: f64,
    /// From the server.
    pub down_bytes_per_player_second: f64,
    /// To the server.
    pub up_bytes_per_player_second: f64,
    /// Verbs that were answered.
    pub verbs: u64,
    /// How many of those were refused.
    pub verb_refusals: u64,
    /// The median wait for a reply, if any verb was used.
    pub verb_ms_p50: Option<f64>,
    /// Its 99th percentile. A verb that is unanswered at the end counts as having taken until then.
    pub verb_ms_p99: Option<f64>,
    /// How often a bot was found with its centre under the land. Each that predicts is checked once a second.
    pub underground: u64,
    /// The furthest that any bot went from where it was when the window opened, in one world.
    pub furthest_m: f64,
    /// How many states from the server the bots that predict compared with their own.
    #[serde(skip)]
    pub states_compared: u64,
    /// How far out the prediction was in each of those that needed correcting, in rising order.
    #[serde(skip)]
    pub corrections_m: Vec<f64>,
    /// What they did by their brain, if they had one.
    #[serde(flatten)]
    pub brain: Option<BrainReport>,
    #[serde(skip)]
    pub sightings: Sightings,
}

/// What bots did by a brain, over their whole run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct BrainReport {
    /// How often each verb was used and not refused.
    pub verbs_used: BTreeMap<String, u64>,
    /// The players' verbs that never were, each as `type.verb`.
    pub verbs_unreached: Vec<String>,
    /// How many thoughts ended in an error.
    pub script_errors: u64,
    /// The first few different errors, each with how often it came.
    pub errors: BTreeMap<String, u64>,
}

/// The least value that is no less than that share of `sorted`; nothing if it is empty.
pub fn percentile(sorted: &[f64], share: f64) -> Option<f64> {
    let rank = (sorted.len() as f64 * share).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied()
}
