//! A client without graphics: its session, its view of the world and the prediction of its own avatar.
//!
//! [`Replica`] has no socket or clock, so the 3D client, bots and the simulator all run the same one.

mod actions;
mod assets;
mod cache;
mod clock;
mod connection;
mod downloads;
mod driver;
mod events;
mod fetching;
mod gateways;
mod guest_tokens;
mod known;
mod personal;
mod prediction;
mod reading;
mod replica;
mod session;
mod solids;
mod track;
mod view;

pub use assets::{AssetState, Assets};
pub use cache::Cache;
pub use clock::INTERPOLATION_DELAY;
pub use connection::{Connection, JoinError, LinkState, Stopwatch};
pub use downloads::Progress;
pub use driver::{Driver, LinkStats};
pub use events::{Chat, Event};
pub use fetching::Errand;
pub use gateways::{Gateways, Server};
pub use guest_tokens::{GuestTokens, PASS_VARIABLE, temporary_guest};
pub use known::{DEFAULT_PORT, KnownServers, user_folder};
pub use personal::Personal;
pub use prediction::Corrections;
pub use replica::{Detail, Replica};
pub use session::MAX_WAITING_VERBS;
pub use view::Entity;
