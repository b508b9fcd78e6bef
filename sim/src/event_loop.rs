//! Moves a cluster's virtual clock from one event to the next, delivering packets and waking nodes.

use dee_conceptual::Conceptual;
use dee_model::ids::NodeId;
use dee_model::time::Time;

use crate::network::{Network, Packet};
use crate::players::Players;
use crate::servers::Servers;

/// A cluster that is still busy after this many passes at one instant is in a loop.
const MAX_PASSES_PER_INSTANT: usize = 1_000_000;

pub(crate) struct EventLoop<'a> {
    now: Time,
    network: &'a mut Network,
    servers: &'a mut Servers,
    players: &'a mut Players,
    script_errors: &'a mut Vec<String>,
}

impl<'a> EventLoop<'a> {
    pub(crate) fn new(
        now: Time,
        network: &'a mut Network,
        servers: &'a mut Servers,
        players: &'a mut Players,
        script_errors: &'a mut Vec<String>,
    ) -> Self {
        Self { now, network, servers, players, script_errors }
    }

    /// Runs everything that is due by `end`, and returns the time.
    pub(crate) fn run_to(mut self, end: Time) -> Time {
        loop {
            self.run_instant();
            if self.now >= end {
                return self.now;
            }
            let has_players = self.players.iter().any(|player| !player.has_ended());
            let next_tick = has_players.then(|| (self.now.tick() + 1).start());
            let due = [self.servers.next_wake(self.now), self.network.next_arrival(), next_tick];
            self.now = due.into_iter().flatten().fold(end, Time::min);
            if next_tick == Some(self.now) {
                self.players.dial(self.now, self.servers);
                self.players.tick(self.now, self.network, self.script_errors);
            }
        }
    }

    /// Does everything that can be done without time passing.
    fn run_instant(&mut self) {
        let (now, mut due) = (self.now, Vec::new());
        self.servers.redial_if_due(now, self.network);
        for _ in 0..MAX_PASSES_PER_INSTANT {
            self.deliver_arrived();
            self.players.flush(now, self.network);
            due.extend(self.servers.due(now));
            if due.is_empty() && self.network.next_arrival().is_none_or(|time| time > now) {
                return;
            }
            due.drain(..).for_each(|id| self.wake(id));
        }
        panic!("the cluster never comes to rest at one instant");
    }

    fn deliver_arrived(&mut self) {
        let mut batch = Vec::new();
        while let Some(packet) = self.network.arrived(self.now) {
            match self.route(packet) {
                Some(routed) if self.servers.meter.is_some() => batch.push(routed),
                Some((to, packet)) => self.servers.deliver(self.now, self.network, to, packet),
                None => {}
            }
        }
        // A metered process takes all its packets together, so that the meter is seldom read.
        batch.sort_by_key(|(to, _)| *to);
        for (to, packet) in batch {
            self.servers.charge(Some(to));
            self.servers.deliver(self.now, self.network, to, packet);
        }
        self.servers.charge(None);
    }

    /// Gives a player its packet, or says which node a packet is for. Packets of a connection that its player has
    /// lost are dropped, in both directions.
    fn route(&mut self, packet: Packet) -> Option<(NodeId, Packet)> {
        let to = match packet {
            Packet::Link(ref packet) => packet.to,
            Packet::ClientClosed { gateway, .. } => gateway,
            Packet::Up { connection, .. } => self.players.on_connection(connection)?.1,
            Packet::Down { connection, output } => {
                self.players.receive(self.now, connection, output);
                return None;
            }
        };
        Some((to, packet))
    }

    fn wake(&mut self, id: NodeId) {
        for packet in self.servers.thaw(id) {
            if let Some((to, packet)) = self.route(packet) {
                self.servers.deliver(self.now, self.network, to, packet);
            }
        }
        self.servers.charge(Some(id));
        if !self.servers.wake(self.now, self.network, id) {
            return self.kill_process(id);
        }
        self.servers.charge(None);
        for (connection, output) in self.servers.take_client_outputs(id) {
            if let Some((player, _)) = self.players.on_connection(connection) {
                self.network.send_on_connection(
                    self.now,
                    player.conditions,
                    Packet::Down { connection, output },
                );
            }
        }
    }

    pub(crate) fn kill_process(&mut self, id: NodeId) {
        self.collect_script_errors();
        self.servers.kill(self.now, self.network, id);
        self.players.disconnect_from_dead(self.now, self.servers);
    }

    pub(crate) fn collect_script_errors(&mut self) {
        let errors = self.servers.rules_mut().map(Conceptual::take_errors).unwrap_or_default();
        self.script_errors.extend(errors);
    }
}
