//! One client as a state machine: bytes and time go in, and bytes, events and poses come out.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use dee_protocol::bits::Malformed;
use dee_protocol::catalog::{Catalog, World};
use dee_protocol::client::{FromClient, MenuEntry, Notice, Overlay, Reply, ToClient};
use dee_protocol::ids::{EntityId, SessionId, WorldId};
use dee_protocol::input::{Input, InputPacket, Steering, Walker};
use dee_protocol::snapshot::{Acks, Snapshot};
use dee_protocol::space::Pose;
use dee_protocol::time::{TICKS_PER_ROUND, Tick, Time};
use dee_protocol::value::Value;

use crate::clock::{Clock, INTERPOLATION_DELAY};
use crate::prediction::{Corrections, Prediction, Scene};
use crate::session::Session;
use crate::solids::Solids;
use crate::view::{Entity, View};

/// The most steps taken at once. A client that stalls for longer loses the rest.
const MAX_CATCH_UP_TICKS: u64 = 30;

/// How much of the work of a client a replica does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// All of it.
    Full,
    /// Only what the server can tell: it keeps no view and predicts nothing, so a bot costs little.
    Light,
}

/// Something that the player should know of.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A verb's outcome, once for each [`Replica::act`].
    Reply(Reply),
    /// An entity's verbs.
    Menu(EntityId, Vec<MenuEntry>),
    /// A line from the rules, once.
    Told(String),
}

/// A client, without its socket. Every `now` is from one clock, which need not agree with the cluster's.
#[derive(Debug)]
pub struct Replica {
    detail: Detail,
    session: Session,
    clock: Clock,
    catalog: Arc<Catalog>,
    avatar: Option<EntityId>,
    world: Option<WorldId>,
    view: View,
    solids: Solids,
    overlay: Option<Overlay>,
    events: VecDeque<Event>,
    /// When the connection was lost. What is drawn stands still from then.
    lost_at: Option<Time>,

    input: Input,
    prediction: Option<Prediction>,
    corrections: Corrections,
    stepped: Tick,
    acks: Option<Acks>,
    acks_are_news: bool,
    datagram_is_due: bool,
}

/// What the connection feeds in and takes out.
impl Replica {
    /// A client of this account that has yet to connect. Draw `session` at random.
    pub fn new(name: &str, session: SessionId, detail: Detail) -> Self {
        Self {
            detail,
            session: Session::new(name, session),
            clock: Clock::default(),
            catalog: Arc::default(),
            avatar: None,
            world: None,
            view: View::default(),
            solids: Solids::default(),
            overlay: None,
            events: VecDeque::new(),
            lost_at: None,
            input: Input::default(),
            prediction: None,
            corrections: Corrections::default(),
            stepped: Tick::default(),
            acks: None,
            acks_are_news: false,
            datagram_is_due: false,
        }
    }

    /// A connection has opened. If there was one before, the session resumes.
    pub fn connected(&mut self, now: Time) {
        self.disconnected(now);
        self.session.connected();
    }

    /// The connection has gone. The view stays as it was until the next one is welcomed.
    pub fn disconnected(&mut self, now: Time) {
        self.session.disconnected();
        self.lost_at.get_or_insert(now);
    }

    /// A reliable message has arrived.
    pub fn receive(&mut self, now: Time, message: ToClient) {
        match message {
            ToClient::Welcome { avatar, catalog, now: stamp } => self.welcome(now, avatar, catalog, stamp),
            ToClient::Catalog(catalog) => {
                self.catalog = catalog;
                self.solids = Solids::of(&self.view, &self.catalog, self.avatar);
            }
            ToClient::World(world) => self.enter(world),
            ToClient::Show(shown) if self.detail == Detail::Full => {
                let (id, drawn) = (shown.entity, self.render_time(now));
                let entity = self.view.show(shown, drawn);
                self.solids.put(id, entity, &self.catalog, self.avatar);
            }
            ToClient::Show(_) => {}
            ToClient::Hide(id) => {
                self.view.entities.remove(&id);
                self.solids.remove(id);
            }
            ToClient::Fields { entity, whole, fields } => self.view.set_fields(entity, whole, fields),
            ToClient::Reply(reply) => {
                if self.session.replied(reply.number) {
                    self.events.push_back(Event::Reply(reply));
                }
            }
            ToClient::Menu(target, entries) => {
                self.session.menu_arrived(target);
                self.events.push_back(Event::Menu(target, entries));
            }
            ToClient::Notice(number, Notice::Tell(line)) => {
                if self.session.noticed(number) {
                    self.events.push_back(Event::Told(line));
                }
            }
            ToClient::Overlay(overlay) => self.overlay = Some(overlay),
        }
    }

    /// A datagram has arrived. One that overtakes the welcome is dropped.
    pub fn receive_datagram(&mut self, now: Time, datagram: &[u8]) -> Result<(), Malformed> {
        if !self.session.is_admitted() {
            return Ok(());
        }
        let about = self.clock.cluster_time(now).tick();
        let snapshot = match self.detail {
            Detail::Full => Snapshot::decode(datagram, about)?,
            Detail::Light => Snapshot::decode_head(datagram, about)?,
        };
        self.clock.observe(now, snapshot.tick.start());
        let drawn = self.render_time(now);
        let mut all_known = true;
        for (id, motion) in snapshot.motions {
            match self.view.moved(id, motion, drawn) {
                Some(entity) => self.solids.moved(id, entity, &self.catalog),
                None => all_known = false,
            }
        }
        if let Some(steering) = snapshot.steering {
            self.steer(now, snapshot.tick, steering);
        }
        if all_known {
            self.acks = Some(Acks::with(self.acks, snapshot.sequence));
            self.acks_are_news = true;
        }
        Ok(())
    }

    /// Takes one predicted step for each tick that has passed, and readies a datagram once a round.
    pub fn advance(&mut self, now: Time) {
        let tick = now.tick();
        if tick <= self.stepped || !self.session.is_admitted() {
            return;
        }
        self.datagram_is_due |= tick.0 / TICKS_PER_ROUND != self.stepped.0 / TICKS_PER_ROUND;
        let steps = tick.since(self.stepped).min(MAX_CATCH_UP_TICKS);
        self.stepped = tick;
        let input = self.input;
        if let Some((prediction, mut scene)) = self.predicting(now) {
            (0..steps).for_each(|_| prediction.step(input, &mut scene));
        }
    }

    /// The next reliable message to send.
    pub fn poll_message(&mut self) -> Option<FromClient> {
        self.session.poll()
    }

    /// This round's datagram, if there is an input or an acknowledgement to send.
    pub fn poll_datagram(&mut self) -> Option<Bytes> {
        if !std::mem::take(&mut self.datagram_is_due) || !self.session.is_admitted() {
            return None;
        }
        let packet = match &self.prediction {
            Some(prediction) => prediction.packet(self.acks),
            None => InputPacket { acks: self.acks, ..InputPacket::default() },
        };
        (std::mem::take(&mut self.acks_are_news) || !packet.inputs.is_empty()).then(|| packet.encode())
    }

    fn welcome(&mut self, now: Time, avatar: EntityId, catalog: Arc<Catalog>, stamp: Time) {
        self.session.welcomed();
        self.clock.set(now, stamp);
        self.clear_view();
        self.catalog = catalog;
        self.avatar = Some(avatar);
        self.world = None;
        self.lost_at = None;
        self.prediction = None;
        self.stepped = now.tick();
        self.acks = None;
        self.acks_are_news = false;
    }

    fn enter(&mut self, world: WorldId) {
        if self.world.replace(world).is_some_and(|before| before != world) {
            self.clear_view();
        }
    }

    fn clear_view(&mut self) {
        self.view = View::default();
        self.solids = Solids::default();
        self.overlay = None;
    }

    fn steer(&mut self, now: Time, tick: Tick, steering: Steering) {
        let predicts = self.detail == Detail::Full;
        let Some((prediction, mut scene)) = self.predicting(now) else {
            self.prediction = Some(Prediction::new(steering, tick));
            return;
        };
        if let Some(gap_m) = prediction.steer(tick, steering, &mut scene).filter(|_| predicts) {
            self.corrections.count += 1;
            self.corrections.largest_m = self.corrections.largest_m.max(gap_m);
        }
    }

    /// A light replica has no view, so its steps go nowhere and its avatar is where the zone last said.
    fn predicting(&mut self, now: Time) -> Option<(&mut Prediction, Scene<'_>)> {
        let world = self.world.and_then(|world| self.catalog.worlds.get(&world));
        let cluster_time = self.clock.cluster_time(now);
        let scene = Scene { now, cluster_time, world, view: &self.view, solids: &mut self.solids };
        Some((self.prediction.as_mut()?, scene))
    }
}

/// What the player does.
impl Replica {
    /// What to do with every tick from now on.
    pub fn set_input(&mut self, input: Input) {
        self.input = input;
    }

    /// Uses a verb, now or once connected. Returns the number that its [`Event::Reply`] will have.
    pub fn act(&mut self, target: EntityId, verb: &str, args: Vec<(String, Value)>) -> u64 {
        let (number, refusal) = self.session.act(target, verb, args);
        if refusal.is_some() {
            self.events.push_back(Event::Reply(Reply { number, refusal }));
        }
        number
    }

    /// Asks for an entity's verbs, which come as an [`Event::Menu`].
    pub fn ask_menu(&mut self, target: EntityId) {
        self.session.ask_menu(target);
    }

    /// Starts or stops asking how the view is spread over nodes.
    pub fn set_overlay(&mut self, on: bool) {
        self.session.set_overlay(on);
        self.overlay = None;
    }

    /// Leaves the world. The gateway then closes the connection.
    pub fn quit(&mut self) {
        self.session.quit();
    }

    /// The next thing that the player should know of.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }
}

/// What the player sees.
impl Replica {
    /// The account.
    pub fn name(&self) -> &str {
        self.session.name()
    }

    /// Whether the present connection has been welcomed.
    pub fn is_admitted(&self) -> bool {
        self.session.is_admitted()
    }

    /// Whether [`Self::quit`] has been called.
    pub fn is_quitting(&self) -> bool {
        self.session.is_quitting()
    }

    /// Whether every input has been applied, and every verb and menu answered.
    pub fn settled(&self) -> bool {
        self.session.is_settled() && self.prediction.as_ref().is_none_or(Prediction::is_settled)
    }

    /// The game. It is empty until the first welcome.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// The world that the avatar is in.
    pub fn world(&self) -> Option<&World> {
        self.catalog.worlds.get(&self.world?)
    }

    /// The player's entity.
    pub fn avatar(&self) -> Option<EntityId> {
        self.avatar
    }

    /// The avatar after every input so far; nothing until a zone has said where it is.
    pub fn walker(&self) -> Option<Walker> {
        self.prediction.as_ref().map(Prediction::walker)
    }

    /// How wrong the prediction has been.
    pub fn corrections(&self) -> Corrections {
        self.corrections
    }

    /// An entity in view.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.view.entities.get(&id)
    }

    /// Every entity in view.
    pub fn entities(&self) -> impl Iterator<Item = (EntityId, &Entity)> {
        self.view.entities.iter().map(|(&id, entity)| (id, entity))
    }

    /// How the view is spread over nodes, once [asked for](Self::set_overlay).
    pub fn overlay(&self) -> Option<&Overlay> {
        self.overlay.as_ref()
    }

    /// The instant on the cluster clock at which others are drawn.
    pub fn render_time(&self, now: Time) -> Time {
        self.drawn_clock(now) - INTERPOLATION_DELAY
    }

    fn drawn_clock(&self, now: Time) -> Time {
        self.clock.cluster_time(self.lost_at.unwrap_or(now))
    }

    /// Where to draw an entity: the avatar where it is predicted to be, and others where they lately were.
    pub fn drawn(&self, id: EntityId, now: Time) -> Option<Pose> {
        match &self.prediction {
            Some(prediction) if self.avatar == Some(id) => {
                Some(prediction.drawn(now, &self.view, self.drawn_clock(now)))
            }
            _ => Some(self.entity(id)?.pose_at(self.render_time(now))),
        }
    }
}
