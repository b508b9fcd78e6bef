//! The console's files, which are compiled in.

use axum::Router;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use include_dir::{Dir, include_dir};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/console/dist");
const PAGE: &str = "index.html";

/// Only its own scripts run, it reaches only its own server, and no other page may frame it. The code editor
/// writes its styles into the page.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(crate) fn routes() -> Router {
    Router::new()
        .route("/", get(async || Redirect::to("/console")))
        .route("/console", get(async || file(PAGE)))
        .route("/console/", get(async || file(PAGE)))
        .route("/console/{name}", get(async |Path(name): Path<String>| file(&name)))
}

fn file(name: &str) -> Response {
    let Some(file) = FILES.get_file(name) else {
        return (StatusCode::NOT_FOUND, "the console has no such file\n").into_response();
    };
    let headers = [
        (header::CONTENT_TYPE, crate::media_type::of(name)),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, file.contents()).into_response()
}
