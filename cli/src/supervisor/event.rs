//! What the supervisor's threads report to its loop.

use anyhow::Result;
use dee_admin_protocol::cluster::ClusterStatus;
use dee_model::node::Peer;
use dee_operator::Operator;

pub(super) enum SupervisorEvent {
    StopRequested,
    /// The child at this index has described itself, so it is serving.
    Announced(usize, Box<Peer>),
    Ended(usize),
    Ready(Box<(ClusterStatus, Operator)>),
    Saved(Result<()>),
}
