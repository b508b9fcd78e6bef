//! A node's HTTP ports: `/healthz`, `/readyz`, `/metrics` and the way to the API. Each has a thread of its own, so
//! that a standby or a busy node answers.

use std::net::TcpListener;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::cluster::NodeReport;
use dee_model::node::Peer;
use dee_operator::{Access, Operator};
use dee_transport::Identity;
use dee_web::{Hosts, ListenerConfig, TrustedProxies};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::Instant;

use super::prometheus;
use crate::args::ClusterArgs;

/// How long a probe waits for the core's loop, or for the rules. One that is busy for longer is not ready.
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
pub(super) const MAX_REPORT_REQUESTS: usize = 64;
/// The least time between two readings of the same thing. Requests that wait together share one reading.
const MIN_READ_INTERVAL: Duration = Duration::from_millis(100);
const NOT_SERVING: (StatusCode, &str) = (StatusCode::SERVICE_UNAVAILABLE, "starting or standing by\n");

pub(super) type ReportRequest = oneshot::Sender<NodeReport>;

/// What requests are answered from, once the node is serving.
pub(super) struct ServingNode {
    me: Peer,
    report_requests: mpsc::Sender<ReportRequest>,
    /// For a manager: its access to the rules, and to the reports of nodes that serve no HTTP.
    cluster: Option<Access>,
    /// For a manager: the API and the console.
    api: Option<Router>,
}

pub(super) type ServingSlot = Arc<OnceLock<ServingNode>>;

/// Serves `--http`.
pub(super) fn serve(listener: TcpListener, serving: ServingSlot, args: &ClusterArgs) -> Result<()> {
    let scraped = Arc::new(Coalescer::default());
    let scrape = async move |State(serving): State<ServingSlot>| {
        ([(header::CONTENT_TYPE, prometheus::CONTENT_TYPE)], scraped.take(scrape(&serving)).await)
    };
    let routes = probe_routes().route("/metrics", get(scrape)).fallback(api).with_state(serving);
    Ok(dee_web::serve(listener, routes, listener_config(args)?)?)
}

/// Serves `--web`, as HTTPS if there is a certificate.
pub(super) fn serve_players(
    listener: TcpListener,
    serving: ServingSlot,
    routes: Router,
    certificate: Option<&Identity>,
    args: &ClusterArgs,
) -> Result<()> {
    let mut tls = certificate.map(|identity| identity.server_tls(None)).transpose()?;
    tls.iter_mut().for_each(|tls| tls.alpn_protocols = vec![b"http/1.1".to_vec()]);
    let listener_config = ListenerConfig { tls: tls.map(Arc::new), ..listener_config(args)? };
    Ok(dee_web::serve(listener, routes.merge(probe_routes().with_state(serving)), listener_config)?)
}

fn listener_config(args: &ClusterArgs) -> Result<ListenerConfig> {
    let proxies = TrustedProxies(args.serving.trusted_proxy.clone());
    Ok(ListenerConfig { hosts: hosts(args)?, proxies, tls: None })
}

pub(super) fn hosts(ClusterArgs { serving, tls_cert, .. }: &ClusterArgs) -> Result<Hosts> {
    let certificate = tls_cert.as_ref().map(|file| {
        CertificateDer::from_pem_file(file)
            .with_context(|| format!("cannot read a certificate in PEM form from {}", file.display()))
    });
    Ok(Hosts { names: serving.allow_host.clone(), certificate: certificate.transpose()? })
}

fn probe_routes() -> Router<ServingSlot> {
    let probed = Arc::new(Coalescer::default());
    let ready = async move |State(serving): State<ServingSlot>| probed.take(readiness(&serving)).await;
    Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready))
}

/// Makes requests that wait together share one reading, so a flood of them costs the node no more than ten a second.
struct Coalescer<T>(Mutex<Option<(Instant, T)>>);

impl<T> Default for Coalescer<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Coalescer<T> {
    /// A reading that began after this was called.
    async fn take(&self, read: impl Future<Output = T>) -> T {
        let asked = Instant::now();
        let mut latest = self.0.lock().await;
        match latest.clone() {
            Some((began, reading)) if began >= asked => return reading,
            Some((began, _)) => tokio::time::sleep_until(began + MIN_READ_INTERVAL).await,
            None => {}
        }
        let began = Instant::now();
        let reading = read.await;
        *latest = Some((began, reading.clone()));
        reading
    }
}

async fn api(State(serving): State<ServingSlot>, request: Request) -> Response {
    match serving.get().map(|serving| serving.api.clone()) {
        Some(Some(api)) => TowerToHyperService::new(api).call(request).await.into_response(),
        Some(None) => (StatusCode::NOT_FOUND, "the manager serves the API and the console\n").into_response(),
        None => ([(header::RETRY_AFTER, "1")], NOT_SERVING).into_response(),
    }
}

impl ServingNode {
    pub(super) fn new(
        me: Peer,
        report_requests: mpsc::Sender<ReportRequest>,
        cluster: Option<Access>,
        api: Option<Router>,
    ) -> Self {
        Self { me, report_requests, cluster, api }
    }

    async fn report(&self) -> Option<NodeReport> {
        let (request, report) = oneshot::channel();
        self.report_requests.try_send(request).ok()?;
        tokio::time::timeout(PROBE_TIMEOUT, report).await.ok()?.ok()
    }

    async fn ask_cluster<T: Send + 'static>(&self, ask: fn(&mut Operator) -> Result<T>) -> Option<T> {
        let access = self.cluster.clone()?;
        tokio::task::spawn_blocking(move || ask(&mut Operator::connect(&access)?)).await.ok()?.ok()
    }

    /// An answer waits behind the commit in hand, so this also notices a store that has hung.
    async fn has_stalled_rules(&self) -> bool {
        let ask = |operator: &mut Operator| {
            operator.reply_timeout = PROBE_TIMEOUT;
            operator.rules(RulesRequest::Game)
        };
        self.cluster.is_some() && self.ask_cluster(ask).await.is_none()
    }
}

async fn readiness(serving: &ServingSlot) -> (StatusCode, &'static str) {
    let Some(serving) = serving.get() else { return NOT_SERVING };
    let why = match serving.report().await {
        None => "busy\n",
        Some(report) if !report.ready => "waiting for other nodes\n",
        Some(_) if serving.has_stalled_rules().await => "the rules are not answering\n",
        Some(_) => return (StatusCode::OK, "ready\n"),
    };
    (StatusCode::SERVICE_UNAVAILABLE, why)
}

async fn scrape(serving: &ServingSlot) -> Result<String, StatusCode> {
    let mut reports = Vec::new();
    if let Some(serving) = serving.get() {
        let (own, status, stalled) = tokio::join!(
            serving.report(),
            serving.ask_cluster(Operator::status),
            serving.has_stalled_rules()
        );
        reports
            .extend(own.map(|own| (serving.me.clone(), NodeReport { ready: own.ready && !stalled, ..own })));
        let others = status.into_iter().flat_map(|status| status.nodes);
        reports.extend(
            others.filter(|node| node.peer.http.is_none()).filter_map(|node| Some((node.peer, node.report?))),
        );
    }
    prometheus::render(reports).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
