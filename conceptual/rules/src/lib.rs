//! The conceptual model: a game's Lua rules, run one transaction at a time over state that is held in Rust.
//!
//! [`Conceptual`] is the role's core. It touches no disk: it hands each [`Commit`](dee_store::Commit) to its shell, which gives
//! it to a [`Store`](dee_store::Store), and it holds back every message until it hears that the commit is durable.

mod accounts;
mod check;
mod commands;
mod console;
mod custody;
mod journal;
mod limits;
mod live;
mod log;
mod players;
mod profile;
mod receipts;
mod role;
mod runtime;
mod schedule;
mod start;
mod state;
mod testing;
mod transaction;

pub use accounts::{PasswordJob, PasswordOutcome};
pub use check::{check, survey, verify};
pub use live::{ArchiveJob, ArchiveOutcome, Conflict, Offer, merge};
pub use role::Conceptual;
pub use runtime::panel_value;
pub use start::{stored_folder, stored_time};
pub use testing::{TestCall, TestScript, TestStep};
