//! What is typed wins over the environment, also where two different options say the same thing.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

/// The options by which a process proves itself, of which it takes one.
const CREDENTIAL_OPTIONS: [&str; 3] = ["secret_file", "token", "credential"];

/// Stops an option from reading the environment if something typed overrules it.
pub(crate) fn overrule(command: Command, given: &ArgMatches) -> Command {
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
            id if CREDENTIAL_OPTIONS.contains(&id) => {
                another_world || CREDENTIAL_OPTIONS.into_iter().any(|other| other != id && typed(other))
            }
            _ => false,
        };
        if overruled { option.env(None) } else { option }
    })
}
