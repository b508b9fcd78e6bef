//! One client as a state machine: messages and time go in, and messages, events and poses come out.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use dee_client_protocol::message::{Credential, FromClient, Hello, Overlay, Reply, ShownEntity, ToClient};
use dee_client_protocol::snapshot::Snapshot;
use dee_client_protocol::templates::Templates;
use dee_geometry::terrain::Land;
use dee_model::asset::Hash;
use dee_model::bits::Malformed;
use dee_model::body::Stance;
use dee_model::camera::CameraSettings;
use dee_model::catalog::{Catalog, EntityType, World};
use dee_model::idempotency::IdempotencyKey;
use dee_model::ids::{EntityId, SessionId};
use dee_model::input::{Control, Input, MovementState};
use dee_model::interface::built_in;
use dee_model::locale;
use dee_model::look::{Look, TimedVerbState};
use dee_model::sky::WorldLook;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::terrain::{PatchEdit, PatchId};
use dee_model::text;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::weapon::{Shot, Signal, SignalKind};

use crate::clock::Clock;
use crate::corrections::{CorrectionLog, Corrections};
use crate::decoder::decode;
use crate::downloads::Progress;
use crate::events::{Event, EventQueue};
use crate::fetcher::{CacheRequest, Fetcher};
use crate::input_stream::InputStream;
use crate::personal::Personal;
use crate::poses::Poses;
use crate::scene::Scene;
use crate::session::Session;
use crate::view::Entity;

/// The land within this distance of the avatar must have arrived before it is taken to have all its colliders.
const NEARBY_LAND_M: f64 = 32.0;

/// How much of a client's work a replica does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Full,
    /// Only the work that the server can observe, so that a bot costs little. It keeps no view, so its predicted
    /// steps go nowhere and its avatar is where the zone last said.
    Light,
}

/// A client, without its socket. Every `now` is from one clock, which need not agree with the cluster's.
#[derive(Debug)]
pub struct Replica {
    detail: Detail,
    session: Session,
    clock: Clock,
    scene: Scene,
    inputs: InputStream,
    fetcher: Fetcher,
    personal: Personal,
    events: EventQueue,
    templates: Templates,
    corrections: CorrectionLog,
    overlay: Option<Overlay>,
    queue_place: Option<u32>,
    /// The address of the gateway that the client has been asked to move to.
    move_offer: Option<String>,
    /// When the connection was lost. What is drawn stands still from then.
    lost_at: Option<Time>,
}

// The connection's side: what arrives, and what is sent.
impl Replica {
    /// A client of this account that has yet to connect. Draw `session` at random.
    pub fn new(name: &str, session: SessionId, detail: Detail) -> Self {
        Self {
            detail,
            session: Session::new(name, session),
            clock: Clock::default(),
            scene: Scene::default(),
            inputs: InputStream::default(),
            fetcher: Fetcher::default(),
            personal: Personal::default(),
            events: EventQueue::default(),
            templates: Templates::default(),
            corrections: CorrectionLog::default(),
            overlay: None,
            queue_place: None,
            move_offer: None,
            lost_at: None,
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
        (self.queue_place, self.move_offer) = (None, None);
        self.lost_at.get_or_insert(now);
    }

    pub fn receive(&mut self, now: Time, message: ToClient) {
        match message {
            ToClient::Welcome { avatar, catalog, now: stamp } => self.welcome(now, avatar, catalog, stamp),
            ToClient::Catalog(catalog) => {
                let avatar_at = self.movement().map(|movement| movement.position);
                self.fetcher.install_catalog(&mut self.scene, catalog, avatar_at);
            }
            ToClient::World(world) => {
                self.fetcher.terrain_changed();
                if self.scene.enter(world) {
                    self.overlay = None;
                }
            }
            ToClient::Show(shown) if self.detail == Detail::Full => self.show(now, shown),
            ToClient::Show(_) => {}
            ToClient::Hide(id) => self.scene.hide(id),
            ToClient::Fields { entity, whole, fields } => self.scene.set_fields(entity, whole, fields),
            ToClient::Reply(reply) => {
                if self.session.accept_reply(reply.number) {
                    self.events.push(Event::Reply(reply));
                }
            }
            ToClient::Menu(target, entries) => {
                self.session.menu_arrived(target);
                self.events.push(Event::Menu(target, entries));
            }
            ToClient::Notice(number, notice) => {
                if self.session.accept_notice(number) {
                    self.events.push(notice.into());
                }
            }
            ToClient::Overlay(overlay) => self.overlay = Some(overlay),
            ToClient::VisualState(id, visual_state) => {
                self.scene.set_outward(id, visual_state);
                self.events.push_speech(&self.scene, id, self.clock.cluster_time(now));
            }
            ToClient::Play(id, begun) => {
                self.scene.play(id, begun);
                self.events.push_speech(&self.scene, id, self.clock.cluster_time(now));
            }
            ToClient::Held(held) => drop(self.personal.revise().held.insert(held.entity, held)),
            ToClient::Released(id) => drop(self.personal.revise().held.remove(&id)),
            ToClient::Cooldown(id, verb, until) => {
                self.personal.start_cooldown(self.cluster_time(now), (id, verb), until)
            }
            ToClient::Dialog(dialog) => self.personal.revise().dialog = dialog,
            ToClient::Panel(panel) => self.personal.revise().panel = panel,
            ToClient::Armed(weapon) => self.personal.revise().weapon = weapon,
            ToClient::Signal(signal) => self.events.push(Event::Signal(signal)),
            ToClient::Chunk(chunk) => self.fetcher.chunk_arrived(&mut self.scene, now, &chunk),
            ToClient::Token(token, expires) => {
                self.session.set_credential(Credential::Token(token.clone()));
                self.events.push(Event::Token(token, expires));
            }
            ToClient::Export { world, lua } => self.events.push(Event::Export(world, lua)),
            ToClient::Trusted(trusted) => self.inputs.set_trusted(trusted),
            ToClient::Land(edits) if self.detail == Detail::Full => {
                self.scene.change_landscape(|it| it.apply(edits))
            }
            ToClient::ForgetArea(area) if self.world().is_some_and(|world| world.id == area.world) => {
                self.scene.change_landscape(|it| it.forget(area));
            }
            ToClient::Land(_) | ToClient::ForgetArea(_) => {}
            ToClient::WorldLook(look) => self.scene.set_world_look(look),
            ToClient::FieldEdits(id, edits) => self.scene.edit_fields(id, edits),
            ToClient::Screen(name, screen) => self.personal.set_screen(name, screen),
            ToClient::ScreenPatches(name, patches) => self.personal.patch_screen(&name, patches),
            ToClient::Camera(camera) => self.personal.revise().camera = camera,
            ToClient::CameraPlay(playback) => self.personal.revise().camera_playback = Some(playback),
            ToClient::Language(language) => self.personal.revise().language = Arc::new(language),
            ToClient::Queued(place) => self.queue_place = Some(place),
            ToClient::Move(address) => self.move_offer = Some(address),
            ToClient::Template(slot, template) => self.templates.define(slot, template),
            ToClient::Patched(patches) if self.detail == Detail::Full => self.receive_patched(now, &patches),
            ToClient::Title(_) | ToClient::Arrived | ToClient::Patched(_) => {}
        }
    }

    fn receive_patched(&mut self, now: Time, mut patches: &[u8]) {
        while let Some(bytes) = self.templates.read_patch(&mut patches) {
            match decode(&bytes) {
                Ok(ToClient::Patched(_)) | Err(_) => {}
                Ok(message) => self.receive(now, message),
            }
        }
    }

    fn welcome(&mut self, now: Time, avatar: EntityId, catalog: Arc<Catalog>, stamp: Time) {
        self.session.welcomed();
        self.clock.set(now, stamp);
        self.scene.reset(avatar);
        self.fetcher.install_catalog(&mut self.scene, catalog, None);
        self.fetcher.reconnected();
        self.personal.reset();
        self.inputs.reset(now.tick());
        (self.overlay, self.queue_place, self.lost_at) = (None, None, None);
    }

    /// Says that the owner follows a [`GatewayMove`](crate::GatewayMove), and which address it is dialling. Call it
    /// before each connection opens.
    pub fn allow_moves(&mut self, dialled: String) {
        self.session.allow_moves(dialled);
    }

    pub(crate) fn take_move_offer(&mut self) -> Option<String> {
        self.move_offer.take()
    }

    pub(crate) fn hello(&self) -> Hello {
        self.session.hello()
    }

    /// Goes over to a gateway that has sent these messages, and was told this locale.
    pub(crate) fn arrive(&mut self, now: Time, messages: Vec<ToClient>, locale: Option<&str>) {
        self.session.moved(locale);
        self.clock.forget_sequence();
        self.fetcher.reconnected();
        self.personal.moved();
        self.inputs.moved();
        if let Some(MovementState { position, .. }) = self.movement() {
            self.scene.change_landscape(|landscape| landscape.forget_far_from(position));
        }
        let (mut unseen, mut is_first_panel) = (BTreeSet::from_iter(self.entities().map(|(id, _)| id)), true);
        for message in messages {
            match &message {
                ToClient::Show(shown) => _ = unseen.remove(&shown.entity),
                // The old gateway has sent the same, and the player may have closed the panel since.
                ToClient::Panel(_) if std::mem::take(&mut is_first_panel) => continue,
                ToClient::Signal(_) => continue,
                _ => {}
            }
            self.receive(now, message);
        }
        unseen.into_iter().for_each(|id| self.scene.hide(id));
        self.move_offer = None;
    }

    fn show(&mut self, now: Time, shown: ShownEntity) {
        let (id, avatar_at) = (shown.entity, self.movement().map(|movement| movement.position));
        if self.scene.show(shown, self.render_time(now)) {
            self.fetcher.request_colliders(&mut self.scene, id, avatar_at);
            self.events.push_speech(&self.scene, id, self.clock.cluster_time(now));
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
        self.clock.observe(now, snapshot.tick.start(), snapshot.sequence);
        let render_time = self.render_time(now);
        let mut all_known = true;
        for (id, motion) in snapshot.motions {
            all_known &= self.scene.apply_motion(id, motion, render_time);
        }
        if let Some(player_state) = snapshot.player_state {
            let context = &mut self.scene.step_context(now, &self.clock);
            let verdict = self.inputs.reconcile(snapshot.tick, player_state, context);
            if self.detail == Detail::Full {
                self.corrections.record(verdict);
            }
        }
        if all_known {
            self.inputs.acknowledge(snapshot.sequence);
        }
        Ok(())
    }

    /// Takes one predicted step for each tick that has passed, and readies a datagram once a round.
    pub fn advance(&mut self, now: Time) {
        if !self.inputs.is_behind(now.tick()) || !self.session.is_admitted() {
            return;
        }
        if self.detail == Detail::Full
            && let Some(prediction) = self.inputs.prediction()
        {
            self.fetcher.request_tiles(&mut self.scene, prediction.movement().position);
        }
        while let Some(fetch) = self.fetcher.poll_fetch(now) {
            self.session.send(FromClient::Fetch(fetch));
        }
        self.inputs.advance(&mut self.scene.step_context(now, &self.clock));
    }

    /// The next reliable message to send.
    pub fn poll_message(&mut self) -> Option<FromClient> {
        self.session.poll()
    }

    /// This round's datagram, if there is an input or an acknowledgement to send.
    pub fn poll_datagram(&mut self) -> Option<Bytes> {
        self.inputs.poll_datagram(self.session.is_admitted())
    }
}

// Assets.
impl Replica {
    /// Has colliders and tiles of land looked up in a cache first. From now on, [`Self::poll_cache_request`] must be called.
    pub fn use_cache(&mut self) {
        self.fetcher.use_cache();
    }

    pub fn poll_cache_request(&mut self) -> Option<CacheRequest> {
        self.fetcher.poll_cache_request()
    }

    /// Answers a [`CacheRequest::Load`]. The bytes must match the hash.
    pub fn cache_loaded(&mut self, hash: Hash, found: Option<&[u8]>) {
        self.fetcher.cache_loaded(&mut self.scene, hash, found);
    }

    /// Downloads an asset, or changes its priority. The result is a [`CacheRequest::Store`].
    pub fn fetch(&mut self, hash: Hash, length: u32, distance_m: f64) {
        self.fetcher.fetch(&mut self.scene, hash, length, distance_m);
    }

    pub fn progress(&self) -> Progress {
        self.fetcher.progress()
    }

    /// Whether a collider of something that has been in view has yet to arrive, or the land around the avatar.
    pub fn awaits_colliders(&self) -> bool {
        let near = self.movement().map(|movement| Bounds::point(movement.position).grown(NEARBY_LAND_M));
        let land = self.land().filter(|_| self.detail == Detail::Full);
        self.fetcher.awaits_colliders() || land.zip(near).is_some_and(|(land, near)| !land.is_known(&near))
    }
}

// What a player does.
impl Replica {
    /// How to prove who the player is, from the next connection on. Without this, it is a guest.
    pub fn set_credential(&mut self, credential: Credential) {
        self.session.set_credential(credential);
    }

    /// Asks for the language of this tag. Anything that is not a language tag is ignored.
    pub fn set_locale(&mut self, tag: &str) {
        locale::normalise(tag).into_iter().for_each(|locale| self.session.set_locale(locale));
    }

    /// The locale that was last asked for.
    pub fn locale(&self) -> Option<&str> {
        self.session.locale()
    }

    /// Sets the input that every tick uses from now on.
    pub fn set_input(&mut self, input: Input) {
        self.inputs.set_input(input);
    }

    pub fn input(&self) -> Input {
        self.inputs.input()
    }

    /// Says that the key of a held verb has gone down. The server times it until that verb is [used](Self::act).
    pub fn press(&mut self, target: EntityId, verb: &str) {
        self.session.send(FromClient::Press(target, verb.to_owned()));
    }

    /// Uses a verb, now or once connected. Returns the number that its [`Event::Reply`] will have.
    pub fn act(&mut self, target: EntityId, verb: &str, args: Vec<(String, Value)>) -> u64 {
        let (number, refusal) = self.session.act(target, verb, args);
        if refusal.is_some() {
            self.events.push(Event::Reply(Reply { number, refusal }));
        }
        number
    }

    /// Gives an idempotency key to the verb that `act` uses. The rules run a key's verb once, in whichever session.
    pub fn with_key<T>(&mut self, key: Option<IdempotencyKey>, act: impl FnOnce(&mut Self) -> T) -> T {
        self.session.set_key(key);
        let result = act(self);
        self.session.set_key(None);
        result
    }

    fn act_on_self(&mut self, verb: &str, args: impl IntoIterator<Item = (&'static str, Value)>) -> u64 {
        let args = args.into_iter().filter(|(_, value)| *value != Value::Nil);
        let args = args.map(|(name, value)| (name.to_owned(), value)).collect();
        self.act(self.avatar().unwrap_or_default(), verb, args)
    }

    /// Answers the open dialogue or, with no choice, closes it. It stays open until the rules have taken that.
    pub fn choose(&mut self, choice: Option<&str>) -> u64 {
        let number = self.personal.dialog.as_ref().map_or(0, |dialog| dialog.number);
        let choice = choice.map(|choice| Value::Text(text::plain(choice).into_owned())).unwrap_or_default();
        self.act_on_self(built_in::ANSWER, [("dialog", Value::Integer(number as i64)), ("choice", choice)])
    }

    /// Closes the open panel. The rules do not hear of it.
    pub fn close_panel(&mut self) {
        self.personal.revise().panel = None;
    }

    /// Asks to close a screen. It stays open until the rules have taken that.
    pub fn close_screen(&mut self, name: &str) -> u64 {
        self.act_on_self(built_in::CLOSE, [("screen", name.into())])
    }

    /// Gives up the timed verb in progress.
    pub fn cancel(&mut self) -> u64 {
        self.act_on_self(built_in::CANCEL, [])
    }

    /// Chooses from the wardrobe: a colour by its index, and for each part a choice, or "" for none.
    pub fn dress(&mut self, color: Option<usize>, parts: &[(&str, &str)]) -> u64 {
        let color = color.map(|index| Value::Integer(index as i64 + 1)).unwrap_or_default();
        let parts = Value::record(parts.iter().map(|&(part, choice)| (part, choice.into())));
        self.act_on_self(built_in::DRESS, [("color", color), ("parts", parts)])
    }

    /// Reports another player to the moderators.
    pub fn report(&mut self, player: EntityId, reason: &str) -> u64 {
        self.act_on_self(built_in::REPORT, [("player", Value::Entity(player)), ("reason", reason.into())])
    }

    /// Fires, if the avatar is armed and its weapon is ready. The shot comes back at once as an
    /// [`Event::Signal`], to be drawn like any other.
    pub fn fire(&mut self, now: Time, direction: Vector) -> bool {
        let aim = direction.try_normalize(0.0).filter(|aim| aim.sum().is_finite());
        let Some(direction) = aim.filter(|_| self.is_admitted()) else { return false };
        let drawn = self.render_time(now);
        let Some((weapon, seen)) = self.personal.fire(now, drawn) else { return false };
        let (projectile, velocity, sound) =
            (weapon.projectile, direction * weapon.speed, weapon.sound.clone());
        self.session.send(FromClient::Fire(Shot { direction, seen }));
        self.signal(now, SignalKind::Shot { projectile, velocity, sound });
        true
    }

    /// Shows an emote to those nearby, if the avatar's type has one of that name. Like a shot, it comes back at once as a signal.
    pub fn emote(&mut self, now: Time, name: &str) -> bool {
        let visual = self.avatar().and_then(|avatar| self.type_of(avatar)?.visual.as_ref());
        let known = visual.is_some_and(|visual| visual.emotes.contains_key(name));
        if known {
            self.session.send(FromClient::Emote(name.to_owned()));
            self.signal(now, SignalKind::Emote(name.to_owned()));
        }
        known
    }

    fn signal(&mut self, now: Time, kind: SignalKind) {
        let (Some(source), Some(world)) = (self.avatar(), self.world()) else { return };
        let position = self.drawn(source, now).unwrap_or_default().position;
        self.events.push(Event::Signal(Signal {
            source,
            world: world.id,
            position,
            time: self.render_time(now),
            kind,
        }));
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
}

// What a player sees.
impl Replica {
    pub fn poll_event(&mut self) -> Option<Event> {
        let mut event = self.events.pop()?;
        event.translate(&self.personal.language);
        Some(event)
    }

    /// The client's place, from 1, while it waits for a full gateway to have room.
    pub fn queue_place(&self) -> Option<u32> {
        self.queue_place
    }

    /// The camera of the avatar's type, with what the rules have laid over it.
    pub fn camera(&self) -> CameraSettings {
        let visual = self.avatar().and_then(|avatar| self.type_of(avatar)?.visual.as_ref());
        visual.map(|visual| visual.camera).unwrap_or_default().with(self.personal.camera)
    }

    /// The account's name.
    pub fn name(&self) -> &str {
        self.session.name()
    }

    /// Whether the present connection has been welcomed.
    pub fn is_admitted(&self) -> bool {
        self.session.is_admitted()
    }

    pub fn is_quitting(&self) -> bool {
        self.session.is_quitting()
    }

    /// Whether every input has been applied, and every verb and menu answered.
    pub fn settled(&self) -> bool {
        self.session.is_settled() && self.inputs.prediction().is_none_or(|it| it.is_settled())
    }

    /// Empty until the first welcome. Colliders are added to it as they arrive, so compare versions, not
    /// pointers, to detect new content.
    pub fn catalog(&self) -> &Arc<Catalog> {
        self.scene.catalog()
    }

    /// The world that the avatar is in.
    pub fn world(&self) -> Option<&World> {
        self.scene.world()
    }

    /// What the rules have made of that world's sky.
    pub fn world_look(&self) -> &WorldLook {
        self.scene.world_look()
    }

    /// That world's terrain, with the tiles and the edits that have arrived.
    pub fn land(&self) -> Option<&Land> {
        self.scene.landscape().land()
    }

    /// Where the land has changed since it had this [revision](Land::revision). `None` if that may be anywhere.
    pub fn land_changes(&self, since_revision: u64) -> Option<Vec<Bounds>> {
        self.scene.landscape().changes_since(since_revision)
    }

    /// A patch's edit, also in a world with no terrain, where it says which scattered things have gone.
    pub fn patch_edit(&self, patch: PatchId) -> Option<&Arc<PatchEdit>> {
        self.scene.landscape().edit(patch)
    }

    pub fn avatar(&self) -> Option<EntityId> {
        self.scene.avatar()
    }

    pub fn personal(&self) -> &Personal {
        &self.personal
    }

    /// The timed verb that the avatar is in.
    pub fn busy(&self) -> Option<&TimedVerbState> {
        self.entity(self.avatar()?)?.visual_state.as_ref()?.busy.as_ref()
    }

    /// The avatar after every input so far. `None` until a zone has said where it is.
    pub fn movement(&self) -> Option<MovementState> {
        self.poses().avatar_movement()
    }

    /// What the avatar's inputs move.
    pub fn control(&self) -> Control {
        self.inputs.prediction().map(|it| it.control()).unwrap_or_default()
    }

    /// The vehicle or the mount that the avatar steers, after every input so far.
    pub fn steered(&self) -> Option<(EntityId, MovementState)> {
        let Control::Steers(carrier) = self.control() else { return None };
        Some((carrier, self.inputs.prediction()?.movement()))
    }

    /// The modes that an entity is drawn in. The avatar's and its mount's are predicted.
    pub fn stance(&self, id: EntityId) -> Stance {
        self.poses().stance(id, self.render_time(self.inputs.last_tick().start()))
    }

    /// Moves that the rules make, such as seating the avatar, are not corrections.
    pub fn corrections(&self) -> Corrections {
        self.corrections.totals()
    }

    /// By how many metres each state from the server has corrected the prediction since the last call, with zero
    /// for each that agreed. None is kept before the first call.
    pub fn take_prediction_errors(&mut self) -> Vec<f64> {
        self.corrections.take_errors()
    }

    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.scene.entity(id)
    }

    pub fn entities(&self) -> impl Iterator<Item = (EntityId, &Entity)> {
        self.scene.view().iter()
    }

    /// The type of an entity that is in view or held.
    pub fn type_of(&self, id: EntityId) -> Option<&EntityType> {
        let held = || self.personal.held.get(&id).map(|held| held.entity_type);
        self.catalog().types.get(&self.entity(id).map(|entity| entity.entity_type).or_else(held)?)
    }

    /// The visible fields of an entity that is in view or held, with any that drift as they are now.
    pub fn fields(&self, id: EntityId, now: Time) -> Option<Vec<(String, Value)>> {
        let time = self.cluster_time(now);
        let read = |name: &String, value: &Value| (name.clone(), value.at(time).into_owned());
        Some(match self.entity(id) {
            Some(entity) => entity.fields.iter().map(|(name, value)| read(name, value)).collect(),
            None => {
                self.personal.held.get(&id)?.fields.iter().map(|(name, value)| read(name, value)).collect()
            }
        })
    }

    /// An entity's look: its type's, overridden by what the rules have set, and then by each state that holds.
    pub fn look(&self, id: EntityId, now: Time) -> Option<Look> {
        self.scene.look(id, self.stance(id), self.cluster_time(now))
    }

    /// What players read as the name of an entity that is in view or held.
    pub fn label(&self, id: EntityId) -> Option<String> {
        let label = match self.entity(id) {
            Some(_) => self.scene.label(id)?,
            None => {
                let own = self.personal.held.get(&id)?.label.clone();
                text::translatable(&own.or_else(|| Some(self.type_of(id)?.label()))?)
            }
        };
        Some(self.personal.language.expand(&label).into_owned())
    }

    /// How the view is spread over nodes, once [asked for](Self::set_overlay).
    pub fn overlay(&self) -> Option<&Overlay> {
        self.overlay.as_ref()
    }

    /// The cluster clock, as the quickest packets would tell it.
    pub fn cluster_time(&self, now: Time) -> Time {
        self.clock.cluster_time(now)
    }

    /// How far behind the cluster clock other entities are drawn. It grows on a link that is uneven or loses packets.
    pub fn interpolation_delay(&self, now: Time) -> Duration {
        self.clock.delay(now)
    }

    /// The share of recent snapshots that have been lost.
    pub fn loss(&self) -> f64 {
        self.clock.loss()
    }

    /// The instant on the cluster clock at which others are drawn.
    pub fn render_time(&self, now: Time) -> Time {
        self.clock.render_time(self.lost_at.unwrap_or(now))
    }

    /// Where to draw an entity: the avatar and what it steers where they are predicted to be, a rider on its carrier
    /// as that is drawn, and others where they lately were.
    pub fn drawn(&self, id: EntityId, now: Time) -> Option<Pose> {
        self.poses().drawn(id, now, self.render_time(now))
    }

    /// Whether [`Self::drawn`] may differ from [`Entity::pose_at`], which is cheaper.
    pub fn is_drawn_specially(&self, id: EntityId) -> bool {
        self.poses().is_special(id)
    }

    fn poses(&self) -> Poses<'_> {
        Poses { scene: &self.scene, prediction: self.inputs.prediction() }
    }
}
