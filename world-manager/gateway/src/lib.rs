//! The gateway: the world manager's client-facing half.
//!
//! It keeps one mirror of the zones that its players are near, and from it tells each client what is near and
//! permitted. Zones and rules send to a gateway once, however many of its clients listen.

mod asset_cache;
mod broadcast;
mod client;
mod creature_view;
mod creatures;
mod mirror;
mod overlay;
mod requests;
mod round;
mod session;
mod slot;
mod zones;

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_admin_protocol::cluster::NodeReport;
use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::InputRun;
use dee_cluster_protocol::message::{Message, ToDynamic, ToGateway, ToManager};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::catalog::Catalog;
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use dee_model::node::{Peer, Role};
use dee_model::time::{TICKS_PER_ROUND, Tick, Time};

use crate::asset_cache::Assets;
use crate::client::reach::Tether;
pub use crate::client::stream::ClientOutput;
use crate::client::stream::Outputs;
pub use crate::creature_view::{Seen, Sight};
use crate::zones::Watch;
use client::Clients;
pub use creatures::CreatureEvent;
use mirror::Mirror;
use session::Stranger;

/// A gateway's core.
#[derive(Debug, Default)]
pub struct Gateway {
    manager: Option<NodeId>,
    rules: Option<NodeId>,
    /// Whether the rules have sent their catalog on the present link.
    rules_ready: bool,
    /// The dynamic nodes, with their names.
    dynamics: BTreeMap<NodeId, String>,
    mirror: Mirror,
    /// The catalog as clients are sent it.
    clients_catalog: Arc<Catalog>,
    assets: Assets,
    watch: Watch,
    strangers: BTreeMap<ConnectionId, Stranger>,
    clients: Clients,
    /// Inputs gathered since the last wake, each with the node that it is for.
    inputs: Vec<(NodeId, InputRun)>,
    /// What each node last said that it has ghosts of, while a client shows the overlay.
    ghosts: BTreeMap<NodeId, Vec<EntityId>>,
    next_round: Tick,
    /// The last round that was found to be badly late.
    stalled_round: Option<Tick>,
    outputs: Outputs,
}

impl Gateway {
    /// A gateway with no links and no clients.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether a client could be let in.
    pub fn ready(&self) -> bool {
        self.manager.is_some() && self.rules_ready
    }

    /// Whether a client could be let in, or those who are in can still walk. Walking needs only the dynamic nodes.
    pub fn is_serving(&self) -> bool {
        self.ready() || !(self.dynamics.is_empty() || self.clients_catalog.worlds.is_empty())
    }

    /// What it says of itself.
    pub fn report(&self) -> NodeReport {
        let players = self.players().count();
        let creatures = (self.clients.embodied().count() - players) as u64;
        NodeReport { ready: self.ready(), players: players as u64, creatures, ..NodeReport::default() }
    }

    /// Each player's avatar and connection.
    pub fn players(&self) -> impl Iterator<Item = (EntityId, ConnectionId)> {
        let players = self.clients.embodied().filter(|client| !client.is_creature());
        players.filter_map(|client| Some((client.avatar?, client.line.connection)))
    }

    /// Takes what is to be sent to clients, in order.
    pub fn drain_clients(&mut self) -> impl Iterator<Item = (ConnectionId, ClientOutput)> {
        self.outputs.clients.drain(..)
    }

    fn ready_rules(&self) -> Option<NodeId> {
        self.rules.filter(|_| self.rules_ready)
    }

    fn hear(&mut self, now: Time, from: NodeId, message: ToGateway, out: &mut Outbox) {
        match message {
            ToGateway::Zones(map) => self.watch.remap(now, map),
            ToGateway::Survey(number) | ToGateway::SurveyMind(number, _) => {
                out.send(from, ToManager::Surveyed(number, self.report()))
            }
            ToGateway::State(state) => self.relay_state(now, from, state, out),
            ToGateway::Ghosts(entities) => drop(self.ghosts.insert(from, entities)),
            _ if self.rules != Some(from) => {}
            ToGateway::Catalog(catalog) => self.relay_catalog(catalog, out),
            ToGateway::Fields(updates) => updates.into_iter().for_each(|update| self.relay_fields(update)),
            ToGateway::Outward(all) => {
                all.into_iter().for_each(|(entity, it)| self.relay_outward(entity, it))
            }
            ToGateway::Asset(hash, bytes) => self.assets.store(hash, bytes.unwrap_or_default()),
            ToGateway::Admit(connection, avatar) => self.admit(now, connection, avatar, out),
            ToGateway::Whereabouts(avatar, world, position) => {
                if let Some(client) = self.clients.of_mut(avatar) {
                    client.hint = Some((now, world, position));
                }
            }
            ToGateway::Tether(connection, tether) => {
                if let Some(client) = self.clients.on(connection) {
                    client.tether = tether.map(|(target, length_m)| Tether::new(now, target, length_m));
                }
            }
            ToGateway::Evict(connection, reason) => self.close(connection, reason, out),
            ToGateway::Supersede(connection) => {
                self.hang_up(connection, "the session has connected again", out)
            }
            ToGateway::Reply(connection, reply) => self.reply(connection, reply),
            ToGateway::Menu(connection, entity, verbs) => {
                self.tell(connection, ToClient::Menu(entity, verbs))
            }
            ToGateway::Notice(connection, number, notice) => {
                self.tell(connection, ToClient::Notice(number, notice))
            }
            ToGateway::Client(connection, message) => self.tell(connection, message),
            ToGateway::Creatures(all) => {
                all.into_iter().for_each(|(id, world, at)| self.adopt(now, id, world, at))
            }
            ToGateway::Retired(all) => all.into_iter().for_each(|creature| self.retire(creature, out)),
            // The brain node round this gateway has read it.
            ToGateway::Brains(_) => {}
        }
    }

    fn tell(&mut self, connection: ConnectionId, message: ToClient) {
        if let Some(client) = self.clients.on(connection) {
            client.tell(message, &mut self.outputs);
        }
    }

    fn send_inputs(&mut self, out: &mut Outbox) {
        while let Some(&(node, _)) = self.inputs.first() {
            let runs = self.inputs.extract_if(.., |(to, _)| *to == node).map(|(_, run)| run);
            out.send(node, ToDynamic::Inputs(runs.collect()));
        }
    }
}

impl Core for Gateway {
    fn link_up(&mut self, _now: Time, peer: &Peer, out: &mut Outbox) {
        match peer.role {
            Role::Manager => {
                self.manager = Some(peer.id);
                self.watch.ask_again();
            }
            Role::Conceptual => {
                self.rules_lost(out);
                self.rules = Some(peer.id);
            }
            Role::Dynamic => {
                self.dynamics.insert(peer.id, peer.name.clone());
                self.watch.tell_again(peer.id);
            }
            Role::Gateway | Role::Brain | Role::Operator => {}
        }
    }

    fn link_down(&mut self, now: Time, peer: NodeId, out: &mut Outbox) {
        self.manager.take_if(|manager| *manager == peer);
        if self.rules == Some(peer) {
            self.rules_lost(out);
        }
        if self.dynamics.remove(&peer).is_some() {
            self.mirror.node_lost(now, peer);
            self.ghosts.remove(&peer);
        }
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        if let Message::Gateway(message) = message {
            self.hear(now, from, message, out);
        }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        let tick = now.tick();
        if tick >= self.next_round {
            self.notice_stall(now);
            self.notice_clock_jump(now, out);
            // The tick after the next one in which zones publish.
            self.next_round = Tick(tick.0.next_multiple_of(TICKS_PER_ROUND) + 1);
            self.round(now, out);
        }
        self.serve_assets(tick, out);
        self.send_inputs(out);
        self.watch.flush(self.manager, out);
        self.mirror.flush_subscriptions(self.ready_rules(), out);
    }

    fn next_wake(&self) -> Option<Time> {
        let busy = !self.clients.is_empty() || !self.strangers.is_empty() || self.mirror.awaits_handoffs();
        let round = (busy || self.watch.lingers()).then_some(self.next_round);
        round.into_iter().chain(self.assets.next_turn()).min().map(Tick::start)
    }
}
