//! One client as a state machine: bytes and time go in, and bytes, events and poses come out.

use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::{Credential, FromClient, Overlay, Shown, ToClient};
use dee_client_protocol::snapshot::{Acks, Snapshot};
use dee_model::bits::Malformed;
use dee_model::catalog::{Catalog, World};
use dee_model::ids::{EntityId, SessionId, WorldId};
use dee_model::input::{Input, Steering};
use dee_model::time::{TICKS_PER_ROUND, Tick, Time};

use crate::clock::Clock;
use crate::collision::Solids;
use crate::events::{Event, Events};
use crate::fetcher::Fetching;
use crate::personal::Personal;
use crate::prediction::{Corrections, Prediction, Scene};
use crate::session::Session;
use crate::view::View;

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

/// A client, without its socket. Every `now` is from one clock, which need not agree with the cluster's.
#[derive(Debug)]
pub struct Replica {
    detail: Detail,
    pub(crate) session: Session,
    pub(crate) clock: Clock,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) avatar: Option<EntityId>,
    pub(crate) world: Option<World>,
    pub(crate) view: View,
    pub(crate) solids: Solids,
    pub(crate) overlay: Option<Overlay>,
    pub(crate) events: Events,
    pub(crate) personal: Personal,
    pub(crate) fetching: Fetching,
    /// When the connection was lost. What is drawn stands still from then.
    pub(crate) lost_at: Option<Time>,

    pub(crate) input: Input,
    pub(crate) prediction: Option<Prediction>,
    pub(crate) corrections: Corrections,
    /// Whether the server takes its own word for where it is.
    trusted: bool,
    stepped: Tick,
    acks: Option<Acks>,
    acks_are_news: bool,
    datagram_is_due: bool,
}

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
            events: Events::default(),
            personal: Personal::default(),
            fetching: Fetching::default(),
            lost_at: None,
            input: Input::default(),
            prediction: None,
            corrections: Corrections::default(),
            trusted: false,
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
                self.set_catalog(catalog);
                self.world = self.world.take().and_then(|old| Some(self.catalog.world(old.id)?.into_owned()));
            }
            ToClient::World(world) => self.enter(world),
            ToClient::Show(shown) if self.detail == Detail::Full => self.show(now, shown),
            ToClient::Show(_) => {}
            ToClient::Hide(id) => {
                self.view.entities.remove(&id);
                self.solids.remove(id);
            }
            ToClient::Fields { entity, whole, fields } => self.view.set_fields(entity, whole, fields),
            ToClient::Reply(reply) => {
                if self.session.replied(reply.number) {
                    self.announce(Event::Reply(reply));
                }
            }
            ToClient::Menu(target, entries) => {
                self.session.menu_arrived(target);
                self.announce(Event::Menu(target, entries));
            }
            ToClient::Notice(number, notice) => {
                if self.session.noticed(number) {
                    self.announce(notice.into());
                }
            }
            ToClient::Overlay(overlay) => self.overlay = Some(overlay),
            ToClient::Outward(id, outward) => {
                self.view.set_outward(id, outward);
                self.listen_to(now, id);
            }
            ToClient::Play(id, begun) => {
                self.view.play(id, begun);
                self.listen_to(now, id);
            }
            ToClient::Held(held) => drop(self.personal.revise().held.insert(held.entity, held)),
            ToClient::Released(id) => drop(self.personal.revise().held.remove(&id)),
            ToClient::Cooldown(id, verb, until) => {
                self.personal.cool(self.cluster_time(now), (id, verb), until)
            }
            ToClient::Dialog(dialog) => self.personal.revise().dialog = dialog,
            ToClient::Panel(panel) => self.personal.revise().panel = panel,
            ToClient::Armed(weapon) => self.personal.revise().weapon = weapon,
            ToClient::Signal(signal) => self.announce(Event::Signal(signal)),
            ToClient::Chunk(chunk) => self.chunk_arrived(now, &chunk),
            ToClient::Token(token, expires) => {
                self.session.set_credential(Credential::Token(token.clone()));
                self.announce(Event::Token(token, expires));
            }
            ToClient::Export { world, lua } => self.announce(Event::Export(world, lua)),
            ToClient::Trusted(trusted) => self.trusted = trusted,
        }
    }

    fn show(&mut self, now: Time, shown: Shown) {
        let (id, drawn) = (shown.entity, self.render_time(now));
        let Some(entity) = self.view.show(shown, drawn) else { return };
        self.solids.put(id, entity, &self.catalog, self.avatar);
        self.need_colliders(id);
        self.listen_to(now, id);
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
        self.clock.observe(now, snapshot.tick.start(), snapshot.sequence);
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
        while let Some(fetch) = self.fetching.downloads.poll(now) {
            self.session.say(FromClient::Fetch(fetch));
        }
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
            Some(prediction) => InputPacket {
                claim: prediction.claim().filter(|_| self.trusted),
                ..prediction.packet(self.acks)
            },
            None => InputPacket { acks: self.acks, ..InputPacket::default() },
        };
        (std::mem::take(&mut self.acks_are_news) || !packet.inputs.is_empty()).then(|| packet.encode())
    }

    fn welcome(&mut self, now: Time, avatar: EntityId, catalog: Arc<Catalog>, stamp: Time) {
        self.session.welcomed();
        self.clock.set(now, stamp);
        self.clear_view();
        self.avatar = Some(avatar);
        self.set_catalog(catalog);
        self.personal.reset();
        self.fetching.downloads.reconnected();
        self.trusted = false;
        self.world = None;
        self.lost_at = None;
        self.prediction = None;
        self.stepped = now.tick();
        self.acks = None;
        self.acks_are_news = false;
    }

    fn enter(&mut self, world: WorldId) {
        if self.world.as_ref().is_some_and(|before| before.id != world) {
            self.clear_view();
        }
        self.world = self.catalog.world(world).map(|world| world.into_owned());
    }

    fn clear_view(&mut self) {
        self.view.entities.clear();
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
        let (cluster_time, render_time) = (self.clock.cluster_time(now), self.clock.render_time(now));
        let world = self.world.as_ref();
        let scene =
            Scene { now, cluster_time, render_time, world, view: &self.view, solids: &mut self.solids };
        Some((self.prediction.as_mut()?, scene))
    }
}
