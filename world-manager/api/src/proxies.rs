//! A caller's address, when its request has come through proxies.

use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;
use ipnet::IpNet;

/// The proxies whose `X-Forwarded-For` is believed.
#[derive(Clone, Debug, Default)]
pub struct TrustedProxies(pub Vec<IpNet>);

impl TrustedProxies {
    /// Each proxy appends the address that it heard from, so the list is read from its end. Whatever is left of the
    /// first untrusted address was written by the caller.
    pub(crate) fn caller(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let lists = headers.get_all("x-forwarded-for").iter().rev();
        let mut hops = lists.flat_map(|list| list.as_bytes().rsplit(|byte| *byte == b','));
        let mut address = peer.to_canonical();
        while self.0.iter().any(|range| range.contains(&address))
            && let Some(earlier) = hops.next().and_then(parse_hop)
        {
            address = earlier.to_canonical();
        }
        address
    }
}

/// Some proxies add the port.
fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.trim_matches(['[', ']']).parse().or_else(|_| hop.parse().map(|it: SocketAddr| it.ip())).ok()
}
