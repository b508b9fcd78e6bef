//! The HTTP API, and the console that is built on it.
//!
//! It holds nothing of the world. Staff's requests become operators' commands, and a player's go through a real
//! client, so they meet the same checks as the 3D client's.

mod api;
mod console;
mod description;
mod guard;
mod hypermedia;
mod idempotency;
mod problem;
mod server;
mod visits;
mod world;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::{any, get};
use axum::{Json, Router, middleware};
use tokio::sync::Semaphore;

pub use self::server::serve;
pub use self::world::{Cluster, Timing};

/// The largest request body.
const MAX_BODY_BYTES: usize = 2 << 20;

/// What every request shares.
struct App {
    world: world::World,
    description: description::Description,
    throttle: guard::Throttle,
    replies: idempotency::Replies,
    visits: visits::Visits,
    streams: Arc<Semaphore>,
}

type Shared = axum::extract::State<Arc<App>>;

/// The routes under `/api` and `/console`.
pub fn routes(cluster: impl Cluster) -> Router {
    let (operations, outline) = api::operations().split_for_parts();
    let app = Arc::new(App {
        world: world::World::new(cluster),
        description: description::Description::of(outline),
        throttle: guard::Throttle::default(),
        replies: idempotency::Replies::default(),
        visits: visits::Visits::default(),
        streams: Arc::new(Semaphore::new(api::MAX_STREAMS)),
    });
    operations
        .route("/api/openapi.json", get(async |app: Shared| Json(app.description.document.clone())))
        .route("/api/", any(problem::nothing_here))
        .route("/api/{*rest}", any(problem::nothing_here))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), idempotency::once))
        .layer(middleware::from_fn_with_state(app.clone(), guard::admit))
        .layer(middleware::map_response(problem::explain))
        .with_state(app)
        .merge(console::routes())
}
