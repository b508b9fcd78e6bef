//! `dee play`: finding a gateway, and putting a player on it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use dee_protocol::client::{Credential, check_name};
use dee_protocol::transport::Trust;
use dee_replica::{Gateways, JoinError, KnownServers, Server};
use rand::seq::SliceRandom;

use crate::args::{self, PlayArgs, ServerArgs, WorldArgs};
use crate::operator::Operator;
use crate::{os, text};

pub(crate) fn play(args: &PlayArgs) -> Result<()> {
    let name = args.name.clone().unwrap_or_else(os::player_name);
    check_name(&name).map_err(|rule| anyhow!("cannot play as {name:?}: {rule}; pass another --name"))?;
    let ServerArgs { hosts, fingerprint, world } = &args.server;
    let names_world = world.data.is_some() || !world.join.is_empty();
    let mut servers = match hosts.first() {
        Some(first) if fingerprint.is_none() && !can_ask(world) => {
            servers_at(hosts, &recognise(first)?.trust)?
        }
        None if !names_world && !args.text && args.screenshot.is_none() => Vec::new(),
        _ => find_servers(&args.server)?,
    };
    servers.shuffle(&mut rand::rng());
    if let Some(gateways) = Gateways::new(&servers).filter(|_| args.text) {
        return text::play(&name, credential(args)?, gateways);
    }
    let mut client = client(&servers, &name)?;
    if let Some(file) = &args.screenshot {
        client.arg("--screenshot").arg(file);
    }
    Err(os::become_program(client.args(&args.client_options))).context("cannot start dee-client")
}

fn recognise(address: &str) -> Result<Server> {
    KnownServers::of_user()?.recognise(address).map_err(|error| match error {
        JoinError::Changed { now, .. } => anyhow!("{error}. If you trust it, pass --fingerprint {now}"),
        error => error.into(),
    })
}

fn credential(args: &PlayArgs) -> Result<Credential> {
    let Some(file) = &args.password_file else { return Ok(Credential::Guest) };
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let password = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned();
    Ok(if args.sign_up { Credential::SignUp(password) } else { Credential::Password(password) })
}

/// Whether the world's manager can be asked for the fingerprint.
fn can_ask(world: &WorldArgs) -> bool {
    let has_proof = world.secret_file.is_some() || world.token.is_some() || world.credential.is_some();
    world.data.is_some() || has_proof && !world.join.is_empty()
}

/// The command that opens the 3D client, which is a program of its own beside this one. With no server,
/// it asks for one.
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
    command.arg(format!("--name={name}"));
    if let Some(Server { trust, .. }) = servers.first() {
        command.arg(Vec::from_iter(servers.iter().map(|server| server.address.to_string())).join(","));
        command.arg(match trust {
            Trust::Pinned(fingerprint) => format!("--fingerprint={fingerprint}"),
            Trust::Named(host) => format!("--server-name={host}"),
            Trust::Asking(_) => unreachable!("that only ever probes"),
        });
    }
    Ok(command)
}

pub(super) fn find_servers(ServerArgs { hosts, fingerprint, world }: &ServerArgs) -> Result<Vec<Server>> {
    let Some(host) = hosts.first() else {
        ensure!(
            world.data.is_some() || !world.join.is_empty(),
            "say which world: --data DIR on its own machine, or ADDR --fingerprint HEX as `dee run` prints them"
        );
        return Operator::find(world)?.servers();
    };
    let trust = match fingerprint {
        Some(fingerprint) => Trust::Pinned(*fingerprint),
        None if can_ask(world) => Operator::find(world)?.servers()?.swap_remove(0).trust,
        None => Trust::Named(
            host.rsplit_once(':').map_or(&**host, |(name, _)| name).trim_matches(['[', ']']).into(),
        ),
    };
    servers_at(hosts, &trust)
}

/// Every address of every host. A world's gateways all have one certificate.
fn servers_at(hosts: &[String], trust: &Trust) -> Result<Vec<Server>> {
    let find = |host: &String| args::addresses(host).map_err(|cause| anyhow!("cannot find {host}: {cause}"));
    let found = hosts.iter().map(find).collect::<Result<Vec<_>>>()?.concat();
    Ok(found.into_iter().map(|address| Server { address, trust: trust.clone() }).collect())
}
