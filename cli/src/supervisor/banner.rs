//! What `dee run` prints once its world is ready.

use std::net::SocketAddr;
use std::time::Duration;

use dee_admin_protocol::accounts::AccountRole;
use dee_admin_protocol::cluster::ClusterStatus;
use dee_operator::{Operator, fingerprint};

use crate::args::RunArgs;
use crate::node::reachable_locally;
use crate::output::Output;
use crate::status;

/// The name of the token in the console's link. Each start replaces it.
const OWNER: &str = "owner";
const OWNER_TOKEN_LIFETIME: Duration = Duration::from_secs(12 * 3600);

pub(super) fn print(args: &RunArgs, status: &ClusterStatus, operator: &mut Operator, output: Output) {
    let (mut report, console) = (status::to_json(status, operator), console_link(status, operator));
    report["console"] = console.as_str().into();
    output.report(&report, text(args, status, operator, &console));
}

fn text(args: &RunArgs, status: &ClusterStatus, operator: &Operator, console: &str) -> String {
    let (game, data) = (args.game.display(), args.data.display());
    let show = |address: Option<SocketAddr>| address.map(|address| address.to_string()).unwrap_or_default();
    let (play, http) = (show(status.play), show(status.http));
    let fingerprint = fingerprint(status).map(|it| it.to_string()).unwrap_or_default();
    let web = status::web_url(status, operator).unwrap_or_default();
    format!(
        "Serving {game} at {play}, in {} processes. A saved file is reloaded; Ctrl-C saves and stops.\n\
         \x20 play here       dee play --data {data}\n\
         \x20 from elsewhere  dee play {play} --fingerprint {fingerprint}\n\
         \x20 look inside     dee status --data {data}\n\
         \x20 web             {web}\n\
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
