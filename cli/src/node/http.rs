//! `/healthz`, `/readyz`, `/metrics` and the way to the API, on a thread of their own so that a standby or a busy node answers.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use dee_protocol::operator::{Report, Status};
use dee_protocol::role::Peer;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio::sync::{mpsc, oneshot};

use super::metrics;
use crate::operator::{Access, Operator};

/// How long a request waits for the core's loop. One that is busy for longer is not ready.
const PATIENCE: Duration = Duration::from_secs(2);
pub(super) const MAX_WAITING_PROBES: usize = 64;

/// A request for the node's report.
pub(super) type Probe = oneshot::Sender<Report>;

/// What requests are answered from, once the node is serving.
pub(super) struct Subject {
    pub(super) me: Peer,
    pub(super) probes: mpsc::Sender<Probe>,
    /// For a manager: its way to the reports of nodes that serve no HTTP.
    pub(super) cluster: Option<Access>,
    /// For a manager: the API and the console.
    pub(super) api: Option<Router>,
}

pub(super) type Shared = Arc<OnceLock<Subject>>;

pub(super) fn serve(listener: std::net::TcpListener, subject: Shared) -> io::Result<()> {
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape))
        .fallback(api)
        .with_state(subject);
    dee_web::serve(listener, routes)
}

async fn api(State(subject): State<Shared>, request: Request) -> Response {
    match subject.get().map(|subject| subject.api.clone()) {
        Some(Some(api)) => TowerToHyperService::new(api).call(request).await.into_response(),
        Some(None) => (StatusCode::NOT_FOUND, "the manager serves the API and the console\n").into_response(),
        None => (StatusCode::SERVICE_UNAVAILABLE, "starting or standing by\n").into_response(),
    }
}

impl Subject {
    async fn report(&self) -> Option<Report> {
        let (probe, report) = oneshot::channel();
        self.probes.try_send(probe).ok()?;
        tokio::time::timeout(PATIENCE, report).await.ok()?.ok()
    }

    async fn status(&self) -> Option<Status> {
        let access = self.cluster.clone()?;
        tokio::task::spawn_blocking(move || Operator::connect(&access)?.status()).await.ok()?.ok()
    }
}

async fn readiness(State(subject): State<Shared>) -> impl IntoResponse {
    let Some(subject) = subject.get() else {
        return (StatusCode::SERVICE_UNAVAILABLE, "starting or standing by\n");
    };
    match subject.report().await {
        Some(report) if report.ready => (StatusCode::OK, "ready\n"),
        Some(_) => (StatusCode::SERVICE_UNAVAILABLE, "waiting for other nodes\n"),
        None => (StatusCode::SERVICE_UNAVAILABLE, "busy\n"),
    }
}

async fn scrape(State(subject): State<Shared>) -> impl IntoResponse {
    let mut reports = Vec::new();
    if let Some(subject) = subject.get() {
        reports.extend(subject.report().await.map(|report| (subject.me.clone(), report)));
        let others = subject.status().await.into_iter().flat_map(|status| status.nodes);
        reports.extend(
            others.filter(|node| node.peer.http.is_none()).filter_map(|node| Some((node.peer, node.report?))),
        );
    }
    let text = metrics::render(reports).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text)
}
