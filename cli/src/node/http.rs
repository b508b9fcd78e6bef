//! HTTP, served on the manager's own thread so that `/healthz` stops answering if the manager is stuck.

use std::io;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;

pub(super) fn serve(listener: std::net::TcpListener) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .fallback(async || (StatusCode::NOT_FOUND, "this release of DEE serves only /healthz\n"));
    tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).into_future());
    Ok(())
}
