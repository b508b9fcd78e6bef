//! What a gateway keeps for each client, which is a player or, in a brain node, a creature.
//!
//! A creature has no connection, view or snapshots. It reads the mirror directly, and what it does takes the same
//! path, with the same checks, as what a player does. No message names an actor: whatever a client sends is done by
//! that client's avatar.

mod congestion;
mod creature_input;
mod detail_level;
mod fetches;
mod inputs;
mod land;
mod location;
mod moving;
mod presses;
mod reach;
mod session;
mod snapshots;
mod stream;
mod verbs;
mod view;

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use dee_client_protocol::download::Fetch;
use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::{Act, Hello, Reply, ToClient};
use dee_cluster_protocol::message::{ClientOrigin, ToConceptual, ToDynamic, Violation};
use dee_cluster_protocol::role::Outbox;
use dee_model::catalog::Catalog;
use dee_model::ids::{ConnectionId, ContentVersion, EntityId, NodeId, WorldId};
use dee_model::input::{Input, PlayerState};
use dee_model::locale;
use dee_model::rate::{Rate, RateLimiter};
use dee_model::space::Vector;
use dee_model::terrain::PatchId;
use dee_model::time::Time;
use dee_model::weapon::{Shot, Signal, SignalKind};

use self::creature_input::CreatureInput;
use self::detail_level::DetailLevel;
use self::fetches::FetchQueue;
use self::inputs::{InputClock, InputQueue};
use self::land::LandFeed;
pub(crate) use self::land::NEAR_M;
use self::location::AvatarLocation;
use self::moving::Moving;
use self::reach::Observer;
use self::session::Session;
use self::stream::ReliableStream;
use self::verbs::VerbRelay;
pub(crate) use self::view::View;
use crate::error::ClientError;
use crate::languages::Languages;
use crate::mirror::{Body, Mirror, Tier, Viewer};
use crate::output::{CreatureEvent, InputBatch, Outputs};
use crate::round::Round;
use crate::slot::{BodySlot, ClientSlot};
use crate::zones::{WatchedZones, ZoneWatcher};

/// For reliable messages of any kind. A client that exceeds it is disconnected.
const MESSAGE_RATE: Rate = Rate::per_second(500, 2000);
/// Datagrams beyond this rate are ignored.
const DATAGRAM_RATE: Rate = Rate::per_second(120, 120);
/// What the transport adds to a snapshot.
const DATAGRAM_OVERHEAD_BYTES: usize = 23;
const EMOTE_RATE: Rate = Rate::per_second(2, 6);
/// A change of locale costs a whole catalogue. One beyond this rate waits, and a later one replaces it.
const LOCALE_RATE: Rate = Rate::per_second(1, 8);

#[derive(Debug)]
pub(crate) struct Client {
    session: Session,
    stream: ReliableStream,
    verbs: VerbRelay,
    inputs: InputQueue,
    input_clock: InputClock,
    creature_input: CreatureInput,
    location: AvatarLocation,
    zones: Option<WatchedZones>,
    land: LandFeed,
    view: View,
    detail_level: DetailLevel,
    moving: Moving,
    fetches: FetchQueue,
    shows_overlay: bool,
    message_limiter: RateLimiter,
    datagram_limiter: RateLimiter,
    emote_limiter: RateLimiter,
    /// A change of locale that has yet to take effect.
    next_locale: Option<String>,
    locale_limiter: RateLimiter,
}

impl Client {
    pub(crate) fn player(
        slot: ClientSlot,
        connection: ConnectionId,
        hello: Hello,
        origin: ClientOrigin,
    ) -> Self {
        Self::new(slot, connection, Session::player(hello, origin))
    }

    pub(crate) fn creature(slot: ClientSlot, connection: ConnectionId, creature: EntityId) -> Self {
        Self::new(slot, connection, Session::creature(creature))
    }

    pub(crate) fn visitor(slot: ClientSlot, connection: ConnectionId) -> Self {
        Self::new(slot, connection, Session::default())
    }

    fn new(slot: ClientSlot, connection: ConnectionId, session: Session) -> Self {
        Self {
            land: LandFeed::new(session.is_creature()),
            session,
            stream: ReliableStream::new(connection),
            verbs: VerbRelay::new(connection),
            inputs: InputQueue::default(),
            input_clock: InputClock::default(),
            creature_input: CreatureInput::default(),
            location: AvatarLocation::default(),
            zones: None,
            view: View::new(slot),
            detail_level: DetailLevel::default(),
            moving: Moving::default(),
            fetches: FetchQueue::default(),
            shows_overlay: false,
            message_limiter: RateLimiter::default(),
            datagram_limiter: RateLimiter::default(),
            emote_limiter: RateLimiter::default(),
            next_locale: None,
            locale_limiter: RateLimiter::default(),
        }
    }

    pub(crate) fn connection(&self) -> ConnectionId {
        self.stream.connection()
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
        self.view.viewer(self.avatar())
    }

    /// Where a zone had the avatar at the last round.
    pub(crate) fn position(&self) -> Option<(WorldId, Vector)> {
        self.location.in_zone()
    }

    pub(crate) fn view(&self) -> &View {
        &self.view
    }

    pub(crate) fn inputs(&self) -> &InputQueue {
        &self.inputs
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
        self.session.admit(rules, avatar);
        self.set_team(None, mirror, outputs);
        self.session.revocations().into_iter().for_each(|message| self.send(message, outputs));
        self.verbs.resend(Observer::new(mirror, now, Some(avatar), &self.view), rules, out);
        Ok(())
    }

    pub(crate) fn admit_creature(&mut self, rules: NodeId, creature: EntityId) {
        self.session.admit(rules, creature);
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
            Some(_) => self.stream.send(&ToClient::Catalog(catalog), outputs),
            None => self.stream.send(&ToClient::Welcome { avatar, catalog, now }, outputs),
        }
        if languages.has_catalogues() {
            self.send_language(languages, outputs);
        }
    }

    pub(crate) fn send_language(&mut self, languages: &mut Languages, outputs: &mut Outputs) {
        self.stream.send_encoded(languages.message(self.session.locale()), outputs);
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
        self.view.release(mirror);
        self.land.release(mirror.land_mut());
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
        self.stream.send(&ToClient::Move(address.to_string()), outputs);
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
        let observer = Observer::new(mirror, now, self.avatar(), &self.view);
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
        let observer = Observer::new(mirror, now, self.avatar(), &self.view);
        if !self.verbs.request_menu(target, observer, self.session.admitted_by(), out) {
            self.send(ToClient::Menu(target, Vec::new()), outputs);
        }
    }

    pub(crate) fn acknowledge_notice(&self, number: u64, out: &mut Outbox) {
        if let Some(rules) = self.session.admitted_by() {
            out.send(rules, ToConceptual::AckNotices(self.connection(), number));
        }
    }

    /// The zone knows the weapon, so it judges the rest.
    pub(crate) fn fire(&self, shot: Shot, out: &mut Outbox) {
        if let Some((avatar, node)) = self.avatar().zip(self.inputs.owner())
            && shot.direction.norm_squared().is_normal()
        {
            out.send(node, ToDynamic::Fire(avatar, shot));
        }
    }

    /// An emote that the avatar lacks is no offence, since a reload may just have taken it away.
    pub(crate) fn emote(&mut self, now: Time, name: String, mirror: &Mirror, out: &mut Outbox) {
        let Some((avatar, node)) = self.avatar().zip(self.inputs.owner()) else { return };
        let Some(body) = mirror.get(avatar) else { return };
        let Some(emote) = mirror.type_of(body).and_then(|of| of.visual.as_ref()?.emotes.get(&name)) else {
            return;
        };
        let muted_until = body.visual_state().and_then(|visual_state| visual_state.muted_until);
        let is_silenced = muted_until.is_some_and(|end| now < end) && emote.lines().next().is_some();
        if !is_silenced && self.emote_limiter.try_take(EMOTE_RATE, now) {
            out.send(node, ToDynamic::Emote(avatar, name));
        }
    }

    pub(crate) fn receive_datagram(
        &mut self,
        now: Time,
        datagram: &[u8],
        mirror: &Mirror,
        batch: &mut InputBatch,
        out: &mut Outbox,
    ) -> Result<(), ClientError> {
        if !self.datagram_limiter.try_take(DATAGRAM_RATE, now) {
            return Ok(());
        }
        let mut packet = InputPacket::decode(datagram)?;
        // An honest client may claim a move before it hears that it is no longer trusted.
        packet.claim.take_if(|_| !self.session.is_trusted());
        let written_after = packet.acks.and_then(|acks| self.view.acknowledged(now, acks, mirror));
        if let Some(avatar) = self.avatar() {
            self.inputs.push_packet(avatar, &packet, batch);
        }
        if self.input_clock.runs_fast(now, &packet, written_after) {
            self.report_violation(Violation::FastClock, out);
        }
        Ok(())
    }

    pub(crate) fn set_creature_input(&mut self, input: Input) {
        self.creature_input.set(input);
    }

    /// Anything that is not a language tag is ignored.
    pub(crate) fn request_locale(&mut self, tag: &str) {
        self.next_locale = locale::normalise(tag).or(self.next_locale.take());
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
            && let Some(locale) = self.next_locale.take_if(|_| self.locale_limiter.try_take(LOCALE_RATE, now))
        {
            out.send(rules, ToConceptual::Locale(self.connection(), locale.clone()));
            self.session.set_locale(locale);
            if languages.has_catalogues() {
                self.send_language(languages, outputs);
            }
        }
    }

    pub(crate) fn set_overlay(&mut self, shown: bool) {
        self.shows_overlay = shown;
    }

    pub(crate) fn wants_overlay(&self) -> bool {
        self.shows_overlay && !self.stream.is_busy()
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
        self.fetches.push(fetch, length)
    }

    pub(crate) fn has_fetches(&self) -> bool {
        !self.fetches.is_empty()
    }

    pub(crate) fn serve_fetches(
        &mut self,
        read: impl FnMut(Fetch) -> Option<Bytes>,
        outputs: &mut Outputs,
    ) -> usize {
        self.fetches.serve(read, &mut self.stream, outputs)
    }

    // What the rules, the zones and the shell say

    /// Sends something that a creature is told as well as a player.
    pub(crate) fn send(&mut self, message: ToClient, outputs: &mut Outputs) {
        self.session.track_grants(&message);
        match self.avatar().filter(|_| self.is_creature()) {
            Some(creature) => outputs.creatures.push((creature, CreatureEvent::Message(message))),
            None => self.stream.send(&message, outputs),
        }
    }

    /// Sends a player a signal with a coming round, or drops it if the stream is busy.
    pub(crate) fn send_signal(&mut self, signal: &Signal, encoded: &Bytes, outputs: &mut Outputs) {
        if !self.stream.is_busy() {
            let is_urgent =
                matches!(signal.kind, SignalKind::Shot { .. }) || self.view.is_close(signal.position);
            self.stream.defer_news(encoded, is_urgent, outputs);
        }
    }

    pub(crate) fn send_encoded(&mut self, encoded: Bytes, outputs: &mut Outputs) {
        self.stream.send_encoded(encoded, outputs);
    }

    pub(crate) fn send_catalog(&mut self, encoded: Bytes, outputs: &mut Outputs) {
        self.stream.send_encoded(encoded, outputs);
        self.view.invalidate();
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

    pub(crate) fn set_team(&mut self, team: Option<String>, mirror: &Mirror, outputs: &mut Outputs) {
        self.view.set_team(team, &mut self.stream, mirror, outputs);
    }

    pub(crate) fn set_tether(&mut self, now: Time, tether: Option<(EntityId, f64)>) {
        self.verbs.set_tether(now, tether);
    }

    pub(crate) fn set_location_hint(&mut self, now: Time, world: WorldId, position: Vector) {
        self.location.set_hint(now, world, position);
    }

    /// Sends the unapplied inputs to the node that now owns the avatar.
    pub(crate) fn follow_owner(&mut self, mirror: &Mirror, batch: &mut InputBatch) {
        if let Some(body) = self.avatar().and_then(|avatar| mirror.get(avatar))
            && let Some(owner) = body.owner()
        {
            self.inputs.set_owner(body.entity, owner, batch);
        }
    }

    pub(crate) fn set_steering(
        &mut self,
        avatar: EntityId,
        player_state: PlayerState,
        batch: &mut InputBatch,
    ) {
        self.inputs.set_steering(avatar, player_state, batch);
        self.view.mark_steered();
    }

    pub(crate) fn body_moved(&mut self, body: BodySlot, number: u32, tier: Tier) {
        self.view.mark_moved(body, number, tier);
    }

    pub(crate) fn body_changed(&mut self, body: &Body, encoded: &Bytes, outputs: &mut Outputs) {
        self.view.send_change(body, encoded, &mut self.stream, outputs);
    }

    pub(crate) fn body_redefined(&mut self, body: BodySlot, mirror: &mut Mirror, outputs: &mut Outputs) {
        self.view.show_again(body, &mut self.stream, mirror, outputs);
    }

    pub(crate) fn body_removed(&mut self, body: &Body, outputs: &mut Outputs) {
        self.view.forget(body, &mut self.stream, outputs);
    }

    pub(crate) fn patches_changed(&mut self, world: WorldId, patches: &[PatchId]) {
        self.land.patches_changed(world, patches);
    }

    pub(crate) fn look_changed(&mut self, world: WorldId) {
        self.land.look_changed(world);
    }

    pub(crate) fn set_backlog(&mut self, unsent_bytes: usize) {
        self.stream.set_backlog(unsent_bytes);
    }

    pub(crate) fn has_stopped_reading(&self) -> bool {
        self.stream.is_overflowing()
    }

    pub(crate) fn gateway_stalled(&mut self, now: Time) {
        self.view.gateway_stalled(now);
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
        if let Some((world, position)) = self.location.in_zone() {
            self.land.follow(world, position, mirror);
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
            self.verbs.remeasure(Observer::new(mirror, now, Some(avatar), &self.view), rules, out);
        }
    }

    pub(crate) fn generate_creature_inputs(&mut self, now: Time, creature: EntityId, batch: &mut InputBatch) {
        self.creature_input.generate(now, creature, &mut self.inputs, batch);
    }

    /// Sends a player the deferred messages, its land, what has entered and left its view, and a snapshot.
    pub(crate) fn replicate(
        &mut self,
        round: &Round,
        avatar: EntityId,
        mirror: &mut Mirror,
        outputs: &mut Outputs,
    ) {
        let mut bytes = self.stream.begin_round(outputs);
        if let Some(place @ (world, position)) = self.location.in_zone()
            && self.view.enter(world, &mut self.stream, mirror, outputs)
        {
            self.land.send(mirror.land(), &mut self.stream, outputs);
            if self.view.sees_avatar() || !self.land.withholds_avatar(round.now, mirror.land()) {
                self.view.update(round, avatar, place, &mut self.stream, mirror, outputs);
            }
            self.view.look(position, self.detail_level.slope(round.shedding), mirror);
        }
        self.view.resend_stale(&mut self.stream, mirror, outputs);
        if self.moving.settle(self.view.is_whole() && self.inputs.player_state().is_some()) {
            self.stream.send(&ToClient::Arrived, outputs);
        }
        if self.moving.arriving_with().is_none()
            && let Some(snapshot) = self.view.snapshot(round, &self.inputs, mirror)
        {
            bytes += outputs.send_snapshot(self.connection(), snapshot) + DATAGRAM_OVERHEAD_BYTES;
        }
        self.detail_level.record_round(bytes);
        if self.detail_level.is_in_busy_place() {
            self.stream.economise();
        }
    }
}
