//! What a gateway keeps for each client, which is a player or, in a brain node, a creature.
//!
//! A creature has no connection, view or snapshots. It reads the mirror directly, and what it does takes the same
//! path, with the same checks, as what a player does. No message names an actor: whatever a client sends is done by
//! that client's avatar.

mod congestion;
mod creature_input;
mod detail_level;
mod feed;
mod fetches;
mod inputs;
mod land;
mod location;
mod moving;
mod presses;
mod reach;
mod session;
mod snapshots;
mod steering;
mod stream;
mod verbs;
mod view;

use std::net::SocketAddr;
use std::sync::Arc;

use dee_client_protocol::download::Fetch;
use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::{Act, Reply, ToClient};
use dee_cluster_protocol::message::{ToConceptual, Violation};
use dee_cluster_protocol::role::Outbox;
use dee_model::catalog::Catalog;
use dee_model::ids::{ConnectionId, ContentVersion, EntityId, NodeId, WorldId};
use dee_model::input::PlayerState;
use dee_model::rate::{Rate, RateLimiter};
use dee_model::space::Vector;
use dee_model::time::Time;

use self::feed::Feed;
use self::inputs::InputQueue;
pub(crate) use self::land::NEAR_M;
use self::location::AvatarLocation;
use self::moving::Moving;
use self::reach::Observer;
use self::session::Session;
use self::steering::Steering;
use self::verbs::VerbRelay;
pub(crate) use self::view::View;
use crate::applicant::Applicant;
use crate::error::ClientError;
use crate::languages::Languages;
use crate::mirror::{Mirror, Viewer};
use crate::output::{CreatureEvent, InputBatch, Outputs};
use crate::round::Round;
use crate::slot::ClientSlot;
use crate::zones::{WatchedZones, ZoneWatcher};

/// For reliable messages of any kind. A client that exceeds it is disconnected.
const MESSAGE_RATE: Rate = Rate::per_second(500, 2000);

#[derive(Debug)]
pub(crate) struct Client {
    session: Session,
    feed: Feed,
    verbs: VerbRelay,
    steering: Steering,
    location: AvatarLocation,
    zones: Option<WatchedZones>,
    moving: Moving,
    message_limiter: RateLimiter,
}

impl Client {
    pub(crate) fn player(slot: ClientSlot, applicant: Applicant) -> Self {
        Self::new(slot, applicant.connection, Session::player(applicant))
    }

    pub(crate) fn creature(slot: ClientSlot, connection: ConnectionId, creature: EntityId) -> Self {
        Self::new(slot, connection, Session::creature(creature))
    }

    pub(crate) fn visitor(slot: ClientSlot, connection: ConnectionId) -> Self {
        Self::new(slot, connection, Session::default())
    }

    fn new(slot: ClientSlot, connection: ConnectionId, session: Session) -> Self {
        Self {
            feed: Feed::new(slot, connection, session.is_creature()),
            session,
            verbs: VerbRelay::new(connection),
            steering: Steering::default(),
            location: AvatarLocation::default(),
            zones: None,
            moving: Moving::default(),
            message_limiter: RateLimiter::default(),
        }
    }

    pub(crate) fn connection(&self) -> ConnectionId {
        self.feed.connection()
    }

    pub(crate) fn avatar(&self) -> Option<EntityId> {
        self.session.avatar()
    }

    pub(crate) fn is_creature(&self) -> bool {
        self.session.is_creature()
    }

    pub(crate) fn is_visitor(&self) -> bool {
        self.session.is_visitor()
    }

    pub(crate) fn viewer(&self) -> Viewer<'_> {
        self.feed.view().viewer(self.avatar())
    }

    /// Where a zone had the avatar at the last round.
    pub(crate) fn position(&self) -> Option<(WorldId, Vector)> {
        self.location.in_zone()
    }

    pub(crate) fn feed(&self) -> &Feed {
        &self.feed
    }

    pub(crate) fn feed_mut(&mut self) -> &mut Feed {
        &mut self.feed
    }

    pub(crate) fn steering(&mut self) -> &mut Steering {
        &mut self.steering
    }

    pub(crate) fn inputs(&self) -> &InputQueue {
        self.steering.inputs()
    }

    // Joining and leaving

    /// Asks the rules to admit a player.
    pub(crate) fn request_admission(&self, rules: NodeId, out: &mut Outbox) {
        if let Some(request) =
            self.session.connect_request(self.connection()).filter(|_| !self.moving.is_superseded())
        {
            out.send(rules, request);
        }
    }

    /// Earlier rules may have lost their last changes, so what they granted is taken back. These grant it again.
    pub(crate) fn admit(
        &mut self,
        now: Time,
        rules: NodeId,
        avatar: EntityId,
        mirror: &Mirror,
        outputs: &mut Outputs,
        out: &mut Outbox,
    ) -> Result<(), ClientError> {
        if self.avatar().is_some_and(|known| known != avatar) {
            return Err(ClientError::AvatarReplaced);
        }
        self.accept(rules, avatar);
        self.feed.set_team(None, mirror, outputs);
        self.session.revocations().into_iter().for_each(|message| self.send(message, outputs));
        self.verbs.resend(Observer::new(mirror, now, Some(avatar), self.feed.view()), rules, out);
        Ok(())
    }

    /// All that a creature needs of [`Self::admit`].
    pub(crate) fn accept(&mut self, rules: NodeId, avatar: EntityId) {
        self.session.admit(rules, avatar);
        self.steering.set_avatar(avatar);
    }

    /// A player who is not in yet, as a newcomer to the queue. `None` for one that is playing on another gateway.
    pub(crate) fn as_newcomer(&self) -> Option<Applicant> {
        self.session.as_newcomer(self.connection()).filter(|_| self.moving.arriving_with().is_none())
    }

    pub(crate) fn welcome(
        &mut self,
        now: Time,
        avatar: EntityId,
        catalog: Arc<Catalog>,
        languages: &mut Languages,
        outputs: &mut Outputs,
    ) {
        match self.moving.arriving_with() {
            Some(version) if version == catalog.version => return,
            Some(_) => self.feed.send(&ToClient::Catalog(catalog), outputs),
            None => self.feed.send(&ToClient::Welcome { avatar, catalog, now }, outputs),
        }
        if languages.has_catalogues() {
            self.send_language(languages, outputs);
        }
    }

    pub(crate) fn send_language(&mut self, languages: &mut Languages, outputs: &mut Outputs) {
        self.feed.send_encoded(languages.message(self.session.locale()), outputs);
    }

    pub(crate) fn rules_lost(&mut self) {
        self.session.rules_lost();
    }

    /// Tells the rules what a player has been caught at.
    pub(crate) fn report_violation(&self, violation: Violation, out: &mut Outbox) {
        if let Some(rules) = self.session.admitted_by().filter(|_| !self.is_creature()) {
            out.send(rules, ToConceptual::Violation(self.connection(), violation));
        }
    }

    /// Gives up its places among bodies' viewers, and among the watchers of zones and areas.
    pub(crate) fn release(self, mirror: &mut Mirror, zones: &mut ZoneWatcher) {
        self.feed.release(mirror);
        zones.release(self.zones);
    }

    // Moving between gateways

    pub(crate) fn allow_moves(&mut self) {
        self.moving.allow();
    }

    pub(crate) fn can_move(&self) -> bool {
        self.moving.can_move()
    }

    pub(crate) fn is_free_to_move(&self, now: Time) -> bool {
        self.moving.is_due(now) && self.session.admitted_by().is_some() && !self.verbs.is_timing_press(now)
    }

    pub(crate) fn offer_move(&mut self, now: Time, address: SocketAddr, outputs: &mut Outputs) {
        self.moving.offered(now);
        self.feed.send(&ToClient::Move(address.to_string()), outputs);
    }

    /// Notes that its session has connected again, and says whether that is the move that it was offered.
    pub(crate) fn supersede(&mut self, now: Time) -> bool {
        let is_moving = self.moving.supersede(now);
        if is_moving {
            self.session.rules_lost();
        }
        is_moving
    }

    pub(crate) fn is_stranded(&self, now: Time) -> bool {
        self.moving.is_stranded(now)
    }

    /// It is playing on another gateway, with this version of the catalog.
    pub(crate) fn begin_arrival(&mut self, now: Time, version: ContentVersion) {
        self.moving = Moving::arriving(now, version);
    }

    // What the client sends

    pub(crate) fn count_message(&mut self, now: Time) -> Result<(), ClientError> {
        self.message_limiter.try_take(MESSAGE_RATE, now).then_some(()).ok_or(ClientError::TooManyMessages)
    }

    pub(crate) fn act(
        &mut self,
        now: Time,
        act: Act,
        mirror: &Mirror,
        outputs: &mut Outputs,
        out: &mut Outbox,
    ) {
        let observer = Observer::new(mirror, now, self.avatar(), self.feed.view());
        if let Err(refusal) = self.verbs.submit(act, observer, self.session.admitted_by(), out) {
            self.send(ToClient::Reply(refusal), outputs);
        }
    }

    pub(crate) fn press(&mut self, now: Time, target: EntityId, verb: String, catalog: &Catalog) {
        self.verbs.press(now, target, verb, catalog);
    }

    pub(crate) fn request_menu(
        &mut self,
        now: Time,
        target: EntityId,
        mirror: &Mirror,
        outputs: &mut Outputs,
        out: &mut Outbox,
    ) {
        let observer = Observer::new(mirror, now, self.avatar(), self.feed.view());
        if !self.verbs.request_menu(target, observer, self.session.admitted_by(), out) {
            self.send(ToClient::Menu(target, Vec::new()), outputs);
        }
    }

    pub(crate) fn acknowledge_notice(&self, number: u64, out: &mut Outbox) {
        if let Some(rules) = self.session.admitted_by() {
            out.send(rules, ToConceptual::AckNotices(self.connection(), number));
        }
    }

    pub(crate) fn receive_datagram(
        &mut self,
        now: Time,
        datagram: &[u8],
        mirror: &mut Mirror,
        batch: &mut InputBatch,
        out: &mut Outbox,
    ) -> Result<(), ClientError> {
        if !self.steering.count_datagram(now) {
            return Ok(());
        }
        let mut packet = InputPacket::decode(datagram)?;
        // An honest client may claim a move before it hears that it is no longer trusted.
        packet.claim.take_if(|_| !self.session.is_trusted());
        let written_after = packet.acks.and_then(|acks| self.feed.acknowledged(now, acks, mirror));
        if self.steering.take_packet(now, &packet, written_after, batch) {
            self.report_violation(Violation::FastClock, out);
        }
        Ok(())
    }

    pub(crate) fn request_locale(&mut self, tag: &str) {
        self.session.request_locale(tag);
    }

    /// Gives effect to the locale that was last requested, once the rules can be told.
    pub(crate) fn change_locale(
        &mut self,
        now: Time,
        languages: &mut Languages,
        outputs: &mut Outputs,
        out: &mut Outbox,
    ) {
        if let Some(rules) = self.session.admitted_by()
            && let Some(locale) = self.session.change_locale(now)
        {
            out.send(rules, ToConceptual::Locale(self.connection(), locale));
            if languages.has_catalogues() {
                self.send_language(languages, outputs);
            }
        }
    }

    pub(crate) fn queue_fetch(
        &mut self,
        fetch: Fetch,
        length: Option<u32>,
        is_public: bool,
    ) -> Result<(), ClientError> {
        if self.avatar().is_none() && !(is_public && self.is_visitor()) {
            return Err(ClientError::FetchBeforeAdmission);
        }
        self.feed.queue_fetch(fetch, length)
    }

    // What the rules, the zones and the shell say

    /// Sends something that a creature is told as well as a player.
    pub(crate) fn send(&mut self, message: ToClient, outputs: &mut Outputs) {
        self.session.track_grants(&message);
        match self.avatar().filter(|_| self.is_creature()) {
            Some(creature) => outputs.creatures.push((creature, CreatureEvent::Message(message))),
            None => self.feed.send(&message, outputs),
        }
    }

    /// Returns when the verb arrived.
    pub(crate) fn reply(&mut self, reply: Reply, outputs: &mut Outputs) -> Option<Time> {
        let submitted_at = self.verbs.answered(reply.number);
        self.send(ToClient::Reply(reply), outputs);
        submitted_at
    }

    pub(crate) fn verb_waiting_since(&self) -> Option<Time> {
        self.verbs.waiting_since().filter(|_| !self.moving.is_superseded())
    }

    pub(crate) fn set_tether(&mut self, now: Time, tether: Option<(EntityId, f64)>) {
        self.verbs.set_tether(now, tether);
    }

    pub(crate) fn set_location_hint(&mut self, now: Time, world: WorldId, position: Vector) {
        self.location.set_hint(now, world, position);
    }

    pub(crate) fn set_steering(
        &mut self,
        avatar: EntityId,
        player_state: PlayerState,
        batch: &mut InputBatch,
    ) {
        self.steering.set_state(avatar, player_state, batch);
        self.feed.mark_steered();
    }

    // The steps of a round, for a client that has an avatar

    /// Keeps the watched zones and areas round the avatar, and asks the rules where it is if it has gone missing.
    pub(crate) fn track_avatar(
        &mut self,
        now: Time,
        avatar: EntityId,
        mirror: &mut Mirror,
        zones: &mut ZoneWatcher,
        rules: Option<NodeId>,
        out: &mut Outbox,
    ) {
        if let Some((world, position, velocity)) = self.location.update(now, avatar, mirror) {
            zones.follow(&mut self.zones, mirror.catalog(), world, position, velocity);
        }
        if let Some(place) = self.location.in_zone() {
            self.feed.follow_land(place, mirror);
        } else if self.location.detect_missing(now)
            && let Some(rules) = rules
        {
            out.send(rules, ToConceptual::Locate(self.connection()));
        }
    }

    pub(crate) fn recheck_verbs(
        &mut self,
        now: Time,
        avatar: EntityId,
        mirror: &Mirror,
        rules: Option<NodeId>,
        out: &mut Outbox,
    ) {
        self.verbs.check_tether(now, avatar, mirror, rules, out);
        if let Some(rules) = self.session.admitted_by() {
            self.verbs.remeasure(Observer::new(mirror, now, Some(avatar), self.feed.view()), rules, out);
        }
    }

    pub(crate) fn generate_creature_inputs(&mut self, now: Time, creature: EntityId, batch: &mut InputBatch) {
        self.steering.generate_creature_inputs(now, creature, batch);
    }

    /// Sends a player the deferred messages, its land, what has entered and left its view, and a snapshot.
    pub(crate) fn replicate(
        &mut self,
        round: &Round,
        avatar: EntityId,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        self.feed.send_messages(round, avatar, self.location.in_zone(), mirror, outputs);
        let inputs = self.steering.inputs();
        if self.moving.settle(self.feed.view().is_whole() && inputs.player_state().is_some()) {
            self.feed.send(&ToClient::Arrived, outputs);
        }
        self.feed.send_snapshot(
            round,
            self.moving.arriving_with().is_none().then_some(inputs),
            mirror,
            outputs,
        );
    }
}
