//! The `dee` command: the sockets, clocks, disks and processes round the engine's cores.

mod args;
mod bench;
mod commands;
mod data;
mod keys;
mod logging;
mod new;
mod node;
mod operator;
mod os;
mod output;
mod store;
mod supervisor;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::args::{Cli, Verb};
use crate::commands::{check, cluster, content, demo, eval, inspect, logs, play, test};
use crate::output::Output;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Cli { verb, json, log_format } = Cli::read();
    // Every test starts a world, which is no news.
    let filter = if matches!(verb, Verb::Test(_)) {
        "warn,rules=info"
    } else {
        "info,notify=warn,quinn_proto=off,rustls=off"
    };
    logging::start(log_format, filter);
    match run(verb, Output { json }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::complain(&error);
            ExitCode::FAILURE
        }
    }
}

fn run(verb: Verb, output: Output) -> Result<()> {
    dee_script::arm_watchdog();
    match verb {
        Verb::Demo(args) => demo::run(&args, output),
        Verb::New { dir, from } => new::run(&dir, from.as_deref()),
        Verb::Check { game } => check::run(&game, output),
        Verb::Test(args) => test::run(&args, output),
        Verb::Run(args) => supervisor::run(args, output),
        Verb::Node(args) => node::run(&args),
        Verb::Play(args) => play::play(&args),
        Verb::Bots(args) => commands::bots::bots(&args, output),
        Verb::Bench { scenario } => bench::run(&scenario, output),
        Verb::Eval { lua, world } => eval::run(lua.as_deref(), &world, output),
        Verb::Inspect { name, entity_type, world } => inspect::run(name, entity_type, &world, output),
        Verb::Status { world } => cluster::status(&world, output),
        Verb::Reload { folder, game, overwrite, dry_run, world } => {
            content::reload(folder.or(game), overwrite, dry_run, &world, output)
        }
        Verb::Pull { dir, world } => commands::pull::run(&dir, &world, output),
        Verb::History { diff, world } => content::history(diff, &world, output),
        Verb::Prune { keep, world } => content::prune(keep, &world, output),
        Verb::Rollback { version, world } => content::rollback(version, &world, output),
        Verb::Tune { field, value, world } => content::tune(field, value, &world, output),
        Verb::Logs { follow, errors, world } => logs::run(follow, errors, &world, output),
        Verb::Profile { world } => logs::profile(&world, output),
        Verb::MoveZone { zone, node, world } => cluster::move_zone(zone, &node, &world, output),
        Verb::Drain { node, world } => cluster::drain(&node, &world, output),
        Verb::Undrain { node, world } => cluster::undrain(&node, &world, output),
        Verb::Token { verb } => commands::token::run(&verb, output),
        Verb::Credential(args) => commands::credential::run(&args, output),
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "dee", &mut script);
            output::say(String::from_utf8(script)?.trim_end());
            Ok(())
        }
        Verb::Backup(args) => commands::backup::backup(&args, output),
        Verb::Restore(args) => commands::backup::restore(&args, output),
    }
}
