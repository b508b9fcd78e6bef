//! What the command asks of the system that it runs on.

use std::process::Command;

pub(crate) use dee_os::{
    PreciseTimer, cpu_time, create_private, die_with_parent, exec, host_name, on_stop_signal, resident_bytes,
    terminate, thread_time,
};

/// Keeps this process's `DEE_` options from a child, which is given its own. How to log is inherited.
pub(crate) fn clear_settings(command: &mut Command) {
    let is_setting = |name: &str| name.starts_with("DEE_") && name != "DEE_LOG";
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting)) {
        command.env_remove(name);
    }
}

/// Whether there is somewhere to open a window.
pub(crate) fn has_display() -> bool {
    ["DISPLAY", "WAYLAND_DISPLAY"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// Whom the history and the audit log credit with this command.
pub(crate) fn user_name() -> String {
    login().unwrap_or_else(|| "command line".to_owned())
}

/// The account to play as, if none is named.
pub(crate) fn player_name() -> String {
    login().unwrap_or_else(|| "player".to_owned())
}

fn login() -> Option<String> {
    std::env::var("USER").ok().filter(|name| !name.is_empty())
}
