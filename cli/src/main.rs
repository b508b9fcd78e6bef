//! The `dee` command: the sockets, clocks, disks and processes around the engine's cores.

mod args;
mod bundled;
mod command_line;
mod commands;
mod game;
mod logging;
mod node;
mod output;
mod status;
mod store;
mod supervisor;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::command_line::{Cli, CliCommand};
use crate::commands::{bench, check, cluster, content, demo, eval, inspect, locales, logs, new, play, test};
use crate::output::Output;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Cli { command, json, log_format } = Cli::read();
    // Every test starts a world, which is not worth a line.
    let filter = if matches!(command, CliCommand::Test(_)) {
        "warn,rules=info"
    } else {
        "info,notify=warn,quinn_proto=off,rustls=off"
    };
    logging::start(log_format, filter);
    match run(command, Output { json }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::print_error(&error);
            ExitCode::FAILURE
        }
    }
}

fn run(command: CliCommand, output: Output) -> Result<()> {
    dee_script::arm_watchdog();
    match command {
        CliCommand::Demo(args) => demo::run(&args, output),
        CliCommand::New { dir, from } => new::run(&dir, from.as_deref()),
        CliCommand::Check { game } => check::run(&game, output),
        CliCommand::Locales { game } => locales::run(&game, output),
        CliCommand::Test(args) => test::run(&args, output),
        CliCommand::Run(args) => supervisor::run(args, output),
        CliCommand::Node(args) => node::run(&args),
        CliCommand::Play(args) => play::play(&args),
        CliCommand::Bots(args) => commands::bots::bots(&args, output),
        CliCommand::Bench { scenario } => bench::run(&scenario, output),
        CliCommand::Eval { lua, world } => eval::run(lua.as_deref(), &world, output),
        CliCommand::Inspect { name, entity_type, world } => inspect::run(name, entity_type, &world, output),
        CliCommand::Status { world } => cluster::status(&world, output),
        CliCommand::Reload { folder, game, overwrite, dry_run, world } => {
            content::reload(folder.or(game), overwrite, dry_run, &world, output)
        }
        CliCommand::Pull { dir, world } => commands::pull::run(&dir, &world, output),
        CliCommand::History { diff, world } => content::history(diff, &world, output),
        CliCommand::Prune { keep, world } => content::prune(keep, &world, output),
        CliCommand::Rollback { version, world } => content::rollback(version, &world, output),
        CliCommand::Tune { field, value, world } => content::tune(field, value, &world, output),
        CliCommand::Logs { follow, errors, world } => logs::run(follow, errors, &world, output),
        CliCommand::Profile { world } => logs::profile(&world, output),
        CliCommand::MoveZone { zone, node, world } => cluster::move_zone(zone, &node, &world, output),
        CliCommand::Drain { node, world } => cluster::drain(&node, &world, output),
        CliCommand::Undrain { node, world } => cluster::undrain(&node, &world, output),
        CliCommand::Account { verb } => commands::account::run(verb, output),
        CliCommand::Token { verb } => commands::token::run(&verb, output),
        CliCommand::Credential(args) => commands::credential::run(&args, output),
        CliCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "dee", &mut script);
            output::say(String::from_utf8(script)?.trim_end());
            Ok(())
        }
        CliCommand::Backup(args) => commands::backup::backup(&args, output),
        CliCommand::Restore(args) => commands::backup::restore(&args, output),
    }
}
