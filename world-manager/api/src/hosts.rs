//! Which `Host` a listener answers to.
//!
//! A web page can point its own name at a private address, and its requests there then count as same-origin. They
//! still carry that name as their `Host`.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, Request, StatusCode, Version, header};
use rustls::client::verify_server_name;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::ParsedCertificate;

use crate::problem::{Problem, Result};

/// Load balancers probe these under names of their own, and they reveal nothing.
const PROBES: [&str; 2] = ["/healthz", "/readyz"];

/// The names that a listener serves, besides IP addresses and `localhost`.
#[derive(Clone, Debug, Default)]
pub struct Hosts {
    /// From `--allow-host`.
    pub names: Vec<String>,
    /// Every name that this is valid for is served.
    pub certificate: Option<CertificateDer<'static>>,
}

impl Hosts {
    pub(crate) fn check<B>(&self, request: &Request<B>) -> Result<()> {
        if PROBES.contains(&request.uri().path()) {
            return Ok(());
        }
        let malformed = || Problem::new(StatusCode::BAD_REQUEST, "a request needs one valid `Host` header");
        let given = match Vec::from_iter(request.headers().get_all(header::HOST))[..] {
            [] if request.version() == Version::HTTP_10 => None,
            [host] => Some(Authority::try_from(host.as_bytes()).map_err(|_| malformed())?),
            _ => return Err(malformed()),
        };
        for authority in given.iter().chain(request.uri().authority()) {
            let host = authority.host();
            if authority.as_str().contains('@') {
                return Err(malformed());
            } else if !self.serves(host) {
                let why = format!("this server does not answer to {host:?}; start it with --allow-host NAME");
                return Err(Problem::new(StatusCode::MISDIRECTED_REQUEST, why));
            }
        }
        Ok(())
    }

    fn serves(&self, host: &str) -> bool {
        ip_of(host).is_some() || is_loopback(host) || self.has_name(host)
    }

    /// Whether a name was given to this listener, or is in its certificate.
    pub(crate) fn has_name(&self, host: &str) -> bool {
        let host = host.strip_suffix('.').unwrap_or(host);
        let certified = || {
            let certificate = ParsedCertificate::try_from(self.certificate.as_ref()?).ok()?;
            verify_server_name(&certificate, &ServerName::try_from(host).ok()?).ok()
        };
        self.names.iter().any(|name| name.eq_ignore_ascii_case(host)) || certified().is_some()
    }
}

fn ip_of(host: &str) -> Option<IpAddr> {
    host.strip_suffix('.').unwrap_or(host).trim_matches(['[', ']']).parse().ok()
}

pub(crate) fn is_loopback(host: &str) -> bool {
    ip_of(host).is_some_and(|ip| ip.is_loopback())
        || host.strip_suffix('.').unwrap_or(host).eq_ignore_ascii_case("localhost")
}

/// The host and port that a request was sent to. [`Hosts::check`] has passed it.
pub(crate) fn authority_of(headers: &HeaderMap) -> Option<Authority> {
    Authority::try_from(headers.get(header::HOST)?.as_bytes()).ok()
}

/// Whether another site's page made a request.
pub(crate) fn is_cross_origin(headers: &HeaderMap) -> bool {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host_of = |origin| str::split_once(origin, "://").map(|(_, host)| host);
    match (text(header::HeaderName::from_static("sec-fetch-site")), text(header::ORIGIN)) {
        (_, None) | (Some("same-origin"), _) => false,
        (_, Some(origin)) => host_of(origin) != text(header::HOST),
    }
}
