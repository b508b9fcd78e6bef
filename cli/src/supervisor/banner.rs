//! What `dee run` prints once its world is ready.

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use dee_admin_protocol::accounts::AccountRole;
use dee_admin_protocol::cluster::ClusterStatus;
use dee_model::node::WebAddress;
use dee_operator::{Operator, fingerprint};
use fast_qr::{ECL, QRBuilder};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

use crate::args::RunArgs;
use crate::node::{network_address, reachable_locally};
use crate::output::{self, Output};
use crate::status;

/// The name of the token in the console's link. Each start replaces it.
const OWNER: &str = "owner";
const OWNER_TOKEN_LIFETIME: Duration = Duration::from_secs(12 * 3600);

pub(super) fn print(
    args: &RunArgs,
    web: Option<WebAddress>,
    status: &ClusterStatus,
    operator: &mut Operator,
    output: Output,
) {
    let (mut report, console) = (status::to_json(status, operator), console_link(status, operator));
    report["console"] = console.as_str().into();
    let named = web.zip(args.cluster.tls_cert.as_deref()).and_then(|(web, file)| link_by_name(web, file));
    let link = named.clone().or_else(|| status::web_url(status, operator)).unwrap_or_default();
    output.report(&report, text(args, status, &link, &console));
    if let Some(web) = web.map(|web| WebAddress { address: on_the_network(web.address), ..web })
        && !web.address.ip().is_loopback()
    {
        let link = named.unwrap_or_else(|| web.to_string());
        output.text(format_args!("On a phone, scan this code or open {link}\n{}", qr_code(&link)));
    }
}

/// A browser accepts a certificate only under one of its names.
fn link_by_name(web: WebAddress, certificate: &Path) -> Option<String> {
    let certificate = Certificate::from_der(&CertificateDer::from_pem_file(certificate).ok()?).ok()?;
    let (_, SubjectAltName(names)) = certificate.tbs_certificate.get().ok()??;
    names.iter().find_map(|name| match name {
        GeneralName::DnsName(name) if !name.as_str().contains('*') => {
            Some(format!("https://{name}:{}/", web.address.port()).replace(":443/", "/"))
        }
        _ => None,
    })
}

/// Where other devices reach something that listens at `address`, or loopback if there is no network.
fn on_the_network(address: SocketAddr) -> SocketAddr {
    let own = address.ip().is_unspecified().then(network_address).flatten();
    own.map_or(reachable_locally(address), |ip| (ip, address.port()).into())
}

/// A scanner expects a dark code on a light ground, so the colours are set, whatever the terminal's are.
fn qr_code(link: &str) -> String {
    let code = QRBuilder::new(link).ecl(ECL::L).build().map(|code| code.to_str()).unwrap_or_default();
    let (on, off) = if io::stdout().is_terminal() { ("\x1b[97;40m", "\x1b[0m") } else { ("", "") };
    output::lines(code.lines().map(|line| format!("  {on}{line}{off}")))
}

fn text(args: &RunArgs, status: &ClusterStatus, web: &str, console: &str) -> String {
    let (game, data) = (args.game.display(), args.data.display());
    let show = |address: Option<SocketAddr>| address.map(|address| address.to_string()).unwrap_or_default();
    let (play, http) = (show(status.play), show(status.http));
    let fingerprint = fingerprint(status).map(|it| it.to_string()).unwrap_or_default();
    let remote = show(status.play.map(on_the_network));
    format!(
        "Serving {game} at {play}, in {} processes. A saved file is reloaded; Ctrl-C saves and stops.\n\
         \x20 in a browser    {web}\n\
         \x20 native client   dee play --data {data}\n\
         \x20 by address      dee play {remote} --fingerprint {fingerprint}\n\
         \x20 look inside     dee status --data {data}\n\
         \x20 console         {console}\n\
         \x20 metrics         http://{http}/metrics",
        status.nodes.len()
    )
}

/// A link that signs the world's owner in. Its token is in the fragment, which a browser sends to nobody.
fn console_link(status: &ClusterStatus, operator: &mut Operator) -> String {
    let address = status.http.map(|http| reachable_locally(http).to_string()).unwrap_or_default();
    let grant = operator.make_token(OWNER, AccountRole::Operator, Some(OWNER_TOKEN_LIFETIME));
    let grant = grant.inspect_err(|error| tracing::warn!("the console's link cannot sign you in: {error:#}"));
    format!(
        "http://{address}/console{}",
        grant.map(|it| format!("#token={}", it.token.0)).unwrap_or_default()
    )
}
