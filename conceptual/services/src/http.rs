//! One HTTP exchange, bounded in time and size.

use std::io::Read;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use ureq::http::{Request, Response};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody};
use url::{Host, Url};

/// ureq's own errors may quote a URL, which may be a secret, so these say only what kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum HttpError {
    #[error("it timed out")]
    TimedOut,
    #[error("its host was not found")]
    UnknownHost,
    #[error("the connection failed: {0}")]
    Connection(std::io::ErrorKind),
    #[error("its certificate is not trusted, or TLS failed")]
    Tls,
    #[error("its reply is not valid HTTP")]
    Malformed,
    #[error("its URL must be https://, or http:// on loopback, with no user name or password")]
    UnsafeUrl,
    #[error("its reply is too large: the limit is {} KiB", .limit_bytes >> 10)]
    TooLarge { limit_bytes: usize },
}

impl From<ureq::Error> for HttpError {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::TimedOut,
            ureq::Error::HostNotFound => Self::UnknownHost,
            ureq::Error::ConnectionFailed => Self::Connection(std::io::ErrorKind::NotConnected),
            ureq::Error::Tls(_) | ureq::Error::Rustls(_) => Self::Tls,
            ureq::Error::Io(error) if error.get_ref().is_some_and(|it| it.is::<rustls::Error>()) => Self::Tls,
            ureq::Error::Io(error) => Self::Connection(error.kind()),
            _ => Self::Malformed,
        }
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Reads a URL that secrets may be sent to.
pub(crate) fn safe_url(text: &str) -> Result<Url, HttpError> {
    let is_safe = |url: &Url| {
        (url.scheme() == "https" || url.scheme() == "http" && is_loopback(url))
            && url.username().is_empty()
            && url.password().is_none()
    };
    Url::parse(text).ok().filter(is_safe).ok_or(HttpError::UnsafeUrl)
}

/// Its agent is made at the first call, since reading the system's certificates takes a while.
#[derive(Default)]
pub(crate) struct HttpClient(OnceLock<Agent>);

impl HttpClient {
    /// Follows no redirect. The body of a failure is dropped if it is over the limit, since its status says enough.
    pub(crate) fn send(
        &self,
        request: Request<Vec<u8>>,
        deadline: Instant,
        limit_bytes: usize,
    ) -> Result<Response<Vec<u8>>, HttpError> {
        let (head, body) = if request.body().is_empty() {
            self.run(request.map(|_| ()), deadline)
        } else {
            self.run(request, deadline)
        }?
        .into_parts();
        let mut bytes = Vec::new();
        body.into_reader().take(limit_bytes as u64 + 1).read_to_end(&mut bytes).map_err(ureq::Error::from)?;
        match bytes.len() > limit_bytes {
            true if head.status.is_success() => Err(HttpError::TooLarge { limit_bytes }),
            true => Ok(Response::from_parts(head, Vec::new())),
            false => Ok(Response::from_parts(head, bytes)),
        }
    }

    fn run(
        &self,
        request: Request<impl AsSendBody>,
        deadline: Instant,
    ) -> Result<Response<ureq::Body>, HttpError> {
        let agent = self.0.get_or_init(make_agent);
        let left = deadline.checked_duration_since(Instant::now()).ok_or(HttpError::TimedOut)?;
        Ok(agent.run(agent.configure_request(request).timeout_global(Some(left)).build())?)
    }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler")]
fn make_agent() -> Agent {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = Vec::from_iter(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::Specific(Arc::new(roots)));
    // By default ureq follows redirects to any host, and sends even plain HTTP through a proxy in the environment.
    Agent::config_builder()
        .max_redirects(0)
        .proxy(None)
        .http_status_as_error(false)
        .user_agent(concat!("DEE/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls.build())
        .build()
        .into()
}
