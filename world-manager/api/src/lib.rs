//! The HTTP API, and the console that is built on it.
//!
//! It holds nothing of the world. Staff's requests become operators' commands, and a player's go through a real
//! client, so they meet the same checks as the 3D client's.

mod api;
mod connections;
mod console;
mod description;
mod guard;
mod hosts;
mod hypermedia;
mod idempotency;
mod limits;
mod problem;
mod proxies;
mod server;
mod visits;
mod world;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::DefaultBodyLimit;
use axum::routing::{any, get};
use axum::{Router, middleware};
use dee_admin_protocol::accounts::AccountRole;

pub use self::hosts::Hosts;
pub use self::proxies::TrustedProxies;
pub use self::server::{Site, serve};
pub use self::world::{COMMAND_TIMEOUT, Cluster, Timing};

const FRONT_PAGE: &str =
    "This is a DEE world. Join it with `dee play`, or start at /api to play over HTTP.\n";

/// Whom a port is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Audience {
    Everyone,
    Players,
}

impl Audience {
    fn highest_role(self) -> AccountRole {
        match self {
            Self::Everyone => AccountRole::Operator,
            Self::Players => AccountRole::Player,
        }
    }

    /// Designers send files. Nothing that a player sends is larger than a verb.
    fn max_body_bytes(self) -> usize {
        match self {
            Self::Everyone => 2 << 20,
            Self::Players => 64 << 10,
        }
    }
}

/// What every request shares.
struct App {
    audience: Audience,
    world: world::World,
    description: description::Description,
    rates: limits::RequestRates,
    turns: limits::Turns,
    streams: limits::Streams,
    visits: visits::Visits,
}

type Shared = axum::extract::State<Arc<App>>;

/// The routes of the private port: all of `/api`, and `/console`.
pub fn routes(cluster: impl Cluster) -> Router {
    api_routes(cluster, Audience::Everyone).merge(console::routes())
}

/// The routes of the players' port: `/`, and what a player may use of `/api`.
pub fn player_routes(cluster: impl Cluster) -> Router {
    api_routes(cluster, Audience::Players).route("/", get(async || FRONT_PAGE))
}

fn api_routes(cluster: impl Cluster, audience: Audience) -> Router {
    let (operations, outline) = api::operations().split_for_parts();
    let app = Arc::new(App {
        audience,
        world: world::World::new(cluster),
        description: description::Description::of(outline, audience.highest_role()),
        rates: limits::RequestRates::default(),
        turns: limits::Turns::default(),
        streams: limits::Streams::default(),
        visits: visits::Visits::new(),
    });
    operations
        .route("/api/openapi.json", get(async |app: Shared| app.description.reply()))
        .route("/api/", any(problem::nothing_here))
        .route("/api/{*rest}", any(problem::nothing_here))
        .route_layer(middleware::from_fn_with_state(app.clone(), guard::admit))
        .route_layer(DefaultBodyLimit::max(audience.max_body_bytes()))
        .route_layer(middleware::map_response(problem::explain))
        .with_state(app)
}

/// Nothing here leaves its data half changed when it panics.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
