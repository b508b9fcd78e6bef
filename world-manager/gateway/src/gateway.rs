//! Routes each message to the part that handles it, and says in what order the parts run.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use dee_admin_protocol::cluster::NodeReport;
use dee_client_protocol::message::{FromClient, ToClient};
use dee_cluster_protocol::message::{Message, ToConceptual, ToGateway, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_geometry::terrain::Land;
use dee_model::catalog::Catalog;
use dee_model::ids::{ConnectionId, EntityId, NodeId, WorldId};
use dee_model::input::Input;
use dee_model::node::{Peer, Role};
use dee_model::space::Vector;
use dee_model::time::{Tick, Time};

use crate::admission::{Admission, Shedding};
use crate::applicant::Applicant;
use crate::asset_server::AssetServer;
use crate::broadcast::Broadcast;
use crate::client::Client;
use crate::clients::Clients;
use crate::creature_view::CreatureView;
use crate::error::ClientError;
use crate::languages::Languages;
use crate::links::Links;
use crate::mirror::Mirror;
use crate::output::{ClientOutput, CreatureEvent, InputBatch, Outputs};
use crate::overlay::{DebugOverlay, ROUNDS_PER_OVERLAY};
use crate::pending::{Greeting, PendingConnections};
use crate::regions::Regions;
use crate::round::{CLIENT_WORK, Round, RoundClock, SLICE_WORK};
use crate::zones::ZoneWatcher;

const SUPERSEDED: &str = "the session has connected again";
const NO_ROOM: &str = "this gateway has no room";

/// A gateway's core.
#[derive(Debug, Default)]
pub struct Gateway {
    links: Links,
    pending: PendingConnections,
    admission: Admission,
    clients: Clients,
    regions: Regions,
    mirror: Mirror,
    /// The catalog as clients are sent it.
    client_catalog: Arc<Catalog>,
    languages: Languages,
    zones: ZoneWatcher,
    assets: AssetServer,
    overlay: DebugOverlay,
    clock: RoundClock,
    /// The round that is under way.
    round: Option<Round>,
    inputs: InputBatch,
    outputs: Outputs,
}

impl Gateway {
    pub fn new() -> Self {
        Self::default()
    }

    /// Says where the gateway's process serves its pages, for the title screen.
    pub fn set_page_url(&mut self, url: String) {
        self.languages.set_page_url(url);
    }

    /// Says where players reach this gateway. Without that, none moves to or from it.
    pub fn set_address(&mut self, address: SocketAddr) {
        self.regions.set_address(address);
    }

    /// Says what share of the time since the last call the process was busy. Call it several times a second. A
    /// gateway that is never told takes itself to have room.
    pub fn set_load(&mut self, now: Time, busy_share: f32) {
        self.admission.record_load(now, busy_share);
    }

    /// The same, averaged over most of a second.
    pub fn load(&self) -> f32 {
        self.admission.load()
    }

    /// Whether a client could be let in.
    pub fn ready(&self) -> bool {
        self.links.manager().is_some() && self.links.ready_rules().is_some()
    }

    /// Whether a client could be let in, or those who are in can still walk. Walking needs only the dynamic nodes.
    pub fn is_serving(&self) -> bool {
        self.ready() || !(self.links.dynamics().is_empty() || self.client_catalog.worlds.is_empty())
    }

    pub fn report(&self) -> NodeReport {
        let players = self.players().count();
        let creatures = (self.clients.with_avatars().count() - players) as u64;
        NodeReport {
            ready: self.ready(),
            players: players as u64,
            creatures,
            queued: self.admission.queued() as u64,
            overloaded: self.admission.shedding(&self.clients) != Shedding::None,
            ..NodeReport::default()
        }
    }

    /// Each player's avatar and connection.
    pub fn players(&self) -> impl Iterator<Item = (EntityId, ConnectionId)> {
        let players = self.clients.with_avatars().filter(|client| !client.is_creature());
        players.filter_map(|client| Some((client.avatar()?, client.connection())))
    }

    /// A world's terrain, with the edits near this gateway's clients, while any client is in that world.
    pub fn land(&self, world: WorldId) -> Option<&Land> {
        self.mirror.land().land(world)
    }

    /// A client has connected, from this address if the network is a real one.
    pub fn client_connected(&mut self, now: Time, connection: ConnectionId, address: Option<IpAddr>) {
        self.pending.add(now, connection, address);
    }

    /// A client's connection has ended without its saying so.
    pub fn client_lost(&mut self, _now: Time, connection: ConnectionId, out: &mut Outbox) {
        self.remove_client(connection, false, out);
    }

    /// Takes a message from a client's reliable stream.
    pub fn client_message(
        &mut self,
        now: Time,
        connection: ConnectionId,
        message: FromClient,
        out: &mut Outbox,
    ) {
        if let Err(error) = self.route_client_message(now, connection, message, out) {
            self.reject(connection, &error, out);
        }
    }

    pub fn client_datagram(
        &mut self,
        now: Time,
        connection: ConnectionId,
        datagram: &[u8],
        out: &mut Outbox,
    ) {
        self.check_for_stall(now);
        if let Some(client) = self.clients.by_connection(connection)
            && let Err(error) =
                client.receive_datagram(now, datagram, &mut self.mirror, &mut self.inputs, out)
        {
            self.reject(connection, &error, out);
        }
    }

    /// Says how many reliable bytes are waiting to go to a client.
    pub fn set_backlog(&mut self, connection: ConnectionId, unsent_bytes: usize) {
        self.with_client(connection, |client, _| client.feed_mut().set_backlog(unsent_bytes));
    }

    /// Takes what is to be sent to clients, in order.
    pub fn drain_clients(&mut self) -> impl Iterator<Item = (ConnectionId, ClientOutput)> {
        self.outputs.clients.drain(..)
    }

    /// Sends for a creature what a client would.
    pub fn creature_message(&mut self, now: Time, creature: EntityId, message: FromClient, out: &mut Outbox) {
        self.client_message(now, connection_of(creature), message, out);
    }

    /// Sets what a creature does with every tick from the next round on.
    pub fn set_input(&mut self, creature: EntityId, input: Input) {
        if let Some(client) = self.clients.by_avatar_mut(creature) {
            client.steering().set_creature_input(input);
        }
    }

    /// What creatures see at `now`.
    pub fn creature_view(&self, now: Time) -> CreatureView<'_> {
        CreatureView::new(&self.mirror, &self.clients, now)
    }

    /// Takes what creatures' brains should know of, in order.
    pub fn drain_creatures(&mut self) -> impl Iterator<Item = (EntityId, CreatureEvent)> {
        self.outputs.creatures.drain(..)
    }

    fn route_client_message(
        &mut self,
        now: Time,
        connection: ConnectionId,
        message: FromClient,
        out: &mut Outbox,
    ) -> Result<(), ClientError> {
        if self.pending.contains(connection) {
            let greeting =
                self.pending.receive(now, connection, message, &mut self.clients, &mut self.assets)?;
            greeting.into_iter().for_each(|greeting| self.greet(now, greeting, out));
            return Ok(());
        } else if self.admission.is_queued(connection) {
            if message != FromClient::Quit {
                return self.admission.receive(connection, message);
            }
            self.close(connection, String::new(), out);
        }
        let Some(client) = self.clients.by_connection(connection) else { return Ok(()) };
        // Fetches are limited by their own window.
        if !matches!(message, FromClient::Fetch(_)) {
            client.count_message(now)?;
        }
        match message {
            FromClient::Hello(_) | FromClient::Arrive(..) => return Err(ClientError::SecondHello),
            FromClient::CanMove(dialled) if self.regions.is_reachable_from(&dialled) => client.allow_moves(),
            FromClient::CanMove(_) => {}
            FromClient::Title(_) => return Err(ClientError::SecondTitle),
            FromClient::Locale(tag) => {
                client.request_locale(&tag);
                client.change_locale(now, &mut self.languages, &mut self.outputs, out);
            }
            FromClient::Act(act) => client.act(now, act, &self.mirror, &mut self.outputs, out),
            FromClient::Press(target, verb) => client.press(now, target, verb, self.mirror.catalog()),
            FromClient::Menu(target) => {
                client.request_menu(now, target, &self.mirror, &mut self.outputs, out)
            }
            FromClient::AckNotices(number) => client.acknowledge_notice(number, out),
            FromClient::Overlay(shown) => client.feed_mut().set_overlay(shown),
            FromClient::Fetch(fetch) => self.assets.fetch(client, fetch)?,
            FromClient::Fire(shot) => client.steering().fire(shot, out),
            FromClient::Emote(name) => client.steering().emote(now, name, &self.mirror, out),
            FromClient::Quit => self.disconnect(connection, ClientOutput::Close(String::new()), true, out),
        }
        Ok(())
    }

    fn route_node_message(&mut self, now: Time, from: NodeId, message: ToGateway, out: &mut Outbox) {
        let mut broadcast = Broadcast::new(&mut self.mirror, &mut self.clients, &mut self.outputs);
        match message {
            ToGateway::Zones(map) => self.zones.remap(now, map),
            ToGateway::StatusRequest(number) | ToGateway::BrainStatusRequest(number, _) => {
                out.send(from, ToManager::StatusReport(number, self.report()))
            }
            ToGateway::Regions(regions) => self.regions.set(regions),
            ToGateway::Overloaded(is_overloaded) => self.admission.set_overloaded(from, is_overloaded),
            ToGateway::State(state) => broadcast.zone_state(now, from, state, &mut self.inputs, out),
            ToGateway::Ghosts(entities) => self.overlay.set_ghosts(from, entities),
            // Only the present rules may send the rest.
            _ if self.links.rules() != Some(from) => {}
            ToGateway::Catalog(catalog) => self.set_catalog(from, catalog, out),
            ToGateway::Fields(updates) => updates.into_iter().for_each(|update| broadcast.fields(update)),
            ToGateway::VisualState(all) => {
                all.into_iter().for_each(|(entity, it)| broadcast.visual_state(entity, it))
            }
            ToGateway::Areas(all) => all.into_iter().for_each(|(area, edits)| broadcast.area(area, edits)),
            ToGateway::Land(world, edits) => broadcast.land(world, edits),
            ToGateway::WorldLook(world, look) => broadcast.world_look(world, look),
            ToGateway::Asset(hash, bytes) => self.assets.store(hash, bytes.unwrap_or_default()),
            ToGateway::Admit(connection, avatar) => self.admit_player(now, from, connection, avatar, out),
            ToGateway::AvatarLocation(avatar, world, position) => {
                if let Some(client) = self.clients.by_avatar_mut(avatar) {
                    client.set_location_hint(now, world, position);
                }
            }
            ToGateway::Team(connection, team) => {
                if let Some(client) = self.clients.by_connection(connection) {
                    client.feed_mut().set_team(team, &self.mirror, &mut self.outputs);
                }
            }
            ToGateway::Reply(connection, reply) => {
                let client = self.clients.by_connection(connection);
                if let Some(submitted_at) = client.and_then(|client| client.reply(reply, &mut self.outputs)) {
                    self.admission.record_reply(now.since(submitted_at));
                }
            }
            ToGateway::WatchRange(connection, tether) => {
                self.with_client(connection, |client, _| client.set_tether(now, tether))
            }
            ToGateway::Menu(connection, entity, verbs) => {
                self.send(connection, ToClient::Menu(entity, verbs))
            }
            ToGateway::Notice(connection, number, notice) => {
                self.send(connection, ToClient::Notice(number, notice))
            }
            ToGateway::Client(connection, message) => self.send(connection, message),
            ToGateway::Evict(connection, reason) => self.close(connection, reason, out),
            ToGateway::Supersede(connection) => {
                if !self.clients.by_connection(connection).is_some_and(|client| client.supersede(now)) {
                    self.hang_up(connection, SUPERSEDED, out)
                }
            }
            ToGateway::NotResuming(connection) => self.requeue(now, connection, out),
            ToGateway::Creatures(all) => {
                all.into_iter().for_each(|(id, world, at)| self.add_creature(now, from, id, world, at))
            }
            ToGateway::Retired(all) => {
                all.into_iter().for_each(|id| self.remove_client(connection_of(id), false, out))
            }
            // The brain node that contains this gateway has read it.
            ToGateway::Brains(_) | ToGateway::RunScript(_) => {}
        }
    }

    fn begin_round(&mut self, now: Time, out: &mut Outbox) {
        self.check_for_stall(now);
        // Snapshots carry only the low bits of the time, so after a jump players must connect again.
        if self.clock.has_jumped(now) {
            for (_, connection) in Vec::from_iter(self.players()) {
                self.hang_up(connection, "the server's clock has jumped", out);
            }
        }
        let number = self.clock.begin_round(now);
        self.zones.expire(now);
        Broadcast::new(&mut self.mirror, &mut self.clients, &mut self.outputs).advance(now, number);

        let (shedding, arrivals) = (self.admission.shedding(&self.clients), self.mirror.take_arrivals());
        self.round = Some(Round { now, number, shedding, arrivals, next_slot: 0 });
    }

    /// Serves the next clients of the round that is under way, and ends it after the last.
    fn serve_slice(&mut self, now: Time, out: &mut Outbox) {
        let Some(mut round) = self.round.take().map(|round| Round { now, ..round }) else { return };
        let (rules, mut lost, mut work) = (self.links.rules(), Vec::new(), 0);
        while work < SLICE_WORK
            && let Some(client) = self.clients.next_from(&mut round.next_slot)
        {
            work += CLIENT_WORK + client.feed().view().bodies().len();
            let is_slow = client.feed().has_stopped_reading();
            lost.extend(is_slow.then_some((client.connection(), "the connection is too slow")));
            lost.extend(client.is_stranded(now).then_some((client.connection(), SUPERSEDED)));
            let Some(avatar) = client.avatar() else { continue };
            client.track_avatar(now, avatar, &mut self.mirror, &mut self.zones, rules, out);
            client.recheck_verbs(now, avatar, &self.mirror, rules, out);
            if client.is_creature() {
                client.generate_creature_inputs(now, avatar, &mut self.inputs);
            } else {
                client.change_locale(now, &mut self.languages, &mut self.outputs, out);
                client.replicate(&round, avatar, &mut self.mirror, &mut self.outputs);
            }
        }
        lost.into_iter().for_each(|(connection, reason)| self.hang_up(connection, reason, out));
        if work < SLICE_WORK { self.end_round(now, round.number, out) } else { self.round = Some(round) }
    }

    fn end_round(&mut self, now: Time, number: u64, out: &mut Outbox) {
        if number.is_multiple_of(ROUNDS_PER_OVERLAY) {
            self.overlay.send(
                &mut self.clients,
                &self.mirror,
                &self.zones,
                &self.links,
                &mut self.outputs,
                out,
            );
        }
        // Visitors wait until the gateway has had a catalog.
        if !self.client_catalog.worlds.is_empty() {
            self.pending.send_titles(&mut self.clients, &mut self.languages, &mut self.outputs);
        }
        self.admission.run_round(now, &self.clients, &mut self.outputs);
        self.regions.offer_moves(now, &mut self.clients, &mut self.outputs);
        self.regions.send_census(now, &self.clients, self.admission.load(), self.links.manager(), out);
        for connection in self.pending.timed_out(now) {
            self.hang_up(connection, "no greeting in time", out);
        }
    }

    /// Keeps a stall of the gateway's own from being taken for congestion on every connection.
    fn check_for_stall(&mut self, now: Time) {
        if self.clock.detect_stall(now) {
            self.clients.iter_mut().for_each(|client| client.feed_mut().gateway_stalled(now));
        }
    }

    fn set_catalog(&mut self, rules: NodeId, catalog: Arc<Catalog>, out: &mut Outbox) {
        if **self.mirror.catalog() != *catalog {
            self.client_catalog = catalog.for_clients().into();
            self.assets.set_catalog(&catalog);
            Broadcast::new(&mut self.mirror, &mut self.clients, &mut self.outputs)
                .catalog(self.client_catalog.clone());
            if self.languages.set_catalog(catalog.clone()) {
                for player in self.clients.iter_mut().filter(|it| it.avatar().is_some() && !it.is_creature())
                {
                    player.send_language(&mut self.languages, &mut self.outputs);
                }
            }
        }
        self.mirror.set_catalog(catalog);
        if self.links.mark_rules_ready() {
            self.mirror.land_mut().watch_all_again();
            self.clients.iter().for_each(|client| client.request_admission(rules, out));
        }
    }

    /// Players stay connected while the rules are away, and their verbs wait. New rules assign creatures afresh.
    fn rules_lost(&mut self, out: &mut Outbox) {
        self.assets.rules_lost();
        self.clients.iter_mut().for_each(Client::rules_lost);
        let creatures = self.clients.iter().filter(|client| client.is_creature());
        for connection in Vec::from_iter(creatures.map(Client::connection)) {
            self.remove_client(connection, false, out);
        }
    }

    fn send(&mut self, connection: ConnectionId, message: ToClient) {
        self.with_client(connection, |client, outputs| client.send(message, outputs));
    }

    /// Does nothing if the client has gone.
    fn with_client(&mut self, connection: ConnectionId, action: impl FnOnce(&mut Client, &mut Outputs)) {
        if let Some(client) = self.clients.by_connection(connection) {
            action(client, &mut self.outputs);
        }
    }
}

// How a connection becomes a client, and how it ends: pending, then queued, then put to the rules, then playing.
impl Gateway {
    /// A client that arrives from another gateway never queues, since it can play on where it is.
    fn greet(&mut self, now: Time, Greeting { applicant, arriving_with }: Greeting, out: &mut Outbox) {
        match arriving_with {
            None => self.enqueue(now, applicant, out),
            Some(version) if self.admission.takes_arrivals() && self.ready() => {
                self.add_player(applicant, out).begin_arrival(now, version)
            }
            Some(_) => self.outputs.clients.push((applicant.connection, ClientOutput::HangUp(NO_ROOM))),
        }
    }

    fn enqueue(&mut self, now: Time, applicant: Applicant, out: &mut Outbox) {
        let connection = applicant.connection;
        match self.admission.enqueue(now, applicant) {
            Ok(()) => self.admit_queued(out),
            Err(error) => self.outputs.clients.push((connection, ClientOutput::Close(error.to_string()))),
        }
    }

    /// Sends a client that had no right to go first to the back of the queue.
    fn requeue(&mut self, now: Time, connection: ConnectionId, out: &mut Outbox) {
        let Some(applicant) = self.clients.by_connection(connection).and_then(|client| client.as_newcomer())
        else {
            return self.hang_up(connection, NO_ROOM, out);
        };
        self.remove_client(connection, false, out);
        self.enqueue(now, applicant, out);
    }

    fn admit_queued(&mut self, out: &mut Outbox) {
        while let Some(applicant) = self.admission.next(&self.clients) {
            self.add_player(applicant, out);
        }
    }

    fn add_player(&mut self, applicant: Applicant, out: &mut Outbox) -> &mut Client {
        let client = self.clients.add(|slot| Client::player(slot, applicant));
        self.links.ready_rules().into_iter().for_each(|rules| client.request_admission(rules, out));
        client
    }

    fn admit_player(
        &mut self,
        now: Time,
        rules: NodeId,
        connection: ConnectionId,
        avatar: EntityId,
        out: &mut Outbox,
    ) {
        let Some(client) =
            self.clients.by_connection(connection).filter(|it| !it.is_creature() && !it.is_visitor())
        else {
            return;
        };
        let is_first = client.avatar().is_none();
        if let Err(error) = client.admit(now, rules, avatar, &self.mirror, &mut self.outputs, out) {
            self.reject(connection, &error, out);
        } else if is_first {
            client.welcome(now, avatar, self.client_catalog.clone(), &mut self.languages, &mut self.outputs);
            self.admission.forget(connection);
            client.steering().follow_owner(&self.mirror, &mut self.inputs);
            self.clients.bind_avatar(connection, avatar);
        }
    }

    fn add_creature(
        &mut self,
        now: Time,
        rules: NodeId,
        creature: EntityId,
        world: WorldId,
        position: Vector,
    ) {
        let connection = connection_of(creature);
        let is_new = self.clients.by_connection(connection).is_none();
        if is_new {
            self.clients.add(|slot| Client::creature(slot, connection, creature));
            self.clients.bind_avatar(connection, creature);
            self.outputs.creatures.push((creature, CreatureEvent::Joined));
        }
        let client = self.clients.by_connection(connection).expect("it was there, or has been added");
        client.accept(rules, creature);
        client.set_location_hint(now, world, position);
        if is_new {
            client.steering().follow_owner(&self.mirror, &mut self.inputs);
        }
    }

    fn reject(&mut self, connection: ConnectionId, error: &ClientError, out: &mut Outbox) {
        if let Some(violation) = error.violation() {
            self.with_client(connection, |client, _| client.report_violation(violation, out));
        }
        self.close(connection, error.to_string(), out);
    }

    fn close(&mut self, connection: ConnectionId, reason: String, out: &mut Outbox) {
        self.disconnect(connection, ClientOutput::Close(reason), false, out);
    }

    fn hang_up(&mut self, connection: ConnectionId, reason: &'static str, out: &mut Outbox) {
        self.disconnect(connection, ClientOutput::HangUp(reason), false, out);
    }

    /// Ends a connection. A creature has none, and stays until the rules retire it.
    fn disconnect(&mut self, connection: ConnectionId, ending: ClientOutput, quit: bool, out: &mut Outbox) {
        if self.pending.contains(connection)
            || self.admission.is_queued(connection)
            || self.clients.by_connection(connection).is_some_and(|client| !client.is_creature())
        {
            self.outputs.clients.push((connection, ending));
            self.remove_client(connection, quit, out);
        }
    }

    fn remove_client(&mut self, connection: ConnectionId, quit: bool, out: &mut Outbox) {
        self.pending.remove(connection);
        self.admission.forget(connection);
        let Some(client) = self.clients.remove(connection) else { return };
        if let Some((avatar, node)) = client.avatar().zip(client.inputs().owner())
            && self.clients.by_avatar(avatar).is_none()
        {
            self.inputs.unfollow(node, avatar);
        }
        if let Some(creature) = client.avatar().filter(|_| client.is_creature()) {
            self.outputs.creatures.push((creature, CreatureEvent::Left));
        } else if let Some(rules) = self.links.ready_rules().filter(|_| !client.is_visitor()) {
            out.send(rules, ToConceptual::Disconnect { connection, quit });
        }
        client.release(&mut self.mirror, &mut self.zones);
    }
}

impl Core for Gateway {
    fn link_up(&mut self, _now: Time, peer: &Peer, out: &mut Outbox) {
        self.links.add(peer);
        match peer.role {
            Role::Manager => {
                self.zones.manager_linked();
                self.regions.set(Vec::new());
            }
            // New rules replace any that were linked.
            Role::Conceptual => self.rules_lost(out),
            Role::Dynamic => self.zones.node_linked(peer.id),
            Role::Gateway | Role::Brain | Role::Operator => {}
        }
    }

    fn link_down(&mut self, now: Time, peer: NodeId, out: &mut Outbox) {
        match self.links.remove(peer) {
            Some(Role::Conceptual) => self.rules_lost(out),
            Some(Role::Dynamic) => {
                self.mirror.node_lost(now, peer);
                self.overlay.node_lost(peer);
                self.admission.set_overloaded(peer, false);
            }
            _ => {}
        }
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        if let Message::Gateway(message) = message {
            self.route_node_message(now, from, message, out);
        }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        if self.round.is_none() && now.tick() >= self.clock.next_round() {
            self.begin_round(now, out);
        }
        self.serve_slice(now, out);
        self.admit_queued(out);
        let rules = self.links.ready_rules();
        self.assets.serve(now.tick(), &mut self.clients, rules, &mut self.outputs, out);
        self.inputs.flush(out);
        self.zones.flush(self.links.manager(), out);
        self.mirror.flush_subscriptions(rules, out);
    }

    fn next_wake(&self) -> Option<Time> {
        if let Some(round) = &self.round {
            return Some(round.now);
        }
        let busy = !self.clients.is_empty() || !self.pending.is_empty() || self.mirror.awaits_handoffs();
        let round = (busy || self.zones.has_lingering() || self.regions.owes_census())
            .then_some(self.clock.next_round());
        round.into_iter().chain(self.assets.next_wake()).min().map(Tick::start)
    }
}

/// A creature has no connection, so its id serves as one.
fn connection_of(creature: EntityId) -> ConnectionId {
    ConnectionId(creature.0)
}
