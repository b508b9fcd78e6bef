//! What a gateway offers to browsers, from its options.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use dee_transport::WebSocketAcceptor;
use dee_transport::webtransport::{self, Certificates};
use dee_web::{AllowedOrigins, BrowserConfig, Bundle, WebTransportPort};

use super::http;
use crate::args::ClusterArgs;

pub(super) fn webtransport_options(
    args: &ClusterArgs,
    certificates: Certificates,
) -> Result<webtransport::Options> {
    let (origins, hosts) = (AllowedOrigins(args.serving.allow_origin.clone()), http::hosts(args)?);
    let allows = move |origin: &str, authority: &str| origins.allow_session(origin, authority, &hosts);
    Ok(webtransport::Options { certificates, allows_origin: Arc::new(allows) })
}

pub(super) fn config(
    ClusterArgs { serving, .. }: &ClusterArgs,
    udp_address: SocketAddr,
    certificates: Certificates,
    websocket: WebSocketAcceptor,
) -> BrowserConfig {
    let hashes = move || certificates.hashes(SystemTime::now()).iter().map(ToString::to_string).collect();
    BrowserConfig {
        bundle: Bundle::new(serving.dev_page.clone()),
        origins: AllowedOrigins(serving.allow_origin.clone()),
        websocket,
        webtransport: WebTransportPort {
            listening_at: udp_address,
            advertised: serving.advertise_webtransport.clone(),
            certificate_hashes: Box::new(hashes),
        },
    }
}
