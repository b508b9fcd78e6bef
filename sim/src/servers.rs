//! The simulated server processes, with the links between them and their disk.

use std::time::Duration;

use dee_admin_protocol::entities::BodyView;
use dee_admin_protocol::{AdminReply, AdminRequest};
use dee_brain::Brain;
use dee_compiler::Folder;
use dee_conceptual::Conceptual;
use dee_dynamic::Dynamic;
use dee_gateway::{ClientOutput, Gateway};
use dee_manager::{Manager, ManagerSettings, PlacementPolicy};
use dee_model::ids::{ConnectionId, EntityId, NodeId};
use dee_model::node::{Peer, Role};
use dee_model::service::{ServiceOutcome, ServiceRequest};
use dee_model::time::Time;
use dee_model::wire;
use rand::RngExt;

use crate::disk::{Disk, WriteOutcome};
use crate::error::SimError;
use crate::links::Links;
use crate::meter::Meter;
use crate::network::{Network, Packet, gateway_address};
use crate::options::Options;
use crate::process::{Process, Processes, Program};

/// Answers each attempt at a request to an outside service, at once.
pub(crate) type Services = Box<dyn FnMut(&mut Conceptual, Time, &ServiceRequest) -> ServiceOutcome>;

pub(crate) struct Servers {
    options: Options,
    /// The game that the rules next start from.
    folder: Folder,
    nodes: Processes,
    links: Links,
    disk: Disk,
    services: Services,
    /// The name of every gateway that has been started. A client's gateway index is an index into this.
    gateway_names: Vec<String>,
    /// How fast the wall clock is on the host that the next manager starts on.
    wall_clock_lead: Duration,
    longest_turn: Duration,
    pub(crate) meter: Option<Meter>,
}

impl Servers {
    pub(crate) fn new(folder: Folder, options: Options) -> Result<Self, SimError> {
        Ok(Self {
            folder,
            nodes: Processes::new(),
            links: Links::new(&options),
            disk: Disk::new(&options)?,
            services: Box::new(|_, _, _| ServiceOutcome::Unreachable("nothing stands in for it".to_owned())),
            gateway_names: Vec::new(),
            wall_clock_lead: Duration::ZERO,
            longest_turn: Duration::ZERO,
            meter: None,
            options,
        })
    }

    pub(crate) fn set_folder(&mut self, folder: Folder) {
        self.folder = folder;
    }

    pub(crate) fn set_services(&mut self, services: Services) {
        self.services = services;
    }

    pub(crate) fn set_wall_clock_lead(&mut self, lead: Duration) {
        self.wall_clock_lead = lead;
    }

    /// Starts every node that the options ask for.
    pub(crate) fn start_all(&mut self, now: Time, network: &mut Network) -> Result<(), SimError> {
        self.start(now, network, Role::Manager, "manager")?;
        self.start(now, network, Role::Conceptual, "conceptual")?;
        let Options { dynamic_nodes, gateways, brains, .. } = self.options;
        for (role, count) in
            [(Role::Dynamic, dynamic_nodes), (Role::Gateway, gateways), (Role::Brain, brains)]
        {
            (1..=count).try_for_each(|number| self.start(now, network, role, &format!("{role}-{number}")))?;
        }
        Ok(())
    }

    pub(crate) fn start(
        &mut self,
        now: Time,
        network: &mut Network,
        role: Role,
        name: &str,
    ) -> Result<(), SimError> {
        let mut peer = Peer::new(NodeId(network.random.random_range(1..u64::MAX)), name, role);
        let mut clock_lead = Duration::ZERO;
        let program = match role {
            Role::Manager => {
                clock_lead = self.wall_clock_lead;
                let Options { dynamic_nodes, gateways, brains, checkerboard, .. } = self.options;
                let placement =
                    if checkerboard { PlacementPolicy::Checkerboard } else { PlacementPolicy::ByLoad };
                Program::Manager(
                    Manager::new(
                        peer.clone(),
                        ManagerSettings { dynamic_nodes, gateways, brains, placement },
                    )
                    .into(),
                )
            }
            Role::Conceptual => {
                let (stored, seed) = (self.disk.load(peer.id)?, network.random.random());
                // Whole seconds keep every node's ticks in step with the players'.
                clock_lead = Duration::from_secs(
                    dee_conceptual::stored_time(&stored).since(now).as_secs_f64().ceil() as u64,
                );
                let core = Conceptual::start(self.folder.clone(), stored, now + clock_lead, seed);
                let (mut core, instruction_time) =
                    (core.map_err(SimError::Content)?, self.options.instruction_time);
                core.set_stopwatch(Box::new(move || script_time(instruction_time)));
                Program::Conceptual(core.into())
            }
            Role::Dynamic => Program::Dynamic(Dynamic::new(peer.id, dee_dynamic::Settings::default()).into()),
            Role::Gateway => {
                let known = self.gateway_names.iter().position(|known| known == name);
                let (address, mut core) =
                    (gateway_address(known.unwrap_or(self.gateway_count())), Gateway::new());
                peer.play = Some(address);
                core.set_address(address);
                Program::Gateway(core.into())
            }
            Role::Brain => Program::Brain(Brain::new(network.random.random()).into()),
            Role::Operator => return Err(SimError::Refused("an operator is not a node".to_owned())),
        };
        let node = Process {
            clock_lead,
            clock_is_set: role == Role::Conceptual,
            ..Process::new(peer.clone(), program)
        };
        self.nodes.insert(peer.id, node);
        if role == Role::Manager {
            self.links.add_manager(now, &mut self.nodes, network, peer.id);
        } else if role == Role::Gateway && !self.gateway_names.contains(&peer.name) {
            self.gateway_names.push(peer.name);
        }
        self.links.redial(now, &mut self.nodes, network);
        Ok(())
    }

    /// Removes every process, after an orderly stop.
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.links.clear();
    }

    pub(crate) fn kill(&mut self, now: Time, network: &mut Network, id: NodeId) {
        if let Some((_, commit)) = self.nodes.remove(&id).and_then(|node| node.writing) {
            self.disk.abandon_write(now, id, &commit, network);
        }
        self.links.close_links_of(now, network, id);
    }

    pub(crate) fn freeze(&mut self, now: Time, network: &mut Network, name: &str, until: Time) {
        let id = self.id_of(name);
        self.nodes.entry(id).and_modify(|node| node.frozen.get_or_insert_default().0 = until);
        for &peer in self.nodes.keys() {
            self.links.silence(now, network, id, peer, until);
        }
    }

    pub(crate) fn partition(
        &mut self,
        now: Time,
        network: &mut Network,
        name: &str,
        from: &[&str],
        until: Time,
    ) {
        for other in from {
            self.links.partition(now, network, self.id_of(name), self.id_of(other), until);
        }
    }

    pub(crate) fn fail_disk(&mut self, until: Time) {
        self.disk.fail_until(until);
    }

    /// Renames any frozen rules process, so that a standby can start under its name.
    pub(crate) fn rename_frozen_rules(&mut self, name: &str) {
        let rules = self.nodes.values_mut().filter(|node| node.peer.role == Role::Conceptual);
        rules.filter(|node| node.frozen.is_some()).for_each(|node| node.peer.name = name.to_owned());
    }

    pub(crate) fn send_command(
        &mut self,
        now: Time,
        network: &mut Network,
        command: AdminRequest,
    ) -> Option<u64> {
        self.links.send_command(now, &mut self.nodes, network, command)
    }

    pub(crate) fn take_answer(&mut self, number: u64) -> Option<Result<AdminReply, SimError>> {
        self.links.take_answer(number)
    }
}

// Running.
impl Servers {
    pub(crate) fn next_wake(&self, now: Time) -> Option<Time> {
        self.nodes.values().filter_map(|node| node.next_wake(now)).chain(self.links.redial_at()).min()
    }

    pub(crate) fn charge(&mut self, process: Option<NodeId>) {
        self.meter.iter_mut().for_each(|meter| meter.charge(process));
    }

    pub(crate) fn due(&self, now: Time) -> impl Iterator<Item = NodeId> {
        let due = self.nodes.values().filter(move |node| node.next_wake(now).is_some_and(|time| time <= now));
        due.map(|node| node.peer.id)
    }

    pub(crate) fn redial_if_due(&mut self, now: Time, network: &mut Network) {
        if self.links.redial_at().is_some_and(|time| time <= now) {
            self.links.redial(now, &mut self.nodes, network);
        }
    }

    /// Unfreezes a node, and returns what arrived for it meanwhile.
    pub(crate) fn thaw(&mut self, id: NodeId) -> Vec<Packet> {
        self.nodes
            .get_mut(&id)
            .and_then(|node| node.frozen.take())
            .map(|(_, backlog)| backlog)
            .unwrap_or_default()
    }

    /// Gives a node its turn. Returns false if it must exit, because its commit failed.
    #[must_use]
    pub(crate) fn wake(&mut self, now: Time, network: &mut Network, id: NodeId) -> bool {
        let began = script_time(self.options.instruction_time);
        self.links.call(now, &mut self.nodes, network, id, |node, now, out| {
            node.core_mut().wake(now, out);
            node.needs_wake = false;
        });
        let turn = script_time(self.options.instruction_time) - began;
        self.longest_turn = self.longest_turn.max(turn);
        let Some(node) = self.nodes.get_mut(&id) else { return true };
        node.busy_until = now + turn;
        if let Program::Conceptual(rules) = &mut node.program {
            let now = now + node.clock_lead;
            for call in rules.take_service_calls() {
                let outcome = (self.services)(rules, now, &call.request);
                rules.service_answered(now, call.id, outcome);
                node.needs_wake = true;
            }
        }
        match self.disk.serve(now, node, network) {
            WriteOutcome::Pending => {}
            WriteOutcome::Failed => return false,
            WriteOutcome::Committed => {
                self.links.call(now, &mut self.nodes, network, id, |node, now, out| {
                    node.needs_wake = true;
                    if let Program::Conceptual(rules) = &mut node.program {
                        rules.committed(now, out);
                    }
                })
            }
        }
        true
    }

    /// Delivers a packet to a node, or keeps it until the node thaws.
    pub(crate) fn deliver(&mut self, now: Time, network: &mut Network, to: NodeId, packet: Packet) {
        if let Some((_, backlog)) = self.nodes.get_mut(&to).and_then(|node| node.frozen.as_mut()) {
            return backlog.push(packet);
        }
        if let Packet::Link(packet) = packet {
            return self.links.deliver(now, &mut self.nodes, network, packet);
        }
        self.links.call(now, &mut self.nodes, network, to, |node, now, out| {
            node.needs_wake = true;
            let Program::Gateway(gateway) = &mut node.program else { return };
            match packet {
                Packet::Up { connection, reliable: true, bytes } => {
                    let message = wire::decode(&bytes).expect("a message decodes as it was encoded");
                    gateway.client_message(now, connection, message, out);
                }
                Packet::Up { connection, bytes, .. } => gateway.client_datagram(now, connection, &bytes, out),
                Packet::ClientClosed { connection, .. } => gateway.client_lost(now, connection, out),
                Packet::Link(_) | Packet::Down { .. } => unreachable!("no client sends this"),
            }
        });
    }

    pub(crate) fn gateway_count(&self) -> usize {
        self.gateway_names.len()
    }

    /// Completes a client's handshake with the gateway of this index, unless that is dead or frozen.
    pub(crate) fn accept(&mut self, now: Time, index: usize, connection: ConnectionId) -> Option<NodeId> {
        let name = self.gateway_names.get(index)?;
        let node = self.nodes.values_mut().find(|node| node.peer.name == *name && node.frozen.is_none())?;
        let Program::Gateway(gateway) = &mut node.program else { return None };
        gateway.client_connected(now + node.clock_lead, connection, None);
        Some(node.peer.id)
    }

    /// What a node has queued for its clients, if it is a gateway.
    pub(crate) fn take_client_outputs(&mut self, id: NodeId) -> Vec<(ConnectionId, ClientOutput)> {
        match self.nodes.get_mut(&id).map(|node| &mut node.program) {
            Some(Program::Gateway(gateway)) => gateway.drain_clients().collect(),
            _ => Vec::new(),
        }
    }
}

// Inspection.
impl Servers {
    pub(crate) fn processes(&self) -> impl Iterator<Item = &Process> {
        self.nodes.values()
    }

    pub(crate) fn is_alive(&self, id: NodeId) -> bool {
        self.nodes.contains_key(&id)
    }

    pub(crate) fn longest_turn(&self) -> Duration {
        self.longest_turn
    }

    pub(crate) fn largest_commit_bytes(&self) -> usize {
        self.disk.largest_commit_bytes()
    }

    pub(crate) fn id_of(&self, name: &str) -> NodeId {
        let node = self.nodes.values().find(|node| node.peer.name == name);
        node.unwrap_or_else(|| panic!("the cluster has no node {name:?}")).peer.id
    }

    pub(crate) fn ready(&self) -> bool {
        let present = |role| self.nodes.values().any(|node| node.peer.role == role);
        present(Role::Manager) && present(Role::Conceptual) && self.nodes.values().all(Process::ready)
    }

    pub(crate) fn body(&self, entity: EntityId) -> Option<BodyView> {
        let rules = self.rules()?;
        let mut body = self.body_copies(entity).pop().or_else(|| rules.stored_body(entity))?;
        body.zone_name = rules.catalog().zone_name(body.zone);
        body.node = body.node.or_else(|| {
            self.nodes.values().find_map(|node| match &node.program {
                Program::Manager(manager) => manager.holder(body.zone).map(str::to_owned),
                _ => None,
            })
        });
        Some(body)
    }

    pub(crate) fn body_copies(&self, entity: EntityId) -> Vec<BodyView> {
        let copies = self.nodes.values().filter_map(|node| match &node.program {
            Program::Dynamic(dynamic) => {
                Some(BodyView { node: Some(node.peer.name.clone()), ..dynamic.body(entity)? })
            }
            _ => None,
        });
        copies.collect()
    }

    pub(crate) fn ghosts(&self) -> Vec<EntityId> {
        let ghosts = self.nodes.values().filter_map(|node| match &node.program {
            Program::Dynamic(dynamic) => Some(dynamic.ghosts()),
            _ => None,
        });
        ghosts.flatten().collect()
    }

    /// The rules that last loaded the store, if they are alive.
    pub(crate) fn rules(&self) -> Option<&Conceptual> {
        let Program::Conceptual(rules) = &self.nodes.get(&self.disk.holder()?)?.program else { return None };
        Some(rules)
    }

    pub(crate) fn rules_mut(&mut self) -> Option<&mut Conceptual> {
        let node = self.nodes.get_mut(&self.disk.holder()?)?;
        node.needs_wake = true;
        let Program::Conceptual(rules) = &mut node.program else { return None };
        Some(rules)
    }
}

/// The time that all the Lua run on this thread has taken, on a processor of this speed.
fn script_time(instruction_time: Duration) -> Duration {
    Duration::from_nanos(dee_script::work_done() * instruction_time.as_nanos() as u64)
}
