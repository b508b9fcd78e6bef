//! An HTTP listener that a slow or hostile peer cannot hold up.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::response::IntoResponse;
use dee_model::rate::AddressPrefix;
use dee_transport::UpgradedSocket;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper::upgrade::Upgraded;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::connections::{Connection, Connections, MAX_CONNECTIONS};
use crate::hosts::Hosts;
use crate::proxies::TrustedProxies;

/// How long a connection may take over its handshake or a request's head, or stay idle between requests.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
/// The most that a request's head may take.
const MAX_HEAD_BYTES: usize = 32 << 10;
/// After this a connection takes no further request, so one that never reads its reply is let go.
const MAX_CONNECTION_AGE: Duration = Duration::from_secs(15 * 60);
/// How long its last request then has. It covers the longest walk.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(3 * 60);

/// Whether the caller speaks HTTPS, to this listener or to a proxy in front of it.
#[derive(Clone, Copy)]
pub(crate) struct IsHttps(pub(crate) bool);

#[derive(Clone, Default)]
pub struct ListenerConfig {
    pub hosts: Hosts,
    pub proxies: TrustedProxies,
    /// With this it speaks HTTPS.
    pub tls: Option<Arc<rustls::ServerConfig>>,
}

/// Serves these routes on a thread of their own, for as long as the process lives.
pub fn serve(listener: std::net::TcpListener, routes: Router, config: ListenerConfig) -> io::Result<()> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    // Threads are made only as requests wait on the world, and each caller has only a few of those at once.
    let runtime = runtime.enable_all().max_blocking_threads(MAX_CONNECTIONS).build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    let server = Arc::new(Listener { routes: TowerToHyperService::new(routes), config });
    std::thread::Builder::new()
        .name("http".to_owned())
        .spawn(move || runtime.block_on(server.accept(listener)))?;
    Ok(())
}

struct Listener {
    routes: TowerToHyperService<Router>,
    config: ListenerConfig,
}

impl Listener {
    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let mut connections = Connections::default();
        loop {
            let Ok((stream, peer)) = listener.accept().await else {
                // Most likely there are no file descriptors left for now.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let connection = Connection::new(AddressPrefix::of(peer.ip()));
            let task = tokio::spawn(self.clone().open(stream, peer, connection.clone()));
            connections.add(connection, task.abort_handle());
            // Lets the new connection be read, and any evicted one be closed, before the next is accepted.
            tokio::task::yield_now().await;
        }
    }

    /// A peer that disconnects or sends garbage is routine, so errors are not logged.
    async fn open(self: Arc<Self>, stream: TcpStream, peer: SocketAddr, connection: Connection) {
        _ = stream.set_nodelay(true);
        let Some(tls) = self.config.tls.clone() else {
            return self.serve_http(stream, peer, connection).await;
        };
        if let Ok(Ok(stream)) = timeout(HEAD_TIMEOUT, TlsAcceptor::from(tls).accept(stream)).await {
            self.serve_http(stream, peer, connection).await;
        }
    }

    async fn serve_http(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        peer: SocketAddr,
        connection: Connection,
    ) {
        let service = service_fn(move |mut request: hyper::Request<Incoming>| {
            let caller = self.config.proxies.caller(peer.ip(), request.headers());
            connection.begin_request(AddressPrefix::of(caller));
            request.extensions_mut().insert(ConnectInfo(SocketAddr::new(caller, peer.port())));
            request.extensions_mut().insert(connection.clone());
            // Whoever forges this header changes only the addresses that they themselves are sent to.
            let is_proxied_tls = request.headers().get("x-forwarded-proto").is_some_and(|it| it == "https");
            request.extensions_mut().insert(IsHttps(self.config.tls.is_some() || is_proxied_tls));
            let reply = self.config.hosts.check(&request).map(|()| self.routes.call(request));
            async move {
                match reply {
                    Ok(reply) => reply.await,
                    Err(problem) => Ok(problem.into_response()),
                }
            }
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
        let mut served = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
        if timeout(MAX_CONNECTION_AGE, served.as_mut()).await.is_err() {
            served.as_mut().graceful_shutdown();
            _ = timeout(CLOSING_TIMEOUT, served).await;
        }
    }
}

/// Takes an upgraded connection out of the runtime, so that the gateway's own loop can read it once a tick.
pub(crate) fn take_socket(upgraded: Upgraded, peer: SocketAddr) -> Option<UpgradedSocket> {
    let (stream, tls, read_ahead) = match upgraded.downcast::<TokioIo<TcpStream>>() {
        Ok(plain) => (plain.io.into_inner(), None, plain.read_buf),
        Err(upgraded) => {
            let secure = upgraded.downcast::<TokioIo<TlsStream<TcpStream>>>().ok()?;
            let (stream, tls) = secure.io.into_inner().into_inner();
            (stream, Some(Box::new(tls)), secure.read_buf)
        }
    };
    Some(UpgradedSocket { stream: stream.into_std().ok()?, tls, read_ahead: read_ahead.into(), peer })
}
