//! Reloading on save: each settled change to the game folder goes to the rules.

use std::time::Duration;

use anyhow::Result;
use dee_admin_protocol::versions::ReloadMode;
use dee_compiler::Folder;
use dee_operator::{Access, Operator};

use crate::output;
use crate::watch::Watcher;

const UNREACHABLE_DELAY: Duration = Duration::from_millis(200);

pub(super) fn reload_on_save(mut watcher: Watcher, source: String, access: Access) {
    std::thread::spawn(move || {
        loop {
            match watcher.next_change() {
                // The rules log the outcome. A save is not forgotten while a process is being replaced.
                Ok(folder) => loop {
                    match send(&access, &folder, &source) {
                        Ok(true) => break,
                        // What stood in its way may be gone by the time that it is saved again.
                        Ok(false) => break watcher.forget(),
                        Err(_) => std::thread::sleep(UNREACHABLE_DELAY),
                    }
                },
                Err(errors) => tracing::error!(
                    "the reload was refused, so nothing has changed:\n{}",
                    output::lines(errors)
                ),
            }
        }
    });
}

/// Says whether the rules took the folder.
fn send(access: &Access, folder: &Folder, source: &str) -> Result<bool> {
    let mut operator = Operator::connect(access)?;
    operator.until_rules_answer()?;
    let command =
        dee_operator::reload_request(&mut operator, folder, source.to_owned(), ReloadMode::Saved, false)?;
    operator.send_to_rules(command).map(|answer| answer.is_ok())
}
