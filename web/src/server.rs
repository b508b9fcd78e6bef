//! An HTTP listener that a slow or hostile peer cannot hold up.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

/// Past this many open connections, another is closed unanswered.
const MAX_CONNECTIONS: usize = 512;
/// How long a connection may take over a request's head, or stay idle between requests.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
/// The most that a request's head may take.
const MAX_HEAD_BYTES: usize = 32 << 10;
/// No connection outlives this, so one that never reads its reply is let go. A stream of events is opened again.
const LONGEST_CONNECTION: Duration = Duration::from_secs(15 * 60);
/// Threads for requests that wait on the world. Past it, they queue.
const MAX_WAITING_THREADS: usize = 128;

/// Serves these routes on a thread of their own, for as long as the process lives.
pub fn serve(listener: std::net::TcpListener, routes: Router) -> io::Result<()> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().max_blocking_threads(MAX_WAITING_THREADS).build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    std::thread::Builder::new()
        .name("http".to_owned())
        .spawn(move || runtime.block_on(accept(listener, routes)))?;
    Ok(())
}

async fn accept(listener: TcpListener, routes: Router) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let routes = TowerToHyperService::new(routes);
    loop {
        let Ok((stream, from)) = listener.accept().await else {
            // Most likely there are no file descriptors left for now.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let (Ok(place), Ok(()), routes) =
            (places.clone().try_acquire_owned(), stream.set_nodelay(true), routes.clone())
        else {
            continue;
        };
        let service =
            hyper::service::service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
                request.extensions_mut().insert(ConnectInfo(from));
                hyper::service::Service::call(&routes, request)
            });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
        let connection = http.serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            // A peer that goes away or talks nonsense is no news.
            _ = tokio::time::timeout(LONGEST_CONNECTION, connection).await;
            drop(place);
        });
    }
}
