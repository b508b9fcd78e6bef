//! The production cores on a virtual clock and network. It runs `dee test`, and the engine's own tests.
//!
//! Every message is encoded and decoded on its way, as on a real link. The same seed gives the same run.

pub mod borders;
mod cluster;
mod disk;
pub mod faults;
mod harness;
mod interact;
mod links;
mod network;
mod operate;
mod play;
mod player;
mod process;

pub use cluster::{Cluster, Options, SimError};
pub use dee_brain::Target;
pub use harness::{TestOptions, TestOutcome, run_tests};
pub use network::Conditions;
pub use operate::reload_command;
