//! `dee play`: finding a gateway, and putting a player on it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use dee_client_protocol::message::{Credential, check_name};
use dee_connection::{BrowserSignIn, Gateways, GuestTokens, JoinError, KnownServers, Server, TitleVisit};
use dee_model::secret::Secret;
use dee_operator::{Operator, WorldArgs};
use dee_transport::Trust;
use rand::seq::SliceRandom;

use crate::args::{self, PlayArgs, ServerArgs};
use crate::output;

const SIGN_IN_POLL: Duration = Duration::from_millis(100);

pub(crate) fn play(args: &PlayArgs) -> Result<()> {
    let name = args.name.clone().unwrap_or_else(dee_operator::player_name);
    check_name(&name).map_err(|rule| anyhow!("cannot play as {name:?}: {rule}; pass another --name"))?;
    let ServerArgs { hosts, fingerprint, world } = &args.server;
    let names_world = world.data.is_some() || !world.join.is_empty();
    let mut servers = match hosts.first() {
        Some(first) if fingerprint.is_none() && !can_ask(world) => {
            servers_at(hosts, &known_server(first)?.trust)?
        }
        None if !names_world && !args.text && args.screenshot.is_none() => Vec::new(),
        _ => find_servers(&args.server)?,
    };
    if let (Some(host), Some(accepted)) = (hosts.first(), fingerprint)
        && let Err(error) = KnownServers::of_user().and_then(|mut known| known.accept(host, *accepted))
    {
        tracing::warn!("the server's fingerprint is not saved: {error}");
    }
    servers.shuffle(&mut rand::rng());
    let pass = match &args.claim_file {
        Some(file) => Some(Secret(read_secret(file)?.trim().to_owned())),
        None if args.password_file.is_some() && !args.sign_up => None,
        None => pass_if_operator(&args.server)?,
    };
    if let Some(gateways) = Gateways::new(&servers).filter(|_| args.text) {
        let (name, credential) = match &args.sign_in {
            Some(provider) => sign_in_with(provider, gateways.current(), name, args.link)?,
            None => (name, credential(args, &gateways.current().trust, pass)?),
        };
        return Ok(dee_text_client::play(&name, credential, gateways, args.locale.clone())?);
    }
    let mut client = client(&servers, &name, pass.as_ref())?;
    client.args(args.locale.iter().map(|locale| format!("--locale={locale}")));
    if let Some(file) = &args.screenshot {
        client.arg("--screenshot").arg(file);
    }
    Err(dee_os::exec(client.args(&args.client_options))).context("cannot start dee-client")
}

fn known_server(address: &str) -> Result<Server> {
    KnownServers::of_user()?.recognise(address).map_err(|error| match error {
        JoinError::Changed { now, .. } => anyhow!("{error}. If you trust it, pass --fingerprint {now}"),
        error => error.into(),
    })
}

fn credential(args: &PlayArgs, server: &Trust, pass: Option<Secret>) -> Result<Credential> {
    let proof = || GuestTokens::proof(server, pass).context("cannot keep a guest's token");
    Ok(match args.password_file.as_deref().map(read_secret).transpose()? {
        None => Credential::Guest(proof()?),
        Some(password) if args.sign_up => Credential::SignUp(password, proof()?),
        Some(password) => Credential::Password(password),
    })
}

/// Waits for the player to sign in with a browser, and gives the account's name with the credential.
fn sign_in_with(provider: &str, server: &Server, name: String, links: bool) -> Result<(String, Credential)> {
    let title = TitleVisit::open(server, None)?.screen().clone();
    let known = Vec::from_iter(title.providers.iter().map(|(name, _)| &**name));
    ensure!(known.contains(&provider), "this game has no provider named {provider:?}; it has {known:?}");
    let sign_in = BrowserSignIn::start(&title.page_url.context("the server has no page")?, provider)?;
    output::say(format_args!("Open this in a browser on this machine: {}", sign_in.url()));
    let ticket = loop {
        match sign_in.poll() {
            Some(outcome) => break outcome.map_err(|why| anyhow!(why.replace(char::is_control, " ")))?,
            None => std::thread::sleep(SIGN_IN_POLL),
        }
    };
    if links {
        let token = GuestTokens::proof(&server.trust, None)?.token;
        return Ok((name, ticket.link(token.context("this computer has no guest's token")?)));
    }
    Ok((if ticket.is_new { name } else { ticket.name.clone() }, ticket.sign_in()))
}

fn read_secret(file: &Path) -> Result<String> {
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

/// A pass, if the command can reach the world's manager. Beside an address, a data folder may be only a copy.
pub(super) fn pass_if_operator(ServerArgs { hosts, world, .. }: &ServerArgs) -> Result<Option<Secret>> {
    if world.data.is_none() && world.join.is_empty() {
        return Ok(None);
    }
    match Operator::find(world).and_then(|mut operator| operator.make_pass()) {
        Err(_) if !hosts.is_empty() => Ok(None),
        pass => pass.map(Some),
    }
}

/// Whether the world's manager can be asked for the fingerprint.
fn can_ask(world: &WorldArgs) -> bool {
    let has_proof = world.secret_file.is_some() || world.token.is_some() || world.credential.is_some();
    world.data.is_some() || has_proof && !world.join.is_empty()
}

/// The command that opens the 3D client, which is a program of its own beside this one. With no server,
/// it asks for one.
pub(crate) fn client(servers: &[Server], name: &str, pass: Option<&Secret>) -> Result<Command> {
    let program = std::env::current_exe()?.with_file_name("dee-client");
    ensure!(
        Path::is_file(&program),
        "there is no native client at {}; `cargo build --release` builds it beside dee, or play in a browser",
        program.display()
    );
    let mut command = Command::new(program);
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Mesa's layer that picks a graphics card would complain of it, though nothing is wrong.
        command.env("NODEVICE_SELECT", "1");
    }
    // Other users can read a process's arguments, but not its environment.
    command.envs(pass.map(|pass| (dee_connection::PASS_VARIABLE, &pass.0)));
    command.arg(format!("--name={name}"));
    if let Some(Server { trust, .. }) = servers.first() {
        command.arg(Vec::from_iter(servers.iter().map(|server| server.address.to_string())).join(","));
        command.arg(match trust {
            Trust::Pinned(fingerprint) => format!("--fingerprint={fingerprint}"),
            Trust::Named(host) => format!("--server-name={host}"),
            Trust::Probing(_) => unreachable!("that only ever probes"),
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
