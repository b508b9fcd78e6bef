//! The state of the cluster and of its nodes.

use std::net::SocketAddr;

use bytes::Bytes;
use dee_model::ids::{ContentVersion, EntityId};
use dee_model::node::Peer;
use serde::{Deserialize, Serialize};

use crate::debugging::MindView;
use crate::entities::BodyView;

/// A cluster at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClusterStatus {
    pub ready: bool,
    pub play: Option<SocketAddr>,
    pub http: Option<SocketAddr>,
    pub content_version: Option<ContentVersion>,
    /// Every node but the operators, by role and then name.
    pub nodes: Vec<NodeStatus>,
    /// The latest nodes that this manager has lost, newest first.
    pub lost: Vec<LostNode>,
}

/// A node whose link to the manager has ended, because it died, froze, was stopped or was cut off.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LostNode {
    pub peer: Peer,
    /// Whether it had been drained.
    pub drained: bool,
    pub seconds_ago: f64,
}

/// One node at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeStatus {
    pub peer: Peer,
    pub zones: Vec<String>,
    /// The work that each of those takes, counted as in the cluster protocol's `ZoneLoad`.
    pub zone_work: Vec<f32>,
    /// Whether it has been drained, and is given no zones.
    pub draining: bool,
    /// What it says of itself; nothing if it did not answer in time.
    pub report: Option<NodeReport>,
}

/// What a node says of itself when surveyed. What does not apply to its role is zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NodeReport {
    pub ready: bool,
    /// Clients that a gateway has admitted.
    pub players: u64,
    /// Clients that wait for a gateway to have room.
    pub queued: u64,
    /// The share of the last second that its core was busy. The shell fills this in.
    pub load: f32,
    /// The players' connections. The shell fills this in.
    pub clients: Vec<ClientLink>,
    /// Creatures that a brain node drives.
    pub creatures: u64,
    /// The mind asked about, if a brain node has it.
    pub mind: Option<MindView>,
    /// Movable bodies that a dynamic node owns.
    pub bodies: u64,
    /// How many of `bodies` are awake.
    pub awake: u64,
    /// Ticks that a dynamic node has stepped since it started.
    pub steps: u64,
    /// Whether a dynamic node has lately been unable to step every tick, or a gateway is shedding detail.
    pub overloaded: bool,
    /// Those of the bodies asked about that a dynamic node owns.
    pub found: Vec<BodyView>,
    /// How the rules' live content differs from the folder as they last saw it, a sentence each.
    pub differs_from_folder: Vec<String>,
    /// Handlers that have ended in an error since the rules started.
    pub script_errors: u64,
    /// Bodies that a dynamic node has been handed since it started.
    pub handoffs: u64,
    /// The shell's own measurements, encoded. Cores leave it empty.
    pub meters: Bytes,
}

/// One player's connection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientLink {
    pub avatar: EntityId,
    /// The shortest round trip seen on it.
    pub round_trip_ms: f32,
    /// UDP payload sent to the player since it opened.
    pub sent_bytes: u64,
    pub received_bytes: u64,
}
