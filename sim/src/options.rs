//! The size and speed of a simulated cluster.

use std::time::Duration;

use crate::network::Conditions;

#[derive(Clone, Debug)]
pub struct Options {
    /// How many dynamic nodes it starts with, named `dynamic-1` and so on.
    pub dynamic_nodes: usize,
    /// How many gateways it has, named `gateway-1` and so on.
    pub gateways: usize,
    /// How many brain nodes it has, named `brain-1` and so on.
    pub brains: usize,
    /// Whether zones are assigned like a checkerboard, so that every border is between two nodes, and not by load.
    pub checkerboard: bool,
    /// The time that a message takes from one dynamic node to another.
    pub border_delay: Duration,
    /// The most that any message between nodes takes, beyond that.
    pub jitter: Duration,
    /// The most that a commit takes.
    pub commit_delay: Duration,
    /// Whether the store folds its log after far fewer bytes than usual, so that a short run does so many times.
    pub folds_often: bool,
    /// How long the rules take over one Lua instruction. At zero, handlers take no time.
    pub instruction_time: Duration,
    /// The connection that each player starts with.
    pub conditions: Conditions,
    /// Seeds everything random.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        let (border_delay, jitter, commit_delay, instruction_time, conditions) = Default::default();
        Self {
            dynamic_nodes: 2,
            gateways: 1,
            brains: 1,
            checkerboard: true,
            border_delay,
            jitter,
            commit_delay,
            folds_often: true,
            instruction_time,
            conditions,
            seed: 0,
        }
    }
}
