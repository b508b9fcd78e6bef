//! `dee demo`: the bundled game, with bots, and a browser or the native client if there is a display for one.

use std::process::Stdio;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Result;
use dee_brain::{Server, SwarmHandle, SwarmOptions, run_swarm};
use dee_client_protocol::message::Credential;
use dee_model::brains::BrainFiles;
use dee_model::node::WebAddress;
use dee_model::secret::Secret;
use dee_operator::Operator;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::play;
use crate::args::{ClusterArgs, DemoArgs, HttpArgs, RunArgs};
use crate::bundled;
use crate::node::reachable_locally;
use crate::output::{self, Output};
use crate::supervisor::Supervisor;

pub(crate) const GAME: &str = "keep";
/// What its bots play by.
pub(super) const BRAIN: &str = "bot";

pub(crate) fn run(args: &DemoArgs, output: Output) -> Result<()> {
    let scratch = args.data.is_none().then(|| tempfile::TempDir::with_prefix("dee-demo-")).transpose()?;
    let data = scratch.as_ref().map(|dir| dir.path().to_owned()).or(args.data.clone()).expect("one is given");
    let game = data.join(GAME);
    if !game.exists() {
        bundled::write_game(GAME, &game)?;
    } else if !game.join("brains").exists() {
        let game = game.display();
        output::note(format_args!(
            "{game} is from an earlier release. Delete that folder to get today's; the world is kept."
        ));
    }
    let serving = HttpArgs { web: args.web, ..HttpArgs::default() };
    let cluster =
        ClusterArgs { http: Some(args.http), serving, dynamic: 2, gateways: 1, ..ClusterArgs::default() };
    let mut supervisor =
        Supervisor::new(RunArgs { game, data, listen: args.listen, cluster, supervised: false })?;
    if !supervisor.start(output)? {
        return supervisor.stop();
    }
    if scratch.is_some() {
        output.text(format_args!(
            "This copy is thrown away afterwards; `dee new DIR --from {GAME}` makes one to keep."
        ));
    }
    let mut operator = Operator::connect(&supervisor.access()?)?;
    let (servers, brain) = (operator.servers()?, brain(&mut operator)?);
    let pass = operator.make_pass()?;
    let (count, credential) = (args.bots as usize, Some(Credential::Token(pass.0.clone())));
    let bots = SwarmOptions { count, measure: Duration::MAX, brain, credential, ..SwarmOptions::default() };
    let mut window = None;
    if !has_display() {
        output::note("There is no display, so only the server and its bots are running.");
    } else if args.native {
        window = open_window(&servers, &pass, supervisor.stopper());
    } else if let Some(web) = supervisor.web() {
        // In a world that is kept, the name may belong to another browser, so there the player chooses one.
        open_browser(web, scratch.is_some().then(dee_operator::player_name));
    }
    let handle = SwarmHandle::default();
    let served = std::thread::scope(|scope| {
        if args.bots > 0 {
            scope.spawn(|| run_bots(&bots, &servers, &handle));
        }
        let served = supervisor.serve();
        handle.stop();
        served
    });
    if let Some(window) = window.as_ref().and_then(Weak::upgrade) {
        dee_os::terminate(*window);
    }
    served.and_then(|()| supervisor.stop())
}

/// The brain that plays the game, which an earlier release's copy lacks.
fn brain(operator: &mut Operator) -> Result<Option<(String, BrainFiles)>> {
    let brains = operator.brains()?;
    let has_it = brains.files.iter().any(|(path, _)| *path == format!("brains/{BRAIN}.lua"));
    Ok(has_it.then(|| (BRAIN.to_owned(), brains)))
}

fn run_bots(options: &SwarmOptions, servers: &[Server], handle: &SwarmHandle) {
    if let Err(error) = run_swarm(options, servers, handle) {
        output::note(format_args!("the bots cannot play: {error}"));
    }
}

fn open_browser(mut web: WebAddress, name: Option<String>) {
    web.address = reachable_locally(web.address);
    let query = name.map(|name| format!("?name={}", utf8_percent_encode(&name, NON_ALPHANUMERIC)));
    let link = format!("{web}{}", query.unwrap_or_default());
    // A browser that runs in the terminal keeps this call waiting.
    std::thread::spawn(move || {
        if let Err(error) = webbrowser::open(&link) {
            output::note(format_args!("No browser could be opened ({error}). Open {link} yourself."));
        }
    });
}

/// Starts the client, and gives its process id for as long as it lives. Closing its window ends the demo; if
/// it cannot run, the world is served on.
fn open_window(
    servers: &[Server],
    pass: &Secret,
    closed: impl FnOnce() + Send + 'static,
) -> Option<Weak<u32>> {
    let started = play::client(servers, &dee_operator::player_name(), Some(pass))
        .and_then(|mut client| Ok(client.stdout(Stdio::null()).spawn()?));
    let mut client =
        started.inspect_err(|error| output::note(format_args!("{error:#}; serving on without it"))).ok()?;
    let pid = Arc::new(client.id());
    let while_alive = Arc::downgrade(&pid);
    std::thread::spawn(move || {
        let status = client.wait();
        drop(pid);
        match status.ok().and_then(|status| status.code()) {
            Some(0) => closed(),
            Some(_) => output::note("The client has failed; serving on without it."),
            None => {}
        }
    });
    Some(while_alive)
}

/// Whether there is somewhere to open a window.
fn has_display() -> bool {
    ["DISPLAY", "WAYLAND_DISPLAY"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}
