//! Reloading on save: each settled change to the game folder goes to the rules, and the outcome to the log.

use std::time::Duration;

use anyhow::Result;
use dee_conceptual::Folder;
use dee_protocol::operator::{Answer, Command};

use crate::commands::content;
use crate::operator::{Access, Operator};
use crate::output;
use crate::watch::Watcher;

const UNREACHABLE_DELAY: Duration = Duration::from_millis(200);

pub(super) fn reload_on_save(mut watcher: Watcher, access: Access) {
    std::thread::spawn(move || {
        loop {
            let outcome = match watcher.next_change() {
                Ok(folder) => loop {
                    match send(&access, &folder) {
                        Ok(outcome) => break outcome,
                        // The manager is restarting, and the save must not be forgotten.
                        Err(_) => std::thread::sleep(UNREACHABLE_DELAY),
                    }
                },
                Err(errors) => Err(output::lines(errors)),
            };
            match outcome {
                Ok(Answer::Change(change)) if change.changed => {
                    tracing::info!("{}", content::describe(&change, false))
                }
                Ok(_) => {}
                Err(errors) => tracing::warn!("not reloaded, so the world runs on as it was:\n{errors}"),
            }
        }
    });
}

fn send(access: &Access, folder: &Folder) -> Result<Result<Answer, String>> {
    let mut operator = Operator::connect(access)?;
    operator.until_rules_answer()?;
    operator.ask(Command::Rules(content::reload_command(folder, false, false)))
}
