//! The HTTP API, the console that is built on it, and the serving of the browser client.
//!
//! It holds nothing of the world. Staff's requests become admin requests, and a player's go through a real client, so
//! they meet the same checks as the 3D client's.
//!
//! A request passes `server`, `guard` and `idempotency`, in that order, and then reaches its handler in `api`.

mod accept_language;
mod admin_client;
mod api;
mod auth;
mod browser;
mod connections;
mod console;
mod download;
mod guard;
mod hosts;
mod hypermedia;
mod idempotency;
mod keyed_scope;
mod limits;
mod media_type;
mod player_clients;
mod problem;
mod proxies;
mod router;
mod server;
mod spec;
mod state;
mod sync;

pub use self::admin_client::{COMMAND_TIMEOUT, Cluster, Timing};
pub use self::browser::{
    AllowedOrigins, BrowserConfig, Bundle, InvalidOrigin, Origin, PublicAddress, WebTransportPort,
};
pub use self::hosts::Hosts;
pub use self::proxies::TrustedProxies;
pub use self::router::{player_routes, routes};
pub use self::server::{ListenerConfig, serve};
