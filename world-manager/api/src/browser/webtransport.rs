//! Where a page finds its gateway's UDP port.

use std::net::{IpAddr, SocketAddr};

use crate::hosts::is_loopback;

/// A host as a URL has it, and a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicAddress {
    /// `None` stands for the page's own.
    pub host: Option<String>,
    pub port: u16,
}

pub struct WebTransportPort {
    pub listening_at: SocketAddr,
    /// From `--advertise-webtransport`. Port 0 stands for the one that it listens on.
    pub advertised: Option<PublicAddress>,
    /// The SHA-256 hashes, in hex, of the certificates that it may show now.
    pub certificate_hashes: Box<dyn Fn() -> Vec<String> + Send + Sync>,
}

impl WebTransportPort {
    pub(super) fn certificate_hashes(&self) -> Vec<String> {
        (self.certificate_hashes)()
    }

    /// Where a page that was loaded from this host should dial, if it can reach the port at all.
    pub(super) fn address_for(&self, page_host: &str) -> Option<PublicAddress> {
        let (ip, own_port) = (self.listening_at.ip(), self.listening_at.port());
        if let Some(PublicAddress { host, port }) = self.advertised.clone() {
            return Some(PublicAddress { host, port: if port == 0 { own_port } else { port } });
        }
        let host = match ip {
            // A remote page must not be sent to its own machine.
            _ if !is_loopback(page_host) => {
                return (!ip.is_loopback()).then_some(PublicAddress { host: None, port: own_port });
            }
            // `localhost` may stand for the other family of addresses.
            IpAddr::V4(ip) if ip.is_unspecified() => "127.0.0.1".to_owned(),
            IpAddr::V6(ip) if ip.is_unspecified() => "[::1]".to_owned(),
            IpAddr::V4(ip) => ip.to_string(),
            IpAddr::V6(ip) => format!("[{ip}]"),
        };
        Some(PublicAddress { host: Some(host), port: own_port })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_sent_only_where_it_can_reach_the_port() {
        let dialled = |listening_at: &str, advertised: Option<(Option<&str>, u16)>, page| {
            let port = WebTransportPort {
                listening_at: listening_at.parse().unwrap(),
                advertised: advertised.map(|(host, port)| PublicAddress { host: host.map(Into::into), port }),
                certificate_hashes: Box::new(Vec::new),
            };
            port.address_for(page).map(|it| format!("{}:{}", it.host.as_deref().unwrap_or(page), it.port))
        };
        assert_eq!(dialled("127.0.0.1:7777", None, "localhost").unwrap(), "127.0.0.1:7777");
        assert_eq!(dialled("127.0.0.1:7777", None, "192.0.2.7"), None);
        assert_eq!(dialled("0.0.0.0:7777", None, "play.example").unwrap(), "play.example:7777");
        assert_eq!(dialled("[::]:7777", None, "localhost").unwrap(), "[::1]:7777");
        assert_eq!(dialled("0.0.0.0:7777", Some((None, 443)), "play.example").unwrap(), "play.example:443");
        let elsewhere = Some((Some("udp.example"), 0));
        assert_eq!(dialled("127.0.0.1:7777", elsewhere, "play.example").unwrap(), "udp.example:7777");
    }
}
