//! The gateway: the world manager's client-facing half.
//!
//! It keeps one mirror of the zones that its players are near, and from it tells each client what is near and
//! permitted. Zones and rules send to a gateway once, however many of its clients listen.
//!
//! Start at `gateway.rs`, which routes every message and orders each round. What is kept for each client is in
//! `client/`, and a verb's whole way through the gateway is in `client/verbs.rs`. Edits of the land are kept once, in
//! `mirror/land.rs`, and sent to each client by `client/land.rs`. `admission/` decides who is let in, and
//! `regions.rs` who moves to another gateway.

mod admission;
mod applicant;
mod asset_cache;
mod asset_server;
mod broadcast;
mod client;
mod clients;
mod creature_view;
mod error;
mod gateway;
mod languages;
mod links;
mod mirror;
mod output;
mod overlay;
mod pending;
mod regions;
mod round;
mod slot;
mod templates;
mod zones;

pub use creature_view::{CreatureView, VisibleBody};
pub use gateway::Gateway;
pub use output::{ClientOutput, CreatureEvent};
