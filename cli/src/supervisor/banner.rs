//! What `dee run` prints once its world is ready.

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::time::Duration;

use dee_admin_protocol::accounts::AccountRole;
use dee_admin_protocol::cluster::ClusterStatus;
use dee_model::node::WebAddress;
use dee_operator::{Operator, fingerprint};
use fast_qr::{ECL, QRBuilder};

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
    output.report(&report, text(args, status, operator, &console));
    if let Some(link) = web.and_then(link_for_other_devices) {
        output.text(format_args!("On a phone, scan this code or open {link}\n{}", qr_code(&link)));
    }
}

/// The link for other devices on the network, if they can reach it.
fn link_for_other_devices(mut web: WebAddress) -> Option<String> {
    if web.address.ip().is_unspecified() {
        web.address.set_ip(network_address()?);
    }
    (!web.address.ip().is_loopback()).then(|| web.to_string())
}

/// A scanner expects a dark code on a light ground, so the colours are set, whatever the terminal's are.
fn qr_code(link: &str) -> String {
    let code = QRBuilder::new(link).ecl(ECL::L).build().map(|code| code.to_str()).unwrap_or_default();
    let (on, off) = if io::stdout().is_terminal() { ("\x1b[97;40m", "\x1b[0m") } else { ("", "") };
    output::lines(code.lines().map(|line| format!("  {on}{line}{off}")))
}

fn text(args: &RunArgs, status: &ClusterStatus, operator: &Operator, console: &str) -> String {
    let (game, data) = (args.game.display(), args.data.display());
    let show = |address: Option<SocketAddr>| address.map(|address| address.to_string()).unwrap_or_default();
    let (play, http) = (show(status.play), show(status.http));
    let fingerprint = fingerprint(status).map(|it| it.to_string()).unwrap_or_default();
    let web = status::web_url(status, operator).unwrap_or_default();
    format!(
        "Serving {game} at {play}, in {} processes. A saved file is reloaded; Ctrl-C saves and stops.\n\
         \x20 in a browser    {web}\n\
         \x20 play here       dee play --data {data}\n\
         \x20 from elsewhere  dee play {play} --fingerprint {fingerprint}\n\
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
