//! Which sites' pages may connect to a world.
//!
//! A browser lets any page open a WebSocket to any address, loopback included. Without this check, a site that a
//! designer visits could join the world on their machine.

use std::fmt;
use std::str::FromStr;

use axum::http::{HeaderMap, StatusCode, Uri, header};

use crate::hosts::{Hosts, is_cross_origin, is_loopback};
use crate::problem::Problem;

/// A scheme, host and port, written as a browser sends them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(String);

#[derive(Debug, thiserror::Error)]
#[error("write a site's scheme and host, with no path or wildcard, such as https://games.example.com")]
pub struct InvalidOrigin;

impl FromStr for Origin {
    type Err = InvalidOrigin;

    fn from_str(text: &str) -> Result<Self, InvalidOrigin> {
        let uri: Uri = text.trim().to_ascii_lowercase().parse().map_err(|_| InvalidOrigin)?;
        let (scheme, default_port) = match uri.scheme_str() {
            Some(scheme @ "http") => (scheme, ":80"),
            Some(scheme @ "https") => (scheme, ":443"),
            _ => return Err(InvalidOrigin),
        };
        let authority = uri.authority().ok_or(InvalidOrigin)?.as_str();
        let is_plain = authority.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.:[]".contains(&byte));
        if !is_plain || uri.path() != "/" || uri.query().is_some() {
            return Err(InvalidOrigin);
        }
        Ok(Self(format!("{scheme}://{}", authority.strip_suffix(default_port).unwrap_or(authority))))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The sites from `--allow-origin`. A world's own page, and a caller that is no page, are always allowed.
#[derive(Clone, Debug, Default)]
pub struct AllowedOrigins(pub Vec<Origin>);

impl AllowedOrigins {
    pub(super) fn iter(&self) -> impl Iterator<Item = &Origin> {
        self.0.iter()
    }

    fn lists(&self, origin: &str) -> bool {
        self.0.iter().any(|allowed| allowed.0 == origin)
    }

    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let origin = headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok()).unwrap_or_default();
        if !is_cross_origin(headers) || self.lists(origin) {
            return Ok(());
        }
        let why = format!("a page of {origin:?} may not connect; start the server with --allow-origin URL");
        Err(Problem::new(StatusCode::FORBIDDEN, why))
    }

    /// Whether a page may open a WebTransport session. That has a port of its own, so only hosts are compared: the
    /// page's must be the one that it dialled, or one of the names that the page is served under.
    pub fn allow_session(&self, origin: &str, authority: &str, hosts: &Hosts) -> bool {
        let host = |text: &str| Some(text.parse::<Uri>().ok()?.host()?.to_ascii_lowercase());
        let is_own_page = host(origin).zip(host(authority)).is_some_and(|(page, dialled)| {
            page == dialled || (is_loopback(&page) && is_loopback(&dialled)) || hosts.has_name(&page)
        });
        is_own_page || self.lists(origin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_written_as_a_browser_sends_it() {
        let parse = |text: &str| text.parse::<Origin>().ok().map(|origin| origin.0);
        assert_eq!(parse(" HTTPS://Games.Example.com:443/").unwrap(), "https://games.example.com");
        assert_eq!(parse("http://localhost:8080").unwrap(), "http://localhost:8080");
        for wrong in
            ["*", "a.example", "https://*.example", "https://a.example/play", "https://a;b", "ws://a"]
        {
            assert_eq!(parse(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn a_session_is_open_to_the_worlds_own_page_and_to_listed_sites() {
        let origins = AllowedOrigins(vec!["https://fans.example".parse().unwrap()]);
        let hosts = Hosts { names: vec!["play.example".to_owned()], certificate: None };
        let allows = |origin, dialled| origins.allow_session(origin, dialled, &hosts);
        assert!(allows("http://localhost:8080", "127.0.0.1:7777"));
        assert!(allows("https://play.example", "udp.example:7777"));
        assert!(allows("https://fans.example", "udp.example:7777"));
        for other in ["https://other.example", "https://192.0.2.9", "http://fans.example", "null"] {
            assert!(!allows(other, "127.0.0.1:7777"), "{other}");
        }
    }
}
