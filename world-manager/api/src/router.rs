//! Puts the handlers, the guard and their state together, for each of the two ports.

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::{any, get};
use axum::{Router, middleware};

use crate::admin_client::{AdminClient, Cluster};
use crate::auth::Authenticator;
use crate::browser::{self, BrowserConfig};
use crate::guard::{self, Audience, Guard};
use crate::limits::RequestRates;
use crate::spec::ApiSpec;
use crate::state::ApiState;
use crate::{api, console, problem};

/// The routes of the private port: all of `/api`, and `/console`.
pub fn routes(cluster: impl Cluster) -> Router {
    api_routes(AdminClient::new(cluster), Audience::Everyone).merge(console::routes())
}

/// The routes of the players' port: the browser client, and what a player may use of `/api`.
pub fn player_routes(cluster: impl Cluster, browsers: BrowserConfig) -> Router {
    let admin = AdminClient::new(cluster);
    api_routes(admin.clone(), Audience::Players).merge(browser::routes(browsers, admin))
}

fn api_routes(admin: AdminClient, audience: Audience) -> Router {
    let (operations, outline) = api::operations().split_for_parts();
    let spec = Arc::new(ApiSpec::new(outline, audience.highest_role()));
    let rates = Arc::new(RequestRates::default());
    let auth = Authenticator::new(admin.clone(), rates.clone(), audience.highest_role());
    let guard = Arc::new(Guard::new(audience, spec.clone(), rates, auth.clone(), admin.clone()));
    operations
        .route("/api/openapi.json", get(move || std::future::ready(spec.response())))
        .route("/api/", any(problem::unknown_path))
        .route("/api/{*rest}", any(problem::unknown_path))
        .route_layer(middleware::from_fn_with_state(guard, guard::admit))
        .route_layer(DefaultBodyLimit::max(audience.max_body_bytes()))
        .route_layer(middleware::map_response(problem::normalize_response))
        .with_state(ApiState::new(admin, auth))
}
