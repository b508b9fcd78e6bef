//! Finds where bots must connect in order to play as browsers do.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use dee_connection::{Server, Transport};
use dee_model::fingerprint::Fingerprint;
use serde::Deserialize;

use crate::operator::Operator;

const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

/// The values of `--transport`. These comments are the text of `--help`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "lower")]
pub enum TransportKind {
    /// QUIC, as dee-client uses
    Native,
    /// What a browser tries first
    WebTransport,
    /// What a browser falls back to
    WebSocket,
}

/// The part of a gateway's `/client.json` that bots need.
#[derive(Deserialize)]
struct ClientConfig {
    webtransport: Option<WebTransportConfig>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WebTransportConfig {
    certificate_hashes: Vec<Fingerprint>,
}

impl TransportKind {
    /// The world's gateways as this transport reaches them, and what it needs in order to.
    pub fn find(self, operator: &mut Operator) -> Result<(Vec<Server>, Transport)> {
        let servers = operator.servers()?;
        Ok(match self {
            Self::Native => (servers, Transport::Native),
            Self::WebTransport => {
                (servers, Transport::WebTransport(certificate_hashes(pages(operator)?[0])?))
            }
            Self::WebSocket => {
                let server = |address| Server { address, trust: servers[0].trust.clone() };
                (pages(operator)?.into_iter().map(server).collect(), Transport::WebSocket)
            }
        })
    }
}

/// The addresses of the gateways that serve the page over plain HTTP. There is at least one.
fn pages(operator: &mut Operator) -> Result<Vec<SocketAddr>> {
    let pages = operator.status()?.nodes.into_iter().filter_map(|node| node.peer.web).filter(|web| !web.tls);
    let addresses = Vec::from_iter(pages.map(|web| operator.reachable(web.address)));
    ensure!(!addresses.is_empty(), "bots can use a browser's transport only on a gateway without --tls-cert");
    Ok(addresses)
}

fn certificate_hashes(page: SocketAddr) -> Result<Vec<Fingerprint>> {
    let url = format!("http://{page}/client.json");
    let request = ureq::get(&url).config().proxy(None).timeout_global(Some(FETCH_TIMEOUT)).build();
    let fetched = request.call().and_then(|mut response| response.body_mut().read_json::<ClientConfig>());
    let config = fetched.with_context(|| format!("cannot fetch {url}"))?.webtransport;
    Ok(config.with_context(|| format!("{url} offers no WebTransport"))?.certificate_hashes)
}
