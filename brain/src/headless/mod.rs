//! A player who acts one step at a time and waits for each outcome, as the text client and the HTTP API do.

mod movement;
mod screens;
mod situation;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use dee_client_protocol::message::{Credential, MenuEntry};
use dee_connection::{Driver, Gateways, JoinError, JoinOptions};
use dee_model::ids::EntityId;
use dee_model::interface::PlayerRefusal;
use dee_model::interface::Verb;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_replica::{ConnectionState, Event, Replica};

use self::movement::Held;
pub use self::movement::{Aim, MAX_PRESS};
pub use self::screens::{ItemKind, ReadScreen, ScreenItem, translated_panel};
pub use self::situation::{LieOfLand, ModeState, Ride, Situation};

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How long a reply is waited for. A verb may wait on a zone, or on a process that is restarting.
const REPLY_TIMEOUT: Duration = Duration::from_secs(20);
/// How long the view is given to fill, and the last steps of a walk to reach the zone.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(3);
/// The view has filled once it has not grown for this long.
const VIEW_QUIET_TIME: Duration = Duration::from_millis(200);
const LINES_KEPT: usize = 500;

/// Something that a player sees or holds.
#[derive(Clone, Debug, PartialEq)]
pub struct SeenEntity {
    pub entity: EntityId,
    /// The name of its type.
    pub entity_type: String,
    /// What players read as its name.
    pub label: String,
    /// Where it is; nowhere if it is held.
    pub position: Option<Vector>,
    /// Metres from the avatar's centre to its box.
    pub distance_m: f64,
    /// Whether it has verbs, is a player or is a creature.
    pub notable: bool,
}

#[derive(Default)]
struct Inbox {
    replies: BTreeMap<u64, Option<String>>,
    menus: BTreeMap<EntityId, Vec<MenuEntry>>,
    lines: VecDeque<(u64, String)>,
}

/// A player in a world. It quits when dropped.
pub struct HeadlessPlayer {
    driver: Driver,
    inbox: Mutex<Inbox>,
    /// Held while it walks, since it can walk only one way at a time.
    walking: Mutex<()>,
    held: Mutex<Held>,
}

impl HeadlessPlayer {
    /// Joins a world, and returns once it can see its surroundings.
    pub fn enter(
        name: &str,
        credential: Credential,
        gateways: impl Into<Gateways>,
    ) -> Result<Self, JoinError> {
        Self::enter_with(name, credential, gateways, None, |_| true)
    }

    /// The same for a reader of this locale. While a gateway is full, `keep_waiting` is given the place in its queue.
    pub fn enter_with(
        name: &str,
        credential: Credential,
        gateways: impl Into<Gateways>,
        locale: Option<String>,
        keep_waiting: impl FnMut(u32) -> bool,
    ) -> Result<Self, JoinError> {
        let driver = Driver::dial(name, credential, gateways, JoinOptions { cache: None, locale })?;
        driver.wait_until_in(keep_waiting)?;
        let player =
            Self { driver, inbox: Mutex::default(), walking: Mutex::default(), held: Mutex::default() };
        player.let_view_fill();
        Ok(player)
    }

    /// Waits until the avatar is placed and nothing more is coming into view.
    pub fn let_view_fill(&self) {
        let mut last = (0, Instant::now());
        self.wait(SETTLE_TIMEOUT, |replica, _| {
            let seen = replica.entities().count();
            if seen > last.0 || replica.movement().is_none() || replica.awaits_colliders() {
                last = (seen, Instant::now());
            }
            (last.1.elapsed() > VIEW_QUIET_TIME).then_some(())
        });
    }

    /// Why it has been put out, if it has.
    pub fn ending(&self) -> Option<String> {
        if let ConnectionState::Ended(reason) = self.driver.state() { Some(reason) } else { None }
    }

    /// Whether it is in the world, and has not lost its gateway.
    pub fn is_connected(&self) -> bool {
        self.driver.state() == ConnectionState::Connected
    }

    /// Lends its replica, with the time on that one's clock.
    pub fn with<T>(&self, borrow: impl FnOnce(&mut Replica, Time) -> T) -> T {
        self.driver.with(borrow)
    }

    /// The latest lines that it has been told or has heard, from the one after that number.
    pub fn lines_after(&self, number: u64) -> Vec<(u64, String)> {
        self.with(|replica, _| {
            self.updated_inbox(replica).lines.iter().filter(|it| it.0 > number).cloned().collect()
        })
    }

    /// What it holds and sees, itself included, nearest first.
    pub fn surroundings(&self) -> Vec<SeenEntity> {
        let mut all: Vec<_> = self.with(|replica, now| {
            let known = replica.personal().held.keys().copied().chain(replica.entities().map(|(id, _)| id));
            known.filter_map(|entity| sight(replica, now, entity)).collect()
        });
        all.sort_by(|a, b| a.distance_m.total_cmp(&b.distance_m).then(a.entity.cmp(&b.entity)));
        all.dedup_by_key(|seen| seen.entity);
        all
    }

    /// One thing that it holds or sees.
    pub fn sight(&self, entity: EntityId) -> Option<SeenEntity> {
        self.with(|replica, now| sight(replica, now, entity))
    }

    /// An entity's verbs, each with why it is not on offer if it is not.
    pub fn menu(&self, target: EntityId) -> Vec<(Verb, Option<String>)> {
        self.with(|replica, _| {
            self.updated_inbox(replica).menus.remove(&target);
            replica.ask_menu(target);
        });
        let described = self.wait(REPLY_TIMEOUT, |replica, _| {
            let (entries, of) =
                (self.updated_inbox(replica).menus.get(&target)?.clone(), replica.type_of(target));
            let verbs =
                entries.into_iter().filter_map(|entry| Some((of?.verb(&entry.verb)?.clone(), entry.refusal)));
            Some(verbs.collect())
        });
        described.unwrap_or_default()
    }

    /// Waits for all that the rules have said so far, since a menu comes back behind it.
    pub fn catch_up(&self) {
        self.with(|replica, _| replica.avatar()).into_iter().for_each(|avatar| drop(self.menu(avatar)));
    }

    /// Has the replica send a numbered verb, and says why that was refused, if it was.
    pub fn request(&self, send: impl FnOnce(&mut Replica) -> u64) -> Result<(), PlayerRefusal> {
        self.outcome(self.with(|replica, _| send(replica))).unwrap_or_else(|| {
            Err(self
                .ending()
                .unwrap_or_else(|| "The server has not answered; it may yet happen.".into())
                .into())
        })
    }

    /// Waits for the reply to the verb of this number. Without one, the verb may or may not happen.
    pub fn outcome(&self, number: u64) -> Option<Result<(), PlayerRefusal>> {
        let reply =
            self.wait(REPLY_TIMEOUT, |replica, _| self.updated_inbox(replica).replies.remove(&number));
        self.follow_seat();
        reply.map(|refusal| refusal.map_or(Ok(()), |reason| Err(reason.into())))
    }

    fn wait<T>(&self, timeout: Duration, mut poll: impl FnMut(&mut Replica, Time) -> Option<T>) -> Option<T> {
        let deadline = Instant::now() + timeout;
        loop {
            let found = self.with(&mut poll);
            if found.is_some() || Instant::now() > deadline || self.ending().is_some() {
                return found;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn updated_inbox(&self, replica: &mut Replica) -> MutexGuard<'_, Inbox> {
        let mut inbox = self.inbox.lock().unwrap_or_else(PoisonError::into_inner);
        inbox.menus.retain(|entity, _| replica.type_of(*entity).is_some());
        while let Some(event) = replica.poll_event() {
            match event {
                Event::Reply(reply) => drop(inbox.replies.insert(reply.number, reply.refusal)),
                Event::Menu(entity, entries) => drop(inbox.menus.insert(entity, entries)),
                Event::Told(line) => inbox.note(line),
                Event::Chat(chat) => inbox.note(chat.to_string()),
                Event::Signal(_) | Event::Token(..) | Event::Export(..) => {}
            }
        }
        inbox
    }
}

impl Inbox {
    fn note(&mut self, line: String) {
        let number = self.lines.back().map_or(1, |(last, _)| last + 1);
        if self.lines.len() == LINES_KEPT {
            self.lines.pop_front();
        }
        self.lines.push_back((number, line));
    }
}

fn sight(replica: &Replica, now: Time, entity: EntityId) -> Option<SeenEntity> {
    let of = replica.type_of(entity)?;
    // A thing that has just been picked up stays in view until its zone has removed the body.
    let seen = replica.entity(entity).filter(|_| !replica.personal().held.contains_key(&entity));
    let pose = seen.map(|seen| seen.motion().pose_at(replica.cluster_time(now)));
    let here = replica.movement().map(|movement| movement.position).unwrap_or_default();
    let named = seen
        .and_then(|seen| seen.visual_state.as_ref())
        .is_some_and(|visual_state| visual_state.name.is_some());
    Some(SeenEntity {
        entity,
        entity_type: of.name.clone(),
        label: replica.label(entity)?,
        position: pose.map(|pose| pose.position),
        distance_m: pose.map_or(0.0, |pose| of.bounds(&pose).distance_squared(here).sqrt()),
        notable: named || of.brain.is_some() || of.verbs.iter().any(|verb| !verb.hidden),
    })
}
