//! The command line. These comments are the text of `--help`.

use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use dee_operator::WorldArgs;

use crate::args::{BotsArgs, DemoArgs, NodeArgs, PlayArgs, RunArgs, TestArgs, precedence};
use crate::commands::bench::Scenario;
use crate::logging::LogFormat;

/// An engine for persistent multiplayer 3D worlds.
#[derive(Parser)]
#[command(name = "dee", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: CliCommand,
    /// Print one JSON value on standard output, and nothing else
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// How the log on standard error is written
    #[arg(long, global = true, value_name = "FORMAT", env = "DEE_LOG_FORMAT", default_value = "text")]
    pub(crate) log_format: LogFormat,
}

impl Cli {
    /// Reads the command line, or exits with what is wrong with it.
    pub(crate) fn read() -> Self {
        let command = match Self::command().ignore_errors(true).try_get_matches() {
            Ok(given) => precedence::overrule(Self::command(), &given),
            Err(_) => Self::command(),
        };
        Self::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
    }
}

#[derive(Subcommand)]
pub(crate) enum CliCommand {
    /// Run the bundled game with bots, and open it in a browser if there is a display
    Demo(DemoArgs),
    /// Write a small game to start from
    New {
        /// The folder to make
        dir: PathBuf,
        /// Copy this bundled game instead
        #[arg(long, value_name = "NAME")]
        from: Option<String>,
    },
    /// Report every error in a game
    Check {
        /// The game's folder
        game: PathBuf,
    },
    /// Write locales/game.pot, which lists a game's lines for translators
    Locales {
        /// The game's folder
        game: PathBuf,
    },
    /// Run a game's tests
    Test(TestArgs),
    /// Serve a game, with every role in a process of its own, and reload it when a file is saved
    Run(RunArgs),
    /// Run one process of a cluster
    Node(NodeArgs),
    /// Open the 3D client, or play by typing
    Play(PlayArgs),
    /// Connect headless players, named bot1, bot2 and so on
    Bots(BotsArgs),
    /// Measure the engine
    Bench {
        #[command(subcommand)]
        scenario: Scenario,
    },
    /// Run Lua as one transaction, and print what it returns as JSON
    Eval {
        /// An expression or a chunk; without one, each line of input is run
        #[arg(allow_hyphen_values = true)]
        lua: Option<String>,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Show an entity, or every entity of a type
    Inspect {
        /// Its name, its player's account, or #ID
        #[arg(required_unless_present = "entity_type", conflicts_with = "entity_type")]
        name: Option<String>,
        /// An entity type or a class
        #[arg(long = "type", value_name = "TYPE")]
        entity_type: Option<String>,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Show a running world's processes and zones
    Status {
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Make the game folder's content live
    Reload {
        /// The game's folder [default: the one that the world was started on]
        #[arg(value_name = "GAME")]
        folder: Option<PathBuf>,
        /// The same as GAME
        #[arg(long, value_name = "DIR", env = "DEE_GAME")]
        game: Option<PathBuf>,
        /// Also replace what the console and other folders have changed
        #[arg(long)]
        overwrite: bool,
        /// Only say what would change
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Write the live content, with its console edits and tunes, into a folder
    Pull {
        /// A new folder, or a game's; what only that folder has is kept
        dir: PathBuf,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// List the content versions
    History {
        /// Show what each one changed
        #[arg(long)]
        diff: bool,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Return to an earlier content version, leaving play and the folder as they are
    Rollback {
        /// [default: the one before the live one]
        version: Option<u64>,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Delete old content versions, and the assets that only they have
    Prune {
        /// How many of the latest versions to keep
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
        keep: u64,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Change a field's default in the live world
    Tune {
        /// Such as Door.close_after
        #[arg(value_name = "Class.field")]
        field: String,
        /// JSON, or plain text for a string field
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Show the rules' log
    Logs {
        /// Go on printing lines as they come
        #[arg(long, short)]
        follow: bool,
        /// Show script errors instead, grouped and counted
        #[arg(long, conflicts_with = "follow")]
        errors: bool,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// List handlers by the time that they have taken
    Profile {
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Move a zone to a dynamic node and pin it there
    MoveZone {
        /// As `dee status` lists it, such as main:-1:0
        zone: String,
        /// A dynamic node, or `auto` to unpin the zone
        node: String,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Move every zone off a dynamic node, and give it no more
    Drain {
        /// Such as dynamic-2
        node: String,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Give zones again to a dynamic node that was drained
    Undrain {
        /// Such as dynamic-2
        node: String,
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Reset a player's password, or export or erase their account
    Account {
        #[command(subcommand)]
        verb: crate::commands::account::AccountCommand,
    },
    /// Make, list and revoke tokens for the HTTP API and the console
    Token {
        #[command(subcommand)]
        verb: crate::commands::token::TokenCommand,
    },
    /// Make a credential for one role, to give to a node or a person in place of the cluster secret
    Credential(crate::commands::credential::CredentialArgs),
    /// Print a script that makes a shell complete dee's commands
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Copy a world, running or not, to a file
    Backup(crate::commands::backup::BackupArgs),
    /// Put a backup into an empty data folder or database
    Restore(crate::commands::backup::BackupArgs),
}
