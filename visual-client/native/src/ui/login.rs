//! The way into a world: choosing a server, then an account, and coming back out.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use bevy::prelude::*;
use dee_client_protocol::message::{Credential, GuestProof, check_name};
use dee_connection::{Driver, JoinError};
use dee_model::fingerprint::Fingerprint;
use dee_model::limits::MAX_NAME_CHARS;
use dee_replica::{ConnectionState, Event};

use super::game_ui::Play;
use super::joining::Place;
use super::text_field::Line;
use super::ui_action::{Press, Way};
use super::{labels, names};
use crate::frame::{Link, News};
use crate::options::Options;
use crate::settings::{Recent, Settings};

const MAX_ADDRESS_CHARS: usize = 260;
const MAX_PASSWORD_CHARS: usize = 256;
const MAX_COMPLAINT_CHARS: usize = 400;

#[derive(Resource, Default)]
pub(super) struct Door {
    pub(super) step: Step,
    pub(super) address: Line,
    /// The name, the password, and the password again.
    pub(super) account: [Line; 3],
    /// The field that is typed in.
    pub(super) caret: usize,
    pub(super) complaint: Option<String>,
    /// What is waiting on the network. Dropping it gives up, and leaves any world that it then gets into.
    pub(super) job: Option<JoinHandle<Outcome>>,
    /// The entry that is being gone back to.
    rejoining: Option<Recent>,
}

#[derive(Default)]
pub(super) enum Step {
    #[default]
    Server,
    /// The certificate is not the one that was remembered.
    Changed {
        before: String,
        now: Fingerprint,
    },
    Account(Place, Way),
}

pub(super) enum Outcome {
    Found(Result<Place, JoinError>),
    Joined(Result<Driver>),
}

/// Joins the world that the command line names, if it names one. If that wants an account, the window asks.
pub(crate) fn start(app: &mut App, options: &Options) -> Result<()> {
    let mut settings = app.world_mut().resource_mut::<Settings>();
    let mut door = Door::new(settings.recent.first().map_or("", |recent| &recent.address), &options.name);
    if let Some(gateways) = options.gateways() {
        let place = Place::named(gateways);
        door = Door {
            step: Step::Account(place.clone(), Way::SignIn),
            caret: 1,
            ..Door::new(&place.address, &options.name)
        };
        match place.join(&options.name, place.credential(&options.name, &settings)) {
            Ok(driver) => {
                let link = door.enter(driver, &mut settings);
                app.insert_resource(link);
            }
            Err(error) if options.screenshot.is_none() && refusal(&error).is_some() => door.fail(&error),
            Err(error) => return Err(error),
        }
    }
    app.insert_resource(door);
    Ok(())
}

/// Why a server said no, if it did and is the one that was meant.
fn refusal(error: &anyhow::Error) -> Option<&str> {
    let is_about_identity =
        |reason: &str| ["certificate", "fingerprint is"].iter().any(|it| reason.contains(it));
    match error.downcast_ref() {
        Some(JoinError::Refused(_, reason)) if !is_about_identity(reason) => Some(reason),
        _ => None,
    }
}

impl Door {
    fn new(address: &str, name: &str) -> Self {
        let mut door = Self { address: Line::new(address, MAX_ADDRESS_CHARS), ..default() };
        door.name(name);
        door.wipe_passwords();
        door
    }

    fn name(&mut self, name: &str) {
        self.account[0] = Line::new(name, MAX_NAME_CHARS);
    }

    fn wipe_passwords(&mut self) {
        self.account[1..].fill_with(|| Line::secret(MAX_PASSWORD_CHARS));
    }

    pub(super) fn heading(&self) -> &'static str {
        match self.step {
            _ if self.job.is_some() => "Connecting…",
            Step::Server => "Choose a world",
            Step::Changed { .. } => "This server has changed",
            Step::Account(_, way) => way.label(),
        }
    }

    pub(super) fn line(&mut self) -> Option<&mut Line> {
        match self.step {
            _ if self.job.is_some() => None,
            Step::Server => Some(&mut self.address),
            Step::Changed { .. } => None,
            Step::Account(..) => self.account.get_mut(self.caret),
        }
    }

    fn go(&mut self, step: Step) {
        (self.step, self.caret, self.complaint) = (step, 0, None);
    }

    fn complain(&mut self, complaint: &str) {
        let complaint = labels::line(complaint.trim_end_matches('.'), MAX_COMPLAINT_CHARS);
        let mut letters = complaint.chars();
        self.complaint = Some(
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect(),
        );
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.complain(&refusal(error).map_or_else(|| format!("{error:#}"), str::to_owned));
    }

    pub(super) fn press(&mut self, press: &Press, settings: &mut Settings) {
        match (press, &mut self.step) {
            (Press::Close, _) if self.job.is_some() => (self.job, self.rejoining) = (None, None),
            (Press::Close, _) => {
                self.wipe_passwords();
                self.go(Step::Server);
            }
            (Press::Field(place), _) => self.caret = *place,
            (Press::Submit, Step::Server) => self.find(None),
            (Press::Trust, &mut Step::Changed { now, .. }) => self.find(Some(now)),
            (Press::Rejoin(place), _) => {
                let Some(recent) = settings.recent.get(*place) else { return };
                *self = Self { rejoining: Some(recent.clone()), ..Self::new(&recent.address, &recent.name) };
                self.find(None);
            }
            (Press::Forget(place), _) if *place < settings.recent.len() => _ = settings.recent.remove(*place),
            (Press::Way(chosen), Step::Account(_, way)) => {
                (*way, self.caret, self.complaint) = (*chosen, 0, None)
            }
            (Press::InventName, _) => self.name(&names::invent(&mut rand::rng())),
            (Press::Submit, &mut Step::Account(_, way)) => self.submit(way),
            _ => {}
        }
    }

    fn find(&mut self, accepted: Option<Fingerprint>) {
        let address = self.address.text().trim().to_owned();
        if address.is_empty() {
            return self.complain("type the address of a server");
        }
        self.go(Step::Server);
        self.job = Some(thread::spawn(move || Outcome::Found(Place::find(&address, accepted))));
    }

    fn submit(&mut self, way: Way) {
        let [name, password, again] = self.account.each_ref().map(Line::text);
        let next = self.caret + 1;
        match (way, check_name(name.trim())) {
            (_, Err(rule)) => self.complain(&rule),
            _ if next < way.fields() && self.account[next].text().is_empty() => self.caret = next,
            (Way::Guest, _) => self.join(Credential::Guest(GuestProof::default())),
            (Way::SignIn, _) => self.join(Credential::Password(password)),
            (Way::SignUp, _) if password != again => {
                self.wipe_passwords();
                self.caret = 1;
                self.complain("the two passwords differ");
            }
            (Way::SignUp, _) => self.join(Credential::SignUp(password, GuestProof::default())),
        }
    }

    fn join(&mut self, credential: Credential) {
        let Step::Account(place, _) = &self.step else { return };
        let (place, name) = (place.clone(), self.account[0].text());
        self.complaint = None;
        self.job = Some(thread::spawn(move || Outcome::Joined(place.join(name.trim(), credential))));
    }

    fn found(&mut self, found: Result<Place, JoinError>, settings: &Settings) {
        match (found, self.rejoining.take()) {
            (Ok(place), Some(recent)) if place.is_that_of(&recent) => {
                let credential = place.credential(&recent.name, settings);
                self.go(Step::Account(place, Way::SignIn));
                self.caret = 1;
                self.join(credential);
            }
            (Ok(place), _) => self.go(Step::Account(place, Way::Guest)),
            (Err(JoinError::Changed { before, now, .. }), _) => self.go(Step::Changed { before, now }),
            (Err(error), _) => self.fail(&error.into()),
        }
    }

    fn enter(&mut self, driver: Driver, settings: &mut Settings) -> Link {
        if let Step::Account(place, _) = &self.step {
            driver.with(|replica, _| place.remember(replica.name(), &replica.catalog().title, settings));
        }
        self.wipe_passwords();
        self.go(Step::Server);
        Link(Arc::new(driver))
    }
}

/// Takes up what the network has answered, and comes back to the door when a world ends the session.
pub(super) fn follow(
    mut commands: Commands,
    (link, options): (Option<Res<Link>>, Res<Options>),
    mut news: MessageReader<News>,
    (mut door, mut play, mut settings): (ResMut<Door>, ResMut<Play>, ResMut<Settings>),
) {
    for news in news.read() {
        if let Event::Token(token, _) = &**news {
            settings.recent.first_mut().into_iter().for_each(|recent| recent.token = Some(token.clone()));
        }
    }
    match door.job.take_if(|job| job.is_finished()).map(JoinHandle::join) {
        Some(Ok(Outcome::Found(found))) => door.found(found, &settings),
        Some(Ok(Outcome::Joined(Ok(driver)))) => {
            *play = Play { is_newcomer: matches!(door.step, Step::Account(_, Way::SignUp)), ..default() };
            commands.insert_resource(door.enter(driver, &mut settings));
        }
        Some(Ok(Outcome::Joined(Err(error)))) => {
            door.wipe_passwords();
            door.caret = door.caret.min(1);
            door.fail(&error);
        }
        Some(Err(panic)) => std::panic::resume_unwind(panic),
        None => {}
    }
    // A screenshot fails with the reason instead.
    let Some(link) = link.filter(|_| options.screenshot.is_none()) else { return };
    match (link.with(|replica, _| replica.is_quitting()), link.state()) {
        (true, _) => link.quit(),
        (false, ConnectionState::Ended(reason)) => door.complain(&format!("disconnected: {reason}")),
        (false, _) => return,
    }
    *play = default();
    commands.remove_resource::<Link>();
}
