//! `dee play` and `dee bots`: finding a gateway, and putting players on it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use dee_brain::{Control, Server, SwarmOptions, run_swarm};
use dee_protocol::client::check_name;
use dee_protocol::transport::Trust;
use rand::seq::SliceRandom;
use serde_json::json;

use crate::args::{self, BotsArgs, PlayArgs, ServerArgs};
use crate::operator::{self, Operator};
use crate::os;
use crate::output::Output;

pub(crate) fn play(args: &PlayArgs) -> Result<()> {
    let name = args.name.clone().unwrap_or_else(os::user_name);
    check_name(&name).map_err(|rule| anyhow!("cannot play as {name:?}: {rule}; pass another --name"))?;
    let mut servers = find_servers(&args.server)?;
    servers.shuffle(&mut rand::rng());
    let mut client = client(&servers, &name)?;
    if let Some(file) = &args.screenshot {
        client.arg("--screenshot").arg(file);
    }
    Err(os::become_program(client.args(&args.client_options))).context("cannot start dee-client")
}

/// The command that opens the 3D client, which is a program of its own beside this one.
pub(crate) fn client(servers: &[Server], name: &str) -> Result<Command> {
    let program = std::env::current_exe()?.with_file_name("dee-client");
    ensure!(
        Path::is_file(&program),
        "there is no 3D client at {}; `cargo build --release` builds it beside dee",
        program.display()
    );
    let mut command = Command::new(program);
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Mesa's layer that picks a graphics card would complain of it, though nothing is wrong.
        command.env("NODEVICE_SELECT", "1");
    }
    command.args([
        Vec::from_iter(servers.iter().map(|server| server.address.to_string())).join(","),
        match &servers[0].trust {
            Trust::Pinned(fingerprint) => format!("--fingerprint={fingerprint}"),
            Trust::Named(host) => format!("--server-name={host}"),
            Trust::Asking(_) => unreachable!("that only ever probes"),
        },
        format!("--name={name}"),
    ]);
    Ok(command)
}

pub(crate) fn bots(args: &BotsArgs, output: Output) -> Result<()> {
    ensure!(args.brain.is_none(), "brains are not in this release; without --brain, bots wander");
    let servers = find_servers(&args.server)?;
    let control = Control::default();
    let stopper = control.clone();
    os::on_stop_signal(move || stopper.stop())?;
    let options = SwarmOptions {
        count: args.count as usize,
        seed: args.network.seed,
        measure: args.seconds.unwrap_or(Duration::MAX),
        impairment: args.network.impairment(),
        ..SwarmOptions::default()
    };
    let report = run_swarm(&options, &servers, &control)?;
    let text = format!(
        "{} of {} connected after {:.1} s, with {} disconnects; {:.0} B/s down and {:.0} B/s up each",
        report.connected,
        args.count,
        report.seconds,
        report.disconnects,
        report.down_bytes_per_player_second,
        report.up_bytes_per_player_second
    );
    output.report(&json!(report), text);
    Ok(())
}

pub(super) fn find_servers(ServerArgs { address, fingerprint, world }: &ServerArgs) -> Result<Vec<Server>> {
    let Some(host) = address else {
        ensure!(
            world.data.is_some() || !world.join.is_empty(),
            "say which world: --data DIR on its own machine, or ADDR --fingerprint HEX as `dee run` prints them"
        );
        return Operator::find(world)?.servers();
    };
    let knows_secret = world.data.is_some() || world.secret_file.is_some() || world.token.is_some();
    let trust = match fingerprint {
        Some(fingerprint) => Trust::Pinned(*fingerprint),
        None if knows_secret => Trust::Pinned(operator::secret(world)?.players.fingerprint()),
        None => Trust::Named(
            host.rsplit_once(':').map_or(&**host, |(name, _)| name).trim_matches(['[', ']']).into(),
        ),
    };
    let address = args::address(host).map_err(|cause| anyhow!("cannot find {host}: {cause}"))?;
    Ok(vec![Server { address, trust }])
}
