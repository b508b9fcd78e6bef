//! Runs a [`dee_replica::Replica`] on a real machine: its socket, its threads, and the files that a user keeps
//! between sessions.

mod assets;
mod browser_sign_in;
mod cache;
mod connection;
mod driver;
mod endpoint;
mod error;
mod folders;
mod gateways;
mod guest_tokens;
mod known_servers;
mod shared;
mod stopwatch;
mod title;

pub use assets::{AssetError, AssetState, Assets};
pub use browser_sign_in::{BrowserSignIn, Ticket};
pub use cache::DiskCache;
pub use connection::Connection;
pub use driver::{ConnectionStats, Driver, JoinOptions};
pub use endpoint::{ClientEndpoint, Transport};
pub use error::JoinError;
pub use folders::{cache_folder, config_folder};
pub use gateways::{Gateways, Server};
pub use guest_tokens::{GuestTokens, PASS_VARIABLE, temporary_guest};
pub use known_servers::{DEFAULT_PORT, KnownServers};
pub use stopwatch::Stopwatch;
pub use title::TitleVisit;
