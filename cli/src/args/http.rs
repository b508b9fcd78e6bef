//! The options of whatever serves HTTP. These comments are the text of `--help`.

use std::net::SocketAddr;

use clap::Args;
use ipnet::IpNet;

use super::values::{address, address_range, host_name};

#[derive(Args, Default)]
pub(crate) struct HttpArgs {
    /// Where a gateway serves the players' part of the API; as HTTPS with --tls-cert. Further gateways take the following ports [default: a free loopback port]
    #[arg(long, value_name = "ADDR", env = "DEE_WEB", value_parser = address)]
    pub(crate) web: Option<SocketAddr>,
    /// A name to serve HTTP under, besides IP addresses, localhost and the names of --tls-cert; may be repeated
    #[arg(long, value_name = "NAME", env = "DEE_ALLOW_HOST", value_delimiter = ',', value_parser = host_name)]
    pub(crate) allow_host: Vec<String>,
    /// The addresses of a proxy whose X-Forwarded-For is believed, such as 10.0.0.0/8; may be repeated
    #[arg(long, value_name = "CIDR", env = "DEE_TRUSTED_PROXY", value_delimiter = ',', value_parser = address_range)]
    pub(crate) trusted_proxy: Vec<IpNet>,
}

impl HttpArgs {
    /// The options that apply to every listener, as a node is given them.
    pub(crate) fn for_node(&self) -> impl Iterator<Item = String> {
        let hosts = self.allow_host.iter().map(|name| format!("--allow-host={name}"));
        hosts.chain(self.trusted_proxy.iter().map(|range| format!("--trusted-proxy={range}")))
    }
}
