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
use dee_transport::Identity;
use dee_web::{Hosts, Site, TrustedProxies};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::Instant;

use super::metrics;
use crate::args::ClusterArgs;
use crate::operator::{Access, Operator};

/// How long a probe waits for the core's loop, or for the rules. One that is busy for longer is not ready.
const PATIENCE: Duration = Duration::from_secs(2);
pub(super) const MAX_WAITING_PROBES: usize = 64;
/// The least time between two readings of the same thing.
const READING_INTERVAL: Duration = Duration::from_millis(100);
const NOT_SERVING: (StatusCode, &str) = (StatusCode::SERVICE_UNAVAILABLE, "starting or standing by\n");

/// A request for the node's report.
pub(super) type Probe = oneshot::Sender<NodeReport>;

/// What requests are answered from, once the node is serving.
pub(super) struct Subject {
    pub(super) me: Peer,
    pub(super) probes: mpsc::Sender<Probe>,
    /// For a manager: its way to the rules, and to the reports of nodes that serve no HTTP.
    pub(super) cluster: Option<Access>,
    /// For a manager: the API and the console.
    pub(super) api: Option<Router>,
}

pub(super) type Shared = Arc<OnceLock<Subject>>;

/// Serves `--http`.
pub(super) fn serve(listener: TcpListener, subject: Shared, args: &ClusterArgs) -> Result<()> {
    let scraped = Arc::new(Reading::default());
    let scrape = async move |State(subject): State<Shared>| {
        ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], scraped.take(scrape(&subject)).await)
    };
    let routes = probes().route("/metrics", get(scrape)).fallback(api).with_state(subject);
    Ok(dee_web::serve(listener, routes, site(args)?)?)
}

/// Serves `--web`, as HTTPS if there is a certificate.
pub(super) fn serve_players(
    listener: TcpListener,
    (subject, routes): (Shared, Router),
    certificate: Option<&Identity>,
    args: &ClusterArgs,
) -> Result<()> {
    let mut tls = certificate.map(|identity| identity.server_tls(None)).transpose()?;
    tls.iter_mut().for_each(|tls| tls.alpn_protocols = vec![b"http/1.1".to_vec()]);
    let site = Site { tls: tls.map(Arc::new), ..site(args)? };
    Ok(dee_web::serve(listener, routes.merge(probes().with_state(subject)), site)?)
}

fn site(ClusterArgs { serving, tls_cert, .. }: &ClusterArgs) -> Result<Site> {
    let certificate = tls_cert.as_ref().map(|file| {
        CertificateDer::from_pem_file(file)
            .with_context(|| format!("cannot read a certificate in PEM form from {}", file.display()))
    });
    let hosts = Hosts { names: serving.allow_host.clone(), certificate: certificate.transpose()? };
    Ok(Site { hosts, proxies: TrustedProxies(serving.trusted_proxy.clone()), tls: None })
}

fn probes() -> Router<Shared> {
    let probed = Arc::new(Reading::default());
    let ready = async move |State(subject): State<Shared>| probed.take(readiness(&subject)).await;
    Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready))
}

/// Something that anyone may ask for. Requests that wait together share one reading, so a flood of them costs the
/// node no more than ten a second do.
struct Reading<T>(Mutex<Option<(Instant, T)>>);

impl<T> Default for Reading<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Reading<T> {
    /// A reading that began after this was called.
    async fn take(&self, read: impl Future<Output = T>) -> T {
        let asked = Instant::now();
        let mut latest = self.0.lock().await;
        match latest.clone() {
            Some((began, reading)) if began >= asked => return reading,
            Some((began, _)) => tokio::time::sleep_until(began + READING_INTERVAL).await,
            None => {}
        }
        let began = Instant::now();
        let reading = read.await;
        *latest = Some((began, reading.clone()));
        reading
    }
}

async fn api(State(subject): State<Shared>, request: Request) -> Response {
    match subject.get().map(|subject| subject.api.clone()) {
        Some(Some(api)) => TowerToHyperService::new(api).call(request).await.into_response(),
        Some(None) => (StatusCode::NOT_FOUND, "the manager serves the API and the console\n").into_response(),
        None => ([(header::RETRY_AFTER, "1")], NOT_SERVING).into_response(),
    }
}

impl Subject {
    async fn report(&self) -> Option<NodeReport> {
        let (probe, report) = oneshot::channel();
        self.probes.try_send(probe).ok()?;
        tokio::time::timeout(PATIENCE, report).await.ok()?.ok()
    }

    async fn ask_cluster<T: Send + 'static>(&self, ask: fn(&mut Operator) -> Result<T>) -> Option<T> {
        let access = self.cluster.clone()?;
        tokio::task::spawn_blocking(move || ask(&mut Operator::connect(&access)?)).await.ok()?.ok()
    }

    /// An answer waits behind the commit in hand, so this also notices a store that has hung.
    async fn has_stalled_rules(&self) -> bool {
        let ask = |operator: &mut Operator| {
            operator.patience = PATIENCE;
            operator.rules(RulesRequest::Game)
        };
        self.cluster.is_some() && self.ask_cluster(ask).await.is_none()
    }
}

async fn readiness(subject: &Shared) -> (StatusCode, &'static str) {
    let Some(subject) = subject.get() else { return NOT_SERVING };
    let why = match subject.report().await {
        None => "busy\n",
        Some(report) if !report.ready => "waiting for other nodes\n",
        Some(_) if subject.has_stalled_rules().await => "the rules are not answering\n",
        Some(_) => return (StatusCode::OK, "ready\n"),
    };
    (StatusCode::SERVICE_UNAVAILABLE, why)
}

async fn scrape(subject: &Shared) -> Result<String, StatusCode> {
    let mut reports = Vec::new();
    if let Some(subject) = subject.get() {
        let (own, status, stalled) = tokio::join!(
            subject.report(),
            subject.ask_cluster(Operator::status),
            subject.has_stalled_rules()
        );
        reports
            .extend(own.map(|own| (subject.me.clone(), NodeReport { ready: own.ready && !stalled, ..own })));
        let others = status.into_iter().flat_map(|status| status.nodes);
        reports.extend(
            others.filter(|node| node.peer.http.is_none()).filter_map(|node| Some((node.peer, node.report?))),
        );
    }
    metrics::render(reports).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
