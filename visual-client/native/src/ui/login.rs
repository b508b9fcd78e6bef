//! The login flow: choosing a server, then an account, and returning here when the session ends.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use bevy::prelude::*;
use dee_client_protocol::message::Credential;
use dee_connection::{BrowserSignIn, Driver, JoinError, Ticket};
use dee_model::asset::Hash;
use dee_model::fingerprint::Fingerprint;
use dee_model::theme::TitleScreen;
use dee_model::{text, tr};
use dee_presentation::Presentation;
use dee_presentation::settings::{Recent, Settings};
use dee_presentation::ui::{AccountForm, Lobby, LoginMethod, Screen, TextField, UiAction, View, lobby};
use dee_replica::{ConnectionState, Event};

use super::account::{self, AccountJob, NO_PAGE};
use super::joining::{ResolvedServer, describe, refusal};
use super::login_screens;
use super::title::TitleFetch;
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
    pub(super) job: Option<Job>,
    /// That of the server whose account form is open.
    title: Option<TitleFetch>,
    /// The player's, as of this frame.
    locale: Option<String>,
    /// The server that has just been joined.
    joined: Option<ResolvedServer>,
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

/// What the player is waiting for. Dropping it cancels it.
pub(super) enum Job {
    Finding(JoinHandle<Result<ResolvedServer, JoinError>>),
    Browser(BrowserSignIn),
    Joining(Driver),
}

/// Joins the world that the command line names, if it names one. If that wants an account or is full, the window
/// takes over.
pub(crate) fn start(app: &mut App, options: &Options) -> Result<()> {
    let mut presenter = app.world_mut().resource_mut::<Presenter>();
    let locale = presenter.locale().map(str::to_owned);
    let (settings, has_window) = (presenter.settings_mut(), options.screenshot.is_none());
    let mut login = Login::new(settings.recent.first().map_or("", |recent| &recent.address), &options.name);
    if let Some(gateways) = options.gateways() {
        let server = ResolvedServer::named(gateways);
        login =
            Login { step: LoginStep::Account(server.clone()), ..Login::new(&server.address, &options.name) };
        login.account.ask_for_password();
        let driver =
            server.dial(&options.name, server.credential(&options.name, settings), locale.as_deref())?;
        match driver.wait_until_in(|_| !has_window).map_err(anyhow::Error::from) {
            Ok(()) => {
                let connection = login.enter(driver, settings);
                app.insert_resource(connection);
            }
            Err(error) if matches!(error.downcast_ref(), Some(JoinError::LeftQueue(_))) => {
                login.wait(Ok(Job::Joining(driver)))
            }
            Err(error) if has_window && refusal(&error).is_some() => login.fail(&error),
            Err(error) => return Err(error),
        }
    }
    app.insert_resource(login);
    Ok(())
}

impl Login {
    fn new(address: &str, name: &str) -> Self {
        Self {
            step: LoginStep::Server,
            address: TextField::new(address, MAX_ADDRESS_CHARS),
            account: account_form(address, name),
            error_text: None,
            job: None,
            title: None,
            locale: None,
            joined: None,
            rejoining: None,
        }
    }

    fn go(&mut self, step: LoginStep) {
        let place = if let LoginStep::Account(server) = &step { server.address.as_str() } else { "" };
        self.account = account_form(place, &self.account.name());
        (self.step, self.error_text, self.title) = (step, None, None);
    }

    fn show_error(&mut self, message: &str) {
        match self.step {
            LoginStep::Account(_) => self.account.fail(message),
            _ => self.error_text = Some(lobby::sentence(message)),
        }
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.show_error(&describe(error));
    }

    fn find(&mut self, accepted: Option<Fingerprint>) {
        let address = self.address.text().trim().to_owned();
        if address.is_empty() {
            return self.show_error(tr!("Type the address of a server."));
        }
        self.go(LoginStep::Server);
        self.job = Some(Job::Finding(thread::spawn(move || ResolvedServer::find(&address, accepted))));
    }

    fn wait(&mut self, job: Result<Job>) {
        match job {
            Ok(job) => {
                self.job = Some(job);
                self.account.wait();
            }
            Err(error) => self.fail(&error),
        }
    }

    fn join(&mut self, name: &str, credential: Credential) {
        let LoginStep::Account(server) = &self.step else { return };
        self.wait(server.dial(name, credential, self.locale.as_deref()).map(Job::Joining));
    }

    fn sign_in_with(&mut self, provider: &str) {
        let page_url =
            self.account.title_screen().and_then(|title| title.page_url.as_deref()).context(NO_PAGE);
        self.wait(page_url.and_then(|url| account::open_browser(url, provider)).map(Job::Browser));
    }

    fn signed_in(&mut self, outcome: Result<Ticket, String>) {
        match outcome {
            Ok(ticket) if ticket.is_new => self.account.ask_for_name(&ticket.name, ticket.sign_in()),
            Ok(ticket) => self.join(&ticket.name, ticket.sign_in()),
            Err(reason) => self.show_error(&reason),
        }
    }

    /// Acts on the job if it has ended. It returns the connection once the player is in.
    fn follow_job(&mut self, presenter: &mut Presentation) -> Option<ActiveConnection> {
        match self.job.take()? {
            Job::Finding(thread) if thread.is_finished() => {
                self.found(thread.join().unwrap_or_else(|panic| resume_unwind(panic)), presenter.settings())
            }
            Job::Browser(sign_in) => match sign_in.poll() {
                Some(outcome) => self.signed_in(outcome),
                None => self.job = Some(Job::Browser(sign_in)),
            },
            Job::Joining(driver) => match driver.admission() {
                Some(Ok(())) => {
                    presenter.enter_world(self.account.method() == LoginMethod::SignUp);
                    return Some(self.enter(driver, presenter.settings_mut()));
                }
                Some(Err(error)) => self.fail(&error.into()),
                None => {
                    self.account.set_queue_place(driver.with(|replica, _| replica.queue_place()));
                    self.job = Some(Job::Joining(driver));
                }
            },
            finding @ Job::Finding(_) => self.job = Some(finding),
        }
        None
    }

    /// Keeps the title screen in the player's language. One who goes straight in never sees it.
    fn follow_title(&mut self) {
        let LoginStep::Account(server) = &self.step else { return };
        let is_passing =
            matches!(&self.job, Some(Job::Joining(it)) if it.with(|it, _| it.queue_place().is_none()));
        if !is_passing && self.title.as_ref().is_none_or(|title| title.locale != self.locale) {
            self.title = Some(TitleFetch::start(server.gateways.current(), self.locale.as_deref()));
        }
        let is_new =
            |screen: &&Arc<_>| !self.account.title_screen().is_some_and(|it| Arc::ptr_eq(it, screen));
        if let Some(screen) = self.title.as_ref().and_then(TitleFetch::screen).filter(is_new) {
            self.account.set_title(screen.clone());
        }
    }

    /// Where one of the title screen's assets is, once it has been downloaded.
    pub(crate) fn title_file(&self, hash: Hash) -> Option<PathBuf> {
        self.title.as_ref()?.file(hash)
    }

    fn found(&mut self, found: Result<ResolvedServer, JoinError>, settings: &Settings) {
        match (found, self.rejoining.take()) {
            (Ok(server), Some(recent)) if server.matches(&recent) => {
                let credential = server.credential(&recent.name, settings);
                self.go(LoginStep::Account(server));
                self.account.ask_for_password();
                self.join(&recent.name, credential);
            }
            (Ok(server), _) => self.go(LoginStep::Account(server)),
            (Err(JoinError::Changed { before, now, .. }), _) => self.go(LoginStep::Changed { before, now }),
            (Err(error), _) => self.fail(&error.into()),
        }
    }

    fn enter(&mut self, driver: Driver, settings: &mut Settings) -> ActiveConnection {
        if let LoginStep::Account(server) = &self.step {
            driver.with(|replica, _| server.remember(replica.name(), &replica.catalog().title, settings));
            self.joined = Some(server.clone());
        }
        self.go(LoginStep::Server);
        ActiveConnection(Arc::new(driver))
    }
}

fn account_form(place: &str, name: &str) -> AccountForm {
    AccountForm::new(place, name, rand::random())
}

impl Lobby for Login {
    fn heading(&self) -> &'static str {
        match self.step {
            _ if self.job.is_some() => lobby::CONNECTING,
            LoginStep::Server => tr!("Choose a world"),
            LoginStep::Changed { .. } => tr!("This server has changed"),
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
                // A connection takes a moment to say goodbye.
                let job = self.job.take();
                thread::spawn(move || drop(job));
                self.rejoining = None;
                self.account.press(press, settings);
            }
            (UiAction::Close | UiAction::Dismiss, _) => self.go(LoginStep::Server),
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
                    self.join(&name, credential);
                } else if let Some(provider) = self.account.take_provider() {
                    self.sign_in_with(&provider);
                }
            }
            _ => {}
        }
    }

    fn view(&self, settings: &Settings, screen: Screen) -> View {
        login_screens::view(self, settings, screen)
    }

    fn title_screen(&self) -> Option<&Arc<TitleScreen>> {
        self.account.title_screen()
    }
}

/// Applies the result of the background job, and returns to the login screen when the session ends.
pub(super) fn follow(
    mut commands: Commands,
    (connection, options): (Option<Res<ActiveConnection>>, Res<Options>),
    (mut login, mut presenter): (ResMut<Login>, ResMut<Presenter>),
    mut account: ResMut<AccountJob>,
) {
    let token = presenter.frame().events.iter().rev().find_map(|event| match event {
        Event::Token(token, _) => Some(token.clone()),
        _ => None,
    });
    if let (Some(token), Some(recent)) = (token, presenter.settings_mut().recent.first_mut()) {
        recent.token = Some(token);
    }
    login.locale = presenter.locale().map(str::to_owned);
    if let Some(connection) = login.follow_job(&mut presenter) {
        commands.insert_resource(connection);
    }
    account.server = login.joined.take().or(account.server.take());
    login.follow_title();
    // A screenshot fails with the reason instead.
    let Some(connection) = connection.filter(|_| options.screenshot.is_none()) else { return };
    match (connection.with(|replica, _| replica.is_quitting()), connection.state()) {
        (true, _) => connection.quit(),
        // Changing the password ends the session, and the job then begins another.
        (false, ConnectionState::Ended(reason)) if !account.is_running() => {
            let line = tr!("Disconnected: {reason}", reason = text::translatable(&reason));
            login.show_error(
                &connection.with(|replica, _| replica.personal().language.expand(&line).into_owned()),
            );
        }
        (false, _) => return,
    }
    commands.remove_resource::<ActiveConnection>();
}
