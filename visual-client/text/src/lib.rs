//! `dee play --text`: any game as a MUD. It prints whole plain lines and never moves the cursor over them, so a
//! screen reader can follow it.

mod arguments;
mod buttons;
mod help;
mod manner;
mod movement;
mod narrator;
mod output;
mod parser;
mod phrase;
mod scenery;
mod screens;
mod session;
mod thing;
mod updates;
mod widgets;

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use dee_brain::HeadlessPlayer;
use dee_client_protocol::message::Credential;
use dee_connection::Gateways;
use dee_model::{locale, tr};

use self::session::Session;

/// How often the client prints updates while the player is typing.
const UPDATE_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
pub enum PlayError {
    #[error(transparent)]
    Join(#[from] dee_connection::JoinError),
    #[error(transparent)]
    Input(#[from] io::Error),
    #[error("you have been put out of the world: {0}")]
    Disconnected(String),
}

/// Joins a world, and runs each line of standard input as a command until `quit` or the end of the input.
/// Without a locale it takes the system's.
pub fn play(
    name: &str,
    credential: Credential,
    gateways: Gateways,
    locale: Option<String>,
) -> Result<(), PlayError> {
    let mut last_place = None;
    let keep_waiting = |place| {
        if last_place.replace(place) != Some(place) {
            output::say(tr!("The world is full. You are number {n} in the queue.", n = place));
        }
        true
    };
    let player =
        HeadlessPlayer::enter_with(name, credential, gateways, locale.or_else(system_locale), keep_waiting)?;
    let session = Session::start(name, player);
    let (done, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let (session, is_terminal) = (&session, io::stdin().is_terminal());
        scope.spawn(move || {
            while ended.recv_timeout(UPDATE_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                session.print_updates_meanwhile(is_terminal);
            }
        });
        let outcome = read_commands(session);
        drop(done);
        outcome
    })
}

fn system_locale() -> Option<String> {
    let mut variables =
        ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(|name| std::env::var(name).ok());
    locale::normalise(&variables.find(|tag| !tag.is_empty())?)
}

fn read_commands(session: &Session) -> Result<(), PlayError> {
    session.print_updates();
    for line in io::stdin().lines() {
        let line = line?;
        if let Some(reason) = session.close_reason() {
            return Err(PlayError::Disconnected(output::translate(&reason)));
        } else if ["quit", "exit"].contains(&&*line.trim().to_lowercase()) {
            break;
        }
        session.run_line(&line);
    }
    Ok(())
}
