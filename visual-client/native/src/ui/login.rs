//! The login flow: choosing a server, then an account, and returning here when the session ends.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use bevy::prelude::*;
use dee_client_protocol::limits::MAX_NAME_CHARS;
use dee_client_protocol::message::{Credential, GuestProof, check_name};
use dee_connection::{Driver, JoinError};
use dee_model::fingerprint::Fingerprint;
use dee_replica::{ConnectionState, Event};

use super::game_ui::GameUi;
use super::joining::ResolvedServer;
use super::text_field::TextField;
use super::ui_action::{LoginMethod, UiAction};
use super::{labels, names};
use crate::frame::{ActiveConnection, ReplicaEvent};
use crate::options::Options;
use crate::settings::{Recent, Settings};

const MAX_ADDRESS_CHARS: usize = 260;
const MAX_PASSWORD_CHARS: usize = 256;
const MAX_ERROR_CHARS: usize = 400;

#[derive(Resource, Default)]
pub(super) struct Login {
    pub(super) step: LoginStep,
    pub(super) address: TextField,
    /// The name, the password, and the password again.
    pub(super) account: [TextField; 3],
    /// The field that is typed in.
    pub(super) caret: usize,
    pub(super) error_text: Option<String>,
    /// The thread that is finding or joining a server. Dropping this cancels: the player quits as soon as it joins.
    pub(super) job: Option<JoinHandle<JobResult>>,
    /// The recent server that is being joined again.
    rejoining: Option<Recent>,
}

#[derive(Default)]
pub(super) enum LoginStep {
    #[default]
    Server,
    /// The certificate is not the one that was remembered.
    Changed {
        before: String,
        now: Fingerprint,
    },
    Account(ResolvedServer, LoginMethod),
}

pub(super) enum JobResult {
    Found(Result<ResolvedServer, JoinError>),
    Joined(Result<Driver>),
}

/// Joins the world that the command line names, if it names one. If that wants an account, the window asks.
pub(crate) fn start(app: &mut App, options: &Options) -> Result<()> {
    let mut settings = app.world_mut().resource_mut::<Settings>();
    let mut login = Login::new(settings.recent.first().map_or("", |recent| &recent.address), &options.name);
    if let Some(gateways) = options.gateways() {
        let server = ResolvedServer::named(gateways);
        login = Login {
            step: LoginStep::Account(server.clone(), LoginMethod::SignIn),
            caret: 1,
            ..Login::new(&server.address, &options.name)
        };
        match server.join(&options.name, server.credential(&options.name, &settings)) {
            Ok(driver) => {
                let connection = login.enter(driver, &mut settings);
                app.insert_resource(connection);
            }
            Err(error) if options.screenshot.is_none() && refusal(&error).is_some() => login.fail(&error),
            Err(error) => return Err(error),
        }
    }
    app.insert_resource(login);
    Ok(())
}

/// The server's reason for refusing the player, unless the failure was about the server's own identity.
fn refusal(error: &anyhow::Error) -> Option<&str> {
    let is_about_identity =
        |reason: &str| ["certificate", "fingerprint is"].iter().any(|it| reason.contains(it));
    match error.downcast_ref() {
        Some(JoinError::Refused(_, reason)) if !is_about_identity(reason) => Some(reason),
        _ => None,
    }
}

impl Login {
    fn new(address: &str, name: &str) -> Self {
        let mut login = Self { address: TextField::new(address, MAX_ADDRESS_CHARS), ..default() };
        login.name(name);
        login.wipe_passwords();
        login
    }

    fn name(&mut self, name: &str) {
        self.account[0] = TextField::new(name, MAX_NAME_CHARS);
    }

    fn wipe_passwords(&mut self) {
        self.account[1..].fill_with(|| TextField::secret(MAX_PASSWORD_CHARS));
    }

    pub(super) fn heading(&self) -> &'static str {
        match self.step {
            _ if self.job.is_some() => "Connecting…",
            LoginStep::Server => "Choose a world",
            LoginStep::Changed { .. } => "This server has changed",
            LoginStep::Account(_, method) => method.label(),
        }
    }

    pub(super) fn line(&mut self) -> Option<&mut TextField> {
        match self.step {
            _ if self.job.is_some() => None,
            LoginStep::Server => Some(&mut self.address),
            LoginStep::Changed { .. } => None,
            LoginStep::Account(..) => self.account.get_mut(self.caret),
        }
    }

    fn go(&mut self, step: LoginStep) {
        (self.step, self.caret, self.error_text) = (step, 0, None);
    }

    fn show_error(&mut self, error_text: &str) {
        let error_text = labels::line(error_text.trim_end_matches('.'), MAX_ERROR_CHARS);
        let mut letters = error_text.chars();
        self.error_text = Some(
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect(),
        );
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.show_error(&refusal(error).map_or_else(|| format!("{error:#}"), str::to_owned));
    }

    pub(super) fn press(&mut self, press: &UiAction, settings: &mut Settings) {
        match (press, &mut self.step) {
            (UiAction::Close, _) if self.job.is_some() => (self.job, self.rejoining) = (None, None),
            (UiAction::Close, _) => {
                self.wipe_passwords();
                self.go(LoginStep::Server);
            }
            (UiAction::Field(index), _) => self.caret = *index,
            (UiAction::Submit, LoginStep::Server) => self.find(None),
            (UiAction::Trust, &mut LoginStep::Changed { now, .. }) => self.find(Some(now)),
            (UiAction::Rejoin(index), _) => {
                let Some(recent) = settings.recent.get(*index) else { return };
                *self = Self { rejoining: Some(recent.clone()), ..Self::new(&recent.address, &recent.name) };
                self.find(None);
            }
            (UiAction::Forget(index), _) if *index < settings.recent.len() => {
                _ = settings.recent.remove(*index)
            }
            (UiAction::Method(chosen), LoginStep::Account(_, method)) => {
                (*method, self.caret, self.error_text) = (*chosen, 0, None)
            }
            (UiAction::GenerateName, _) => self.name(&names::generate(&mut rand::rng())),
            (UiAction::Submit, &mut LoginStep::Account(_, method)) => self.submit(method),
            _ => {}
        }
    }

    fn find(&mut self, accepted: Option<Fingerprint>) {
        let address = self.address.text().trim().to_owned();
        if address.is_empty() {
            return self.show_error("type the address of a server");
        }
        self.go(LoginStep::Server);
        self.job = Some(thread::spawn(move || JobResult::Found(ResolvedServer::find(&address, accepted))));
    }

    fn submit(&mut self, method: LoginMethod) {
        let [name, password, again] = self.account.each_ref().map(TextField::text);
        let next = self.caret + 1;
        match (method, check_name(name.trim())) {
            (_, Err(rule)) => self.show_error(&rule.to_string()),
            _ if next < method.fields() && self.account[next].text().is_empty() => self.caret = next,
            (LoginMethod::Guest, _) => self.join(Credential::Guest(GuestProof::default())),
            (LoginMethod::SignIn, _) => self.join(Credential::Password(password)),
            (LoginMethod::SignUp, _) if password != again => {
                self.wipe_passwords();
                self.caret = 1;
                self.show_error("the two passwords differ");
            }
            (LoginMethod::SignUp, _) => self.join(Credential::SignUp(password, GuestProof::default())),
        }
    }

    fn join(&mut self, credential: Credential) {
        let LoginStep::Account(server, _) = &self.step else { return };
        let (server, name) = (server.clone(), self.account[0].text());
        self.error_text = None;
        self.job = Some(thread::spawn(move || JobResult::Joined(server.join(name.trim(), credential))));
    }

    fn found(&mut self, found: Result<ResolvedServer, JoinError>, settings: &Settings) {
        match (found, self.rejoining.take()) {
            (Ok(server), Some(recent)) if server.matches(&recent) => {
                let credential = server.credential(&recent.name, settings);
                self.go(LoginStep::Account(server, LoginMethod::SignIn));
                self.caret = 1;
                self.join(credential);
            }
            (Ok(server), _) => self.go(LoginStep::Account(server, LoginMethod::Guest)),
            (Err(JoinError::Changed { before, now, .. }), _) => self.go(LoginStep::Changed { before, now }),
            (Err(error), _) => self.fail(&error.into()),
        }
    }

    fn enter(&mut self, driver: Driver, settings: &mut Settings) -> ActiveConnection {
        if let LoginStep::Account(server, _) = &self.step {
            driver.with(|replica, _| server.remember(replica.name(), &replica.catalog().title, settings));
        }
        self.wipe_passwords();
        self.go(LoginStep::Server);
        ActiveConnection(Arc::new(driver))
    }
}

/// Applies the result of the background job, and returns to the login screen when the session ends.
pub(super) fn follow(
    mut commands: Commands,
    (connection, options): (Option<Res<ActiveConnection>>, Res<Options>),
    mut events: MessageReader<ReplicaEvent>,
    (mut login, mut game_ui, mut settings): (ResMut<Login>, ResMut<GameUi>, ResMut<Settings>),
) {
    for event in events.read() {
        if let Event::Token(token, _) = &**event {
            settings.recent.first_mut().into_iter().for_each(|recent| recent.token = Some(token.clone()));
        }
    }
    match login.job.take_if(|job| job.is_finished()).map(JoinHandle::join) {
        Some(Ok(JobResult::Found(found))) => login.found(found, &settings),
        Some(Ok(JobResult::Joined(Ok(driver)))) => {
            *game_ui = GameUi {
                is_new_account: matches!(login.step, LoginStep::Account(_, LoginMethod::SignUp)),
                ..default()
            };
            commands.insert_resource(login.enter(driver, &mut settings));
        }
        Some(Ok(JobResult::Joined(Err(error)))) => {
            login.wipe_passwords();
            login.caret = login.caret.min(1);
            login.fail(&error);
        }
        Some(Err(panic)) => std::panic::resume_unwind(panic),
        None => {}
    }
    // A screenshot fails with the reason instead.
    let Some(connection) = connection.filter(|_| options.screenshot.is_none()) else { return };
    match (connection.with(|replica, _| replica.is_quitting()), connection.state()) {
        (true, _) => connection.quit(),
        (false, ConnectionState::Ended(reason)) => login.show_error(&format!("disconnected: {reason}")),
        (false, _) => return,
    }
    *game_ui = default();
    commands.remove_resource::<ActiveConnection>();
}
