//! `dee bots`: headless players, who wander or play by one of the game's brains.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use dee_brain::{SwarmHandle, SwarmOptions, SwarmReport, run_swarm};
use dee_client_protocol::message::Credential;
use dee_connection::{GuestTokens, Server, Transport, temporary_guest};
use dee_operator::{Operator, TransportKind, WorldArgs};
use serde_json::json;

use super::play::{find_servers, pass_if_operator};
use crate::args::BotsArgs;
use crate::output::Output;

/// How often bots with a brain look whether it needs fetching again.
const RELOAD_CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) fn bots(args: &BotsArgs, output: Output) -> Result<()> {
    let ((servers, transport), world) = (find_gateways(args)?, &args.server.world);
    let mut options = SwarmOptions {
        count: args.count as usize,
        seed: args.network.seed,
        measure: args.seconds.unwrap_or(Duration::MAX),
        transport,
        impairment: args.network.impairment(),
        ..SwarmOptions::default()
    };
    let is_operator = world.data.is_some() || !world.join.is_empty();
    ensure!(
        is_operator || args.brain.is_none(),
        "players are not sent a game's brains, so --brain needs --data DIR, or --join ADDR with a token"
    );
    options.credential = Some(match pass_if_operator(&args.server).context("cannot sign the bots in")? {
        Some(pass) => Credential::Token(pass.0),
        // Given only an address to play at, wanderers need no more of the world than any guest.
        None => {
            GuestTokens::proof(&servers[0].trust, None).map_or_else(|_| temporary_guest(), Credential::Guest)
        }
    });
    if let Some(name) = &args.brain {
        options.brain = Some((name.clone(), Operator::find(world)?.brains()?));
    }
    let handle = SwarmHandle::default();
    let stopper = handle.clone();
    dee_os::on_stop_signal(move || stopper.stop())?;
    let report = std::thread::scope(|scope| {
        let swarm = scope.spawn(|| run_swarm(&options, &servers, &handle));
        if options.brain.is_some() {
            follow_reloads(world, &handle, || swarm.is_finished());
        }
        swarm.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    output.report(&json!(report), describe(&report, args.count));
    Ok(())
}

fn find_gateways(BotsArgs { server, network, .. }: &BotsArgs) -> Result<(Vec<Server>, Transport)> {
    if network.transport == TransportKind::Native {
        return Ok((find_servers(server)?, Transport::Native));
    }
    ensure!(
        server.hosts.is_empty(),
        "bots find a browser's transport by asking the manager, so give --data DIR or --join ADDR, and no gateway's address"
    );
    network.transport.find(&mut Operator::find(&server.world)?)
}

/// Fetches the brains again whenever the bots hear of new content.
fn follow_reloads(world: &WorldArgs, handle: &SwarmHandle, is_over: impl Fn() -> bool) {
    let mut fetched = handle.content_version();
    while !is_over() {
        let live = handle.content_version();
        if live != fetched {
            match Operator::reach(world).and_then(|mut operator| operator.brains()) {
                Ok(files) => {
                    handle.reload(files);
                    fetched = live;
                }
                Err(error) => tracing::debug!("the bots keep their brain for now: {error:#}"),
            }
        }
        std::thread::sleep(RELOAD_CHECK_INTERVAL);
    }
}

fn describe(report: &SwarmReport, count: u32) -> String {
    let mut text = format!(
        "{} of {count} connected after {:.1} s, with {} disconnects; {:.0} B/s down and {:.0} B/s up each",
        report.connected,
        report.seconds,
        report.disconnects,
        report.down_bytes_per_player_second,
        report.up_bytes_per_player_second
    );
    let Some(brain) = &report.brain else { return text };
    _ = write!(text, "\nfurthest from its start: {:.0} m", report.furthest_m);
    if report.underground > 0 {
        _ = write!(text, "\nfound under the land: {} times", report.underground);
    }
    let list = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
    let used = brain.verbs_used.iter().map(|(verb, count)| format!("{verb} ({count})"));
    _ = write!(text, "\nverbs used: {}", list(used.collect()));
    _ = write!(text, "\nverbs never reached: {}", list(brain.verbs_unreached.clone()));
    _ = write!(text, "\nscript errors: {}", brain.script_errors);
    for (message, count) in &brain.errors {
        _ = write!(text, "\n  {} ({count})", message.replace(char::is_control, " "));
    }
    text
}
