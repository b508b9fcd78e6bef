//! What a browser needs in order to play: the page, its title screen, signing in, where to connect, and the WebSocket.

mod bundle;
mod origins;
mod sign_in;
mod title;
mod webtransport;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{ConnectInfo, Path, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use dee_client_protocol::CLIENT_PROTOCOL_VERSION;
use dee_transport::WebSocketAcceptor;
use serde_json::json;
use tungstenite::handshake::server::create_response_with_body;

pub use self::bundle::Bundle;
use self::bundle::PAGE;
pub use self::origins::{AllowedOrigins, InvalidOrigin, Origin};
pub use self::webtransport::{PublicAddress, WebTransportPort};
use crate::admin_client::AdminClient;
use crate::hosts::authority_of;
use crate::problem::{Problem, Result};
use crate::server::take_socket;

/// What a gateway offers to browsers.
pub struct BrowserConfig {
    pub bundle: Bundle,
    pub origins: AllowedOrigins,
    pub websocket: WebSocketAcceptor,
    pub webtransport: WebTransportPort,
}

pub(crate) fn routes(config: BrowserConfig, admin: AdminClient) -> Router {
    Router::new()
        .route("/", get(page))
        .route("/assets/{name}", get(asset))
        .route("/client.json", get(client_config))
        .route("/connect", get(connect))
        .with_state(Arc::new(config))
        .merge(title::routes(admin.clone()))
        .merge(sign_in::routes(admin))
}

type Config = State<Arc<BrowserConfig>>;

async fn page(State(config): Config, headers: HeaderMap) -> Result<Response> {
    let mut response = config.bundle.respond(PAGE, &headers)?;
    let policy = HeaderValue::try_from(policy(&config, &headers)).map_err(Problem::unavailable)?;
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy);
    Ok(response)
}

/// Only the page's own scripts run, and they reach only this gateway.
fn policy(config: &BrowserConfig, headers: &HeaderMap) -> String {
    let webtransport = authority_of(headers).and_then(|page| {
        let PublicAddress { host, port } = config.webtransport.address_for(page.host())?;
        // A policy has no way to name an IPv6 address.
        let host = Some(host.unwrap_or_else(|| page.host().to_owned())).filter(|host| !host.starts_with('['));
        Some(format!(" https://{}:{port}", host.as_deref().unwrap_or("*")))
    });
    let embedders = String::from_iter(config.origins.iter().map(|origin| format!(" {origin}")));
    format!(
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'self'; \
         img-src 'self' blob:; font-src 'self' blob:; connect-src 'self'{}; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'self'{embedders}",
        webtransport.unwrap_or_default()
    )
}

async fn asset(State(config): Config, Path(name): Path<String>, headers: HeaderMap) -> Result<Response> {
    // The page is served only with its policy.
    if name == PAGE {
        return Err(Problem::not_found("the page is at /"));
    }
    config.bundle.respond(&name, &headers)
}

async fn client_config(State(config): Config, headers: HeaderMap) -> Result<Response> {
    config.origins.check(&headers)?;
    let address = authority_of(&headers).and_then(|page| config.webtransport.address_for(page.host()));
    let webtransport = address.map(|PublicAddress { host, port }| {
        json!({ "host": host, "port": port, "certificateHashes": config.webtransport.certificate_hashes() })
    });
    let body = json!({
        "build": config.bundle.stamp(),
        "protocol": CLIENT_PROTOCOL_VERSION,
        "webtransport": webtransport,
    });
    let mut response = ([(header::CACHE_CONTROL, "no-store")], Json(body)).into_response();
    if let Some(origin) = headers.get(header::ORIGIN) {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
    }
    Ok(response)
}

async fn connect(
    State(config): Config,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Result<Response> {
    config.origins.check(request.headers())?;
    let response = create_response_with_body(&request, Body::empty).map_err(|error| {
        let why = format!("this is a WebSocket, and a proxy must pass its upgrade on: {error}");
        Problem::new(StatusCode::BAD_REQUEST, why)
    })?;
    let upgrade = hyper::upgrade::on(request);
    tokio::spawn(async move {
        if let Some(socket) = upgrade.await.ok().and_then(|upgraded| take_socket(upgraded, peer)) {
            config.websocket.accept(socket);
        }
    });
    Ok(response)
}
