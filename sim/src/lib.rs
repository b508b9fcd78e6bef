//! The production cores on a virtual clock and network. It runs `dee test`, and the engine's own tests.
//!
//! Every message is encoded and decoded on its way, as on a real link. The same seed gives the same run.

pub mod borders;
mod cluster;
pub mod crowd;
mod disk;
mod error;
mod event_loop;
pub mod faults;
mod harness;
mod links;
mod meter;
mod network;
mod options;
mod player;
mod players;
mod process;
mod screens;
mod servers;
mod walk;

pub use cluster::{Cluster, reload_command};
pub use dee_brain::Target;
pub use error::SimError;
pub use harness::{TestOptions, TestOutcome, run_tests};
pub use network::Conditions;
pub use options::Options;
