//! The options of whatever serves HTTP. These comments are the text of `--help`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use dee_web::{Origin, PublicAddress};
use ipnet::IpNet;

use super::values::{address, address_range, host_name, public_address};

#[derive(Args, Default)]
pub(crate) struct HttpArgs {
    /// Where a gateway serves the game to browsers, and the players' part of the API; as HTTPS with --tls-cert. Further gateways take the following ports [default: a free loopback port]
    #[arg(long, value_name = "ADDR", env = "DEE_WEB", value_parser = address)]
    pub(crate) web: Option<SocketAddr>,
    /// A name to serve HTTP under, besides IP addresses, localhost and the names of --tls-cert; may be repeated
    #[arg(long, value_name = "NAME", env = "DEE_ALLOW_HOST", value_delimiter = ',', value_parser = host_name)]
    pub(crate) allow_host: Vec<String>,
    /// The addresses of a proxy whose X-Forwarded-For is believed, such as 10.0.0.0/8; may be repeated
    #[arg(long, value_name = "CIDR", env = "DEE_TRUSTED_PROXY", value_delimiter = ',', value_parser = address_range)]
    pub(crate) trusted_proxy: Vec<IpNet>,
    /// Another site whose pages may connect to the world or embed it, such as https://games.example.com; may be repeated
    #[arg(long, value_name = "URL", env = "DEE_ALLOW_ORIGIN", value_delimiter = ',')]
    pub(crate) allow_origin: Vec<Origin>,
    /// Where browsers reach --listen, if not at the page's own host; `:PORT` changes only the port. Further gateways take the following ports
    #[arg(long, value_name = "HOST[:PORT]", env = "DEE_ADVERTISE_WEBTRANSPORT", value_parser = public_address)]
    pub(crate) advertise_webtransport: Option<PublicAddress>,
    /// Where players reach --web through a proxy, such as https://play.example.com. The native client signs in with a provider there
    #[arg(long, value_name = "URL", env = "DEE_ADVERTISE_WEB")]
    pub(crate) advertise_web: Option<Origin>,
    /// Serve the browser client from this folder, and not the built-in one, while working on it
    #[arg(long, value_name = "DIR", env = "DEE_DEV_PAGE", hide = true)]
    pub(crate) dev_page: Option<PathBuf>,
}

impl HttpArgs {
    /// The options that apply to every listener, as a node is given them.
    pub(crate) fn for_node(&self) -> impl Iterator<Item = String> {
        let hosts = self.allow_host.iter().map(|name| format!("--allow-host={name}"));
        hosts.chain(self.trusted_proxy.iter().map(|range| format!("--trusted-proxy={range}")))
    }

    /// The options for browsers, as the gateway of this index is given them.
    pub(crate) fn for_gateway(&self, index: u16) -> impl Iterator<Item = String> {
        let origins = self.allow_origin.iter().map(|origin| format!("--allow-origin={origin}"));
        let webtransport = self.advertise_webtransport.as_ref().map(|PublicAddress { host, port }| {
            let port = if *port == 0 { 0 } else { port.saturating_add(index) };
            format!("--advertise-webtransport={}:{port}", host.as_deref().unwrap_or_default())
        });
        let page = self.dev_page.as_ref().map(|folder| format!("--dev-page={}", folder.display()));
        let web = self.advertise_web.as_ref().map(|origin| format!("--advertise-web={origin}"));
        origins.chain(web).chain(webtransport).chain(page)
    }
}
