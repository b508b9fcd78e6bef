//! What is typed wins over the environment, also where two different options say the same thing.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command, CommandFactory, FromArgMatches};

use super::Cli;

/// The options by which a process proves itself, of which it takes one.
const PROOFS: [&str; 3] = ["secret_file", "token", "credential"];

impl Cli {
    /// Reads the command line, or exits with what is wrong with it.
    pub(crate) fn read() -> Self {
        let command = match Self::command().ignore_errors(true).try_get_matches() {
            Ok(given) => overrule(Self::command(), &given),
            Err(_) => Self::command(),
        };
        Self::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
    }
}

/// Makes the options that something typed has overruled deaf to the environment.
fn overrule(command: Command, given: &ArgMatches) -> Command {
    if let Some((name, inner)) = given.subcommand() {
        return command.mut_subcommand(name, |command| overrule(command, inner));
    }
    let from = |source, id: &str| given.ids().any(|it| it == id) && given.value_source(id) == Some(source);
    let typed = |id| from(ValueSource::CommandLine, id);
    // A node may keep its files in a folder and still join a cluster. Any other command means that folder's world.
    let another_world =
        typed("data") && from(ValueSource::EnvVariable, "join") && command.get_name() != "node";
    command.mut_args(|option| {
        let overruled = match option.get_id().as_str() {
            "join" => another_world,
            id if PROOFS.contains(&id) => {
                another_world || PROOFS.into_iter().any(|other| other != id && typed(other))
            }
            _ => false,
        };
        if overruled { option.env(None) } else { option }
    })
}
