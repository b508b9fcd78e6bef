//! The login flow: choosing a server, then an account, and returning here when the session ends.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use bevy::prelude::*;
use dee_client_protocol::message::Credential;
use dee_connection::{Driver, JoinError};
use dee_model::fingerprint::Fingerprint;
use dee_presentation::settings::{Recent, Settings};
use dee_presentation::ui::{AccountForm, Lobby, LoginMethod, Screen, TextField, UiAction, View, lobby};
use dee_replica::{ConnectionState, Event};

use super::joining::ResolvedServer;
use super::login_screens;
use crate::host::{ActiveConnection, Presenter};
use crate::options::Options;

const MAX_ADDRESS_CHARS: usize = 260;

#[derive(Resource)]
pub(crate) struct Login {
    pub(super) step: LoginStep,
    pub(super) address: TextField,
    pub(super) account: AccountForm,
    /// What the list of servers shows. The account form has its own.
    pub(super) error_text: Option<String>,
    /// The thread that is finding or joining a server. Dropping this cancels: the player quits as soon as it joins.
    pub(super) job: Option<JoinHandle<JobResult>>,
    /// The recent server that is being joined again.
    rejoining: Option<Recent>,
}

pub(super) enum LoginStep {
    Server,
    /// The certificate is not the one that was remembered.
    Changed {
        before: String,
        now: Fingerprint,
    },
    Account(ResolvedServer),
}

pub(super) enum JobResult {
    Found(Result<ResolvedServer, JoinError>),
    Joined(Result<Driver>),
}

/// Joins the world that the command line names, if it names one. If that wants an account, the window asks.
pub(crate) fn start(app: &mut App, options: &Options) -> Result<()> {
    let mut presenter = app.world_mut().resource_mut::<Presenter>();
    let settings = presenter.settings_mut();
    let mut login = Login::new(settings.recent.first().map_or("", |recent| &recent.address), &options.name);
    if let Some(gateways) = options.gateways() {
        let server = ResolvedServer::named(gateways);
        login =
            Login { step: LoginStep::Account(server.clone()), ..Login::new(&server.address, &options.name) };
        login.account.ask_for_password();
        match server.join(&options.name, server.credential(&options.name, settings)) {
            Ok(driver) => {
                let connection = login.enter(driver, settings);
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
        Self {
            step: LoginStep::Server,
            address: TextField::new(address, MAX_ADDRESS_CHARS),
            account: account_form(name),
            error_text: None,
            job: None,
            rejoining: None,
        }
    }

    fn go(&mut self, step: LoginStep) {
        (self.step, self.account, self.error_text) = (step, account_form(&self.account.name()), None);
    }

    fn show_error(&mut self, message: &str) {
        match self.step {
            LoginStep::Account(_) => self.account.fail(message),
            _ => self.error_text = Some(lobby::sentence(message)),
        }
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.show_error(&refusal(error).map_or_else(|| format!("{error:#}"), str::to_owned));
    }

    fn find(&mut self, accepted: Option<Fingerprint>) {
        let address = self.address.text().trim().to_owned();
        if address.is_empty() {
            return self.show_error("type the address of a server");
        }
        self.go(LoginStep::Server);
        self.job = Some(thread::spawn(move || JobResult::Found(ResolvedServer::find(&address, accepted))));
    }

    fn join(&mut self, name: String, credential: Credential) {
        let LoginStep::Account(server) = &self.step else { return };
        let server = server.clone();
        self.job = Some(thread::spawn(move || JobResult::Joined(server.join(&name, credential))));
    }

    fn found(&mut self, found: Result<ResolvedServer, JoinError>, settings: &Settings) {
        match (found, self.rejoining.take()) {
            (Ok(server), Some(recent)) if server.matches(&recent) => {
                let credential = server.credential(&recent.name, settings);
                self.go(LoginStep::Account(server));
                self.account.ask_for_password();
                self.join(recent.name, credential);
            }
            (Ok(server), _) => self.go(LoginStep::Account(server)),
            (Err(JoinError::Changed { before, now, .. }), _) => self.go(LoginStep::Changed { before, now }),
            (Err(error), _) => self.fail(&error.into()),
        }
    }

    fn enter(&mut self, driver: Driver, settings: &mut Settings) -> ActiveConnection {
        if let LoginStep::Account(server) = &self.step {
            driver.with(|replica, _| server.remember(replica.name(), &replica.catalog().title, settings));
        }
        self.go(LoginStep::Server);
        ActiveConnection(Arc::new(driver))
    }
}

fn account_form(name: &str) -> AccountForm {
    AccountForm::new("", name, rand::random())
}

impl Lobby for Login {
    fn heading(&self) -> &'static str {
        match self.step {
            _ if self.job.is_some() => lobby::CONNECTING,
            LoginStep::Server => "Choose a world",
            LoginStep::Changed { .. } => "This server has changed",
            LoginStep::Account(_) => self.account.heading(),
        }
    }

    fn caret(&self) -> usize {
        if matches!(self.step, LoginStep::Account(_)) { self.account.caret() } else { 0 }
    }

    fn field(&mut self, index: usize) -> Option<&mut TextField> {
        match self.step {
            _ if self.job.is_some() => None,
            LoginStep::Server => Some(&mut self.address),
            LoginStep::Changed { .. } => None,
            LoginStep::Account(_) => self.account.field(index),
        }
    }

    fn press(&mut self, press: &UiAction, settings: &mut Settings) {
        match (press, &self.step) {
            (UiAction::Close, _) if self.job.is_some() => {
                (self.job, self.rejoining) = (None, None);
                self.account.press(press, settings);
            }
            (UiAction::Close, _) => self.go(LoginStep::Server),
            (UiAction::Submit, LoginStep::Server) => self.find(None),
            (UiAction::Trust, &LoginStep::Changed { now, .. }) => self.find(Some(now)),
            (UiAction::Rejoin(index), _) => {
                let Some(recent) = settings.recent.get(*index) else { return };
                *self = Self { rejoining: Some(recent.clone()), ..Self::new(&recent.address, &recent.name) };
                self.find(None);
            }
            (UiAction::Forget(index), _) if *index < settings.recent.len() => {
                _ = settings.recent.remove(*index)
            }
            (_, LoginStep::Account(_)) => {
                self.account.press(press, settings);
                if let Some((name, credential)) = self.account.take_request() {
                    self.join(name, credential);
                }
            }
            _ => {}
        }
    }

    fn view(&self, settings: &Settings, screen: Screen) -> View {
        login_screens::view(self, settings, screen)
    }
}

/// Applies the result of the background job, and returns to the login screen when the session ends.
pub(super) fn follow(
    mut commands: Commands,
    (connection, options): (Option<Res<ActiveConnection>>, Res<Options>),
    (mut login, mut presenter): (ResMut<Login>, ResMut<Presenter>),
) {
    let token = presenter.frame().events.iter().rev().find_map(|event| match event {
        Event::Token(token, _) => Some(token.clone()),
        _ => None,
    });
    if let (Some(token), Some(recent)) = (token, presenter.settings_mut().recent.first_mut()) {
        recent.token = Some(token);
    }
    match login.job.take_if(|job| job.is_finished()).map(JoinHandle::join) {
        Some(Ok(JobResult::Found(found))) => login.found(found, presenter.settings()),
        Some(Ok(JobResult::Joined(Ok(driver)))) => {
            presenter.enter_world(login.account.method() == LoginMethod::SignUp);
            commands.insert_resource(login.enter(driver, presenter.settings_mut()));
        }
        Some(Ok(JobResult::Joined(Err(error)))) => login.fail(&error),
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
    commands.remove_resource::<ActiveConnection>();
}
