//! The command's environment variables.

use std::process::Command;

/// Keeps this process's `DEE_` options from a child, which is given its own. How to log is inherited.
pub fn clear_settings(command: &mut Command) {
    let is_setting = |name: &str| name.starts_with("DEE_") && name != "DEE_LOG";
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting)) {
        command.env_remove(name);
    }
}

/// Whom the history and the audit log credit with this command.
pub fn user_name() -> String {
    login().unwrap_or_else(|| "command line".to_owned())
}

/// The account to play as, if none is named.
pub fn player_name() -> String {
    login().unwrap_or_else(|| "player".to_owned())
}

fn login() -> Option<String> {
    std::env::var("USER").ok().filter(|name| !name.is_empty())
}
