//! The manager's core: which part handles each message, and the order in which the parts run.

use std::collections::BTreeSet;
use std::sync::Arc;

use dee_admin_protocol::cluster::NodeReport;
use dee_admin_protocol::{AdminReply, AdminRequest, Outage, RequestId};
use dee_cluster_protocol::message::{
    Message, ToConceptual, ToDynamic, ToGateway, ToManager, ZoneContents, ZoneMap,
};
use dee_cluster_protocol::record::{BodyRecord, Save};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_model::catalog::Catalog;
use dee_model::ids::{NodeId, Term, ZoneId};
use dee_model::node::{Peer, Role};
use dee_model::time::Time;

use crate::cluster_view::ClusterView;
use crate::forwarded::ForwardedRequests;
use crate::lost_nodes::LostNodes;
use crate::membership::Membership;
use crate::placement::{Placement, PlacementPolicy, spawn_zones};
use crate::regions::Regions;
use crate::reply::reply;
use crate::roll_call::RollCall;
use crate::routing::BodyRouter;
use crate::shutdown::Shutdown;
use crate::status_polls::{PollTopic, StatusPoll, StatusPolls};
use crate::zone_moves::{self, PendingMoves};

/// The counts are of the nodes that must have joined for the cluster to be ready.
#[derive(Clone, Debug)]
pub struct ManagerSettings {
    pub dynamic_nodes: usize,
    pub gateways: usize,
    pub brains: usize,
    pub placement: PlacementPolicy,
}

impl Default for ManagerSettings {
    fn default() -> Self {
        Self { dynamic_nodes: 1, gateways: 1, brains: 0, placement: PlacementPolicy::ByLoad }
    }
}

#[derive(Debug)]
pub struct Manager {
    settings: ManagerSettings,
    /// `None` until the rules first call the roll.
    catalog: Option<Arc<Catalog>>,
    members: Membership,
    lost_nodes: LostNodes,
    roll_call: RollCall,
    placement: Placement,
    regions: Regions,
    router: BodyRouter,
    forwarded: ForwardedRequests,
    polls: StatusPolls,
    moves: PendingMoves,
    shutdown: Shutdown,
}

impl Manager {
    pub fn new(me: Peer, settings: ManagerSettings) -> Self {
        Self {
            catalog: None,
            members: Membership::new(me),
            lost_nodes: LostNodes::default(),
            roll_call: RollCall::default(),
            placement: Placement::new(settings.placement),
            regions: Regions::default(),
            router: BodyRouter::default(),
            forwarded: ForwardedRequests::default(),
            polls: StatusPolls::default(),
            moves: PendingMoves::default(),
            shutdown: Shutdown::default(),
            settings,
        }
    }

    /// Whether every role has joined, every body is accounted for and a player could appear.
    pub fn ready(&self) -> bool {
        self.waiting_for().is_none()
    }

    /// What keeps the cluster from being ready, in words.
    pub fn waiting_for(&self) -> Option<&'static str> {
        let short_of = |role, wanted: usize| self.members.nodes(role).count() < wanted;
        let is_loaded = |zone: &ZoneId| self.placement.holder(*zone).is_some();
        Some(match () {
            _ if self.shutdown.has_begun() => "its end",
            _ if short_of(Role::Dynamic, self.settings.dynamic_nodes.max(1)) => "a dynamic node",
            _ if short_of(Role::Gateway, self.settings.gateways) => "a gateway",
            _ if short_of(Role::Brain, self.settings.brains) => "a brain node",
            _ if self.roll_call.is_awaiting_term() => "the rules",
            _ if !self.roll_call.is_done() => "the roll call",
            _ if !spawn_zones(self.catalog.as_deref()).iter().all(is_loaded) => "the spawn point to load",
            _ => return None,
        })
    }

    /// The name of the node that holds a zone, if it is loaded.
    pub fn holder(&self, zone: ZoneId) -> Option<&str> {
        Some(&self.members.get(self.placement.holder(zone)?)?.name)
    }

    fn view(&self) -> ClusterView<'_> {
        ClusterView { members: &self.members, placement: &self.placement, catalog: self.catalog.as_deref() }
    }

    fn may_assign_zones(&self) -> bool {
        self.roll_call.is_done() && !self.shutdown.has_begun()
    }

    fn receive_from_rules(&mut self, now: Time, message: ToManager, out: &mut Outbox) {
        match message {
            ToManager::Catalog(catalog) => {
                self.members.send_to_dynamics(&ToDynamic::Catalog(catalog.clone()), out);
                self.catalog = Some(catalog);
            }
            ToManager::ZoneContents(contents) => self.deliver_zone(now, contents, out),
            ToManager::Load(zone, records) => {
                let Some(node) = self.placement.holder(zone) else { return self.release(records, out) };
                self.router.record_loads(node, &records);
                out.send(node, ToDynamic::Load(records));
            }
            ToManager::Scenery(zones, change) => {
                let nodes = BTreeSet::from_iter(zones.iter().filter_map(|zone| self.placement.holder(*zone)));
                nodes.into_iter().for_each(|node| out.send(node, ToDynamic::Scenery(change.clone())));
            }
            ToManager::BodyMessages(messages) => self.router.route(messages, out),
            ToManager::Answer(request, mut result) => {
                if let Ok(AdminReply::Entities(entities)) = &mut result {
                    self.view().add_names_to_stored(entities);
                }
                self.forwarded.answer(request, result, out);
            }
            ToManager::Stopped => self.shutdown.rules_stopped(out),
            other => tracing::warn!(?other, "the manager ignored a message from the rules"),
        }
    }

    fn receive_from_dynamic(&mut self, now: Time, from: NodeId, message: ToManager, out: &mut Outbox) {
        match message {
            ToManager::Holding(_) if self.roll_call.has_ever_finished() => {}
            ToManager::Holding(zones) => self.placement.adopt(from, &zones),
            ToManager::Draining => self.placement.mark_drained(from),
            ToManager::Pinned(zones) => self.placement.adopt_pins(from, &zones),
            ToManager::Saves(term, saves) => {
                self.router.record_saves(from, &saves, out);
                self.members.send_to_rules(ToConceptual::Saves(term, saves), out);
            }
            ToManager::RollAnswered(term) => self.roll_call.answered(from, term),
            ToManager::LinkLost => self.request_roll_call(out),
            ToManager::Quiet(zones) => self.close_zones(from, zones, out),
            ToManager::Workload(loads) => self.placement.record_load(now, from, &loads),
            ToManager::Halted => self.shutdown.node_halted(from),
            other => tracing::warn!(?other, "the manager ignored a message from a dynamic node"),
        }
    }

    fn receive_admin_request(&mut self, now: Time, id: RequestId, request: AdminRequest, out: &mut Outbox) {
        let Self { members, placement, polls, moves, .. } = self;
        match request {
            AdminRequest::Status => polls.start(now, id, PollTopic::Status, members, out),
            AdminRequest::Bodies(entities) => polls.start(now, id, PollTopic::Bodies(entities), members, out),
            AdminRequest::Mind(creature) => polls.start(now, id, PollTopic::Mind(creature), members, out),
            AdminRequest::Stop => self.shutdown.request(id, members, out),
            _ if self.shutdown.has_begun() => reply(id, Err(Outage::Stopping.into()), out),
            AdminRequest::Rules(request) => self.forwarded.send(id, request, members.rules(), out),
            AdminRequest::MoveZone { zone, node } => {
                let catalog = self.catalog.as_deref();
                moves.track(
                    now,
                    id,
                    zone_moves::pin((&zone, node.as_deref()), catalog, members, placement, out),
                    out,
                );
            }
            AdminRequest::Drain(node) => {
                moves.track(now, id, zone_moves::drain(&node, members, placement, out), out)
            }
            AdminRequest::Undrain(node) => {
                moves.track(now, id, zone_moves::undrain(&node, members, placement, out), out)
            }
        }
    }

    fn finish_poll(&mut self, now: Time, poll: StatusPoll, out: &mut Outbox) {
        let StatusPoll { request, topic, mut reports, .. } = poll;
        let answer = match topic {
            PollTopic::Status => {
                let own = NodeReport { ready: self.ready(), ..NodeReport::default() };
                reports.insert(self.members.own_id(), Some(own));
                AdminReply::Status(self.view().status(reports, self.lost_nodes.list(now)))
            }
            PollTopic::Bodies(_) => AdminReply::Bodies(self.view().bodies(reports)),
            PollTopic::Mind(_) => AdminReply::Mind(reports.into_values().find_map(|report| report?.mind)),
            PollTopic::Drained(node) => {
                return self.moves.drain_polled(now, request, node, reports.remove(&node).flatten(), out);
            }
        };
        reply(request, Ok(answer), out);
    }

    fn dynamic_joined(&mut self, peer: &Peer, out: &mut Outbox) {
        self.placement.add_node(peer.id, &peer.name);
        let Some(catalog) = &self.catalog else { return };
        out.send(peer.id, ToDynamic::Roll(self.roll_call.term(), catalog.clone()));
        self.roll_call.include(peer.id);
        if self.roll_call.has_ever_finished() {
            out.send(peer.id, ToDynamic::Zones(self.placement.map()));
        }
    }

    fn dynamic_lost(&mut self, node: NodeId, out: &mut Outbox) {
        let unloaded = self.placement.remove_node(node);
        self.router.forget(node);
        self.shutdown.node_halted(node);
        if !self.shutdown.has_begun() {
            self.announce_zones(&unloaded, out);
        }
        self.request_roll_call(out);
    }

    fn rules_lost(&mut self, out: &mut Outbox) {
        self.forwarded.rules_lost(out);
        self.shutdown.rules_lost(out);
    }

    /// Asks for a new term, because bodies or messages may have been lost.
    fn request_roll_call(&mut self, out: &mut Outbox) {
        if !self.roll_call.is_awaiting_term() && !self.shutdown.has_begun() {
            self.roll_call.await_term();
            self.members.send_to_rules(ToConceptual::CallRoll, out);
        }
    }

    /// Only one process can commit a term, so the one with the latest is the rules, whoever else is linked.
    fn begin_roll_call(
        &mut self,
        now: Time,
        rules: NodeId,
        term: Term,
        catalog: Arc<Catalog>,
        out: &mut Outbox,
    ) {
        if self.members.set_rules(rules) {
            self.rules_lost(out);
            self.members.send_roster(now, out);
        }
        self.members.send_to_dynamics(&ToDynamic::Roll(term, catalog.clone()), out);
        self.catalog = Some(catalog);
        self.roll_call.begin(term, self.members.nodes(Role::Dynamic));
        self.placement.abandon_openings();
    }

    fn try_finish_roll_call(&mut self, now: Time, out: &mut Outbox) {
        let all_have_joined = self.members.nodes(Role::Dynamic).count() >= self.settings.dynamic_nodes;
        if self.roll_call.try_finish(now, all_have_joined) {
            self.members.send_to_rules(ToConceptual::RollDone(self.roll_call.term()), out);
            self.announce_zones(&self.placement.map(), out);
            self.placement.reopen();
            self.placement.request_zones(spawn_zones(self.catalog.as_deref()));
        }
    }

    fn open_zones(&mut self, now: Time, out: &mut Outbox) {
        let opened = self.placement.assign(now);
        if !opened.is_empty() {
            self.members.send_to_rules(ToConceptual::Opened(opened), out);
        }
    }

    /// A zone is announced only now that its contents are on their way to its node, so no body is handed to a node
    /// that lacks the floor under it.
    fn deliver_zone(&mut self, now: Time, contents: ZoneContents, out: &mut Outbox) {
        let before = self.placement.holder(contents.zone);
        let Some(node) = self.placement.finish_opening(now, contents.zone) else {
            return self.release(contents.bodies, out);
        };
        if before != Some(node) {
            self.announce_zones(&ZoneMap { whole: false, zones: vec![(contents.zone, Some(node))] }, out);
        }
        self.router.record_loads(node, &contents.bodies);
        out.send(node, ToDynamic::ZoneContents(contents));
    }

    /// Releases bodies whose zone closed while they were on their way. The rules ask again if they still need it.
    fn release(&self, records: Vec<BodyRecord>, out: &mut Outbox) {
        if !records.is_empty() {
            let saves = records.into_iter().map(|record| Save { record, released: true }).collect();
            self.members.send_to_rules(ToConceptual::Saves(self.roll_call.term(), saves), out);
        }
    }

    fn close_zones(&mut self, node: NodeId, mut quiet: Vec<ZoneId>, out: &mut Outbox) {
        if !self.may_assign_zones() {
            return;
        }
        let kept = spawn_zones(self.catalog.as_deref());
        quiet.retain(|zone| !kept.contains(zone) && self.placement.close(node, *zone));
        if !quiet.is_empty() {
            let map = ZoneMap { whole: false, zones: quiet.iter().map(|zone| (*zone, None)).collect() };
            // The rules are told first, so that they do not load the released bodies straight back.
            self.members.send_to_rules(ToConceptual::Closed(quiet), out);
            self.announce_zones(&map, out);
        }
    }

    fn announce_zones(&self, map: &ZoneMap, out: &mut Outbox) {
        if self.catalog.is_some() {
            self.members.send_to_dynamics(&ToDynamic::Zones(map.clone()), out);
        }
        self.members.send_zones_to_gateways(map, out);
    }
}

impl Core for Manager {
    fn link_up(&mut self, now: Time, peer: &Peer, out: &mut Outbox) {
        if peer.role != Role::Operator {
            self.roll_call.extend_deadline(now);
        }
        self.members.add(peer.clone());
        match peer.role {
            Role::Dynamic => self.dynamic_joined(peer, out),
            Role::Gateway | Role::Brain => out.send(peer.id, ToGateway::Zones(self.placement.map())),
            Role::Manager | Role::Conceptual | Role::Operator => return,
        }
        if peer.role == Role::Gateway {
            self.regions.review(now, &self.members, out);
        }
        self.members.send_roster(now, out);
    }

    fn link_down(&mut self, now: Time, node: NodeId, out: &mut Outbox) {
        let was_rules = self.members.rules() == Some(node);
        let Some(peer) = self.members.remove(node).filter(|peer| peer.role != Role::Operator) else { return };
        self.polls.forget(node);
        self.lost_nodes.record(now, &peer, self.placement.is_draining(node));
        if was_rules {
            self.roll_call.await_term();
            self.rules_lost(out);
        } else if peer.role == Role::Dynamic {
            self.dynamic_lost(node, out);
        } else if peer.role == Role::Gateway {
            self.regions.review(now, &self.members, out);
        }
        self.members.send_roster(now, out);
    }

    fn receive(&mut self, now: Time, from: NodeId, message: Message, out: &mut Outbox) {
        let (Message::Manager(message), Some(peer)) = (message, self.members.get(from)) else { return };
        match (peer.role, message) {
            (Role::Operator, ToManager::Command(number, request)) => {
                self.receive_admin_request(now, RequestId { caller: from, number }, request, out);
            }
            (_, ToManager::Need(zones)) => self.placement.request_zones(zones),
            (Role::Gateway, ToManager::Census(census)) => {
                self.regions.record(now, from, census, &self.members, out)
            }
            (_, ToManager::StatusReport(number, report)) => self.polls.record(number, from, report),
            (Role::Conceptual, ToManager::Roll(term, catalog)) if term >= self.roll_call.term() => {
                self.begin_roll_call(now, from, term, catalog, out);
            }
            (Role::Conceptual, message) if self.members.rules() == Some(from) => {
                self.receive_from_rules(now, message, out);
            }
            (Role::Dynamic, message) => self.receive_from_dynamic(now, from, message, out),
            (role, _) => {
                tracing::warn!(%role, "the manager ignored a message that is not that role's to send")
            }
        }
    }

    fn wake(&mut self, now: Time, out: &mut Outbox) {
        for (node, zones) in self.placement.take_repinned() {
            out.send(node, ToDynamic::Pins(zones));
        }
        self.try_finish_roll_call(now, out);
        if self.may_assign_zones() {
            self.open_zones(now, out);
        }
        for poll in self.polls.take_finished(now) {
            self.finish_poll(now, poll, out);
        }
        self.shutdown.advance(self.members.rules(), out);
        if self.shutdown.has_begun() {
            self.moves.abandon_due(now, out);
        } else {
            self.moves.check_due(now, &self.placement, &self.members, &mut self.polls, out);
        }
    }

    fn next_wake(&self) -> Option<Time> {
        let balance = self.placement.next_balance().filter(|_| self.may_assign_zones());
        [self.roll_call.deadline(), balance, self.polls.deadline(), self.moves.next_check()]
            .into_iter()
            .flatten()
            .min()
    }
}
