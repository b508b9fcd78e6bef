//! Every simulated player, by account name. Naming one that never joined is a panic.

use std::collections::HashMap;

use dee_brain::Autopilot;
use dee_client_protocol::message::Credential;
use dee_gateway::ClientOutput;
use dee_model::ids::{ConnectionId, NodeId};
use dee_model::time::Time;
use dee_replica::{Dialer, Replica};

use crate::error::SimError;
use crate::network::{Conditions, Network};
use crate::player::Player;
use crate::servers::Servers;

pub(crate) struct Players {
    /// In the order that they first joined.
    all: Vec<Player>,
    by_name: HashMap<String, usize>,
    /// It may also list connections that have ended.
    by_connection: HashMap<ConnectionId, usize>,
    /// Those who may have something to send, some more than once.
    unflushed: Vec<usize>,
    /// The conditions that each starts with.
    conditions: Conditions,
    /// The locale that each starts with.
    locale: Option<String>,
    last_connection: u64,
    /// Set during a restart, until the players' passes have been renewed.
    is_dialling_suspended: bool,
}

impl Players {
    pub(crate) fn new(conditions: Conditions) -> Self {
        let (all, by_name, by_connection, unflushed) = Default::default();
        Self {
            all,
            by_name,
            by_connection,
            unflushed,
            conditions,
            locale: None,
            last_connection: 0,
            is_dialling_suspended: false,
        }
    }

    /// Adds a player, or replaces one that has left. Players are spread over the gateways in turn.
    pub(crate) fn add(&mut self, mut replica: Replica, gateway_count: usize) {
        self.locale.iter().for_each(|locale| replica.set_locale(locale));
        let dialer = Dialer::new(gateway_count.max(1), self.by_name.len());
        let index = *self.by_name.entry(replica.name().to_owned()).or_insert(self.all.len());
        let player = Player::new(replica, dialer, self.conditions);
        if index < self.all.len() { self.all[index] = player } else { self.all.push(player) }
    }

    /// Changes the conditions that later players start with.
    pub(crate) fn set_joining_conditions(&mut self, conditions: Conditions) {
        self.conditions = conditions;
    }

    pub(crate) fn set_joining_locale(&mut self, locale: Option<String>) {
        self.locale = locale;
    }

    /// Whether this account has joined and has not left.
    pub(crate) fn is_playing(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|&index| !self.all[index].has_ended())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Player> {
        self.all.iter()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Player> {
        self.unflushed = (0..self.all.len()).collect();
        self.all.iter_mut()
    }

    fn index_of(&self, name: &str) -> usize {
        *self.by_name.get(name).unwrap_or_else(|| panic!("{name:?} never joined"))
    }

    pub(crate) fn get(&self, name: &str) -> &Player {
        &self.all[self.index_of(name)]
    }

    pub(crate) fn get_mut(&mut self, name: &str) -> &mut Player {
        let index = self.index_of(name);
        self.unflushed.push(index);
        &mut self.all[index]
    }

    /// Fails if the player has left for good.
    pub(crate) fn connected(&mut self, name: &str) -> Result<&mut Player, SimError> {
        let player = self.get_mut(name);
        match player.end_reason() {
            None => Ok(player),
            Some("") => Err(SimError::Refused(format!("{name} has quit"))),
            Some(reason) => Err(SimError::Refused(format!("{name} is not connected: {reason}"))),
        }
    }

    /// A player's autopilot. If it has none, it is given one, which shares the brains and navmesh of any other.
    pub(crate) fn pilot(&mut self, name: &str, seed: u64) -> Result<&mut Autopilot, SimError> {
        let first = self.iter().find_map(|player| player.pilot.as_ref());
        let sibling = first.filter(|_| self.get(name).pilot.is_none()).map(|first| first.sibling(seed));
        Ok(self.connected(name)?.pilot.get_or_insert_with(|| sibling.unwrap_or_else(|| Autopilot::new(seed))))
    }

    pub(crate) fn renew_passes(&mut self, pass: &Credential) {
        let holders = self.iter_mut().filter(|player| player.has_pass);
        holders.for_each(|player| player.replica.set_credential(pass.clone()));
    }

    /// The player that still has this connection open, and its gateway.
    pub(crate) fn on_connection(&self, id: ConnectionId) -> Option<(&Player, NodeId)> {
        let player = &self.all[*self.by_connection.get(&id)?];
        Some((player, player.gateway_on(id)?))
    }

    pub(crate) fn receive(&mut self, now: Time, id: ConnectionId, output: ClientOutput) {
        if self.on_connection(id).is_some() {
            let index = self.by_connection[&id];
            self.unflushed.push(index);
            self.all[index].receive(now, id, output);
        }
    }

    pub(crate) fn dial(&mut self, now: Time, servers: &mut Servers) {
        if self.is_dialling_suspended {
            return;
        }
        for (index, player) in self.all.iter_mut().enumerate() {
            player.dial(now, |gateway| {
                self.last_connection += 1;
                let connection = ConnectionId(self.last_connection);
                let node = servers.accept(now, gateway, connection)?;
                self.by_connection.insert(connection, index);
                self.unflushed.push(index);
                Some((node, connection))
            });
        }
    }

    pub(crate) fn suspend_dialling(&mut self) {
        self.is_dialling_suspended = true;
    }

    /// Every player dials at once, so that `t:restart` takes no longer than the downtime that a test gives it.
    pub(crate) fn resume_dialling(&mut self, now: Time, servers: &mut Servers) {
        self.is_dialling_suspended = false;
        self.iter_mut().for_each(|player| player.skip_redial_pause(servers.gateway_count().max(1)));
        self.dial(now, servers);
    }

    /// Players learn at once that their gateway has died. QUIC's idle timeout is not simulated.
    pub(crate) fn disconnect_from_dead(&mut self, now: Time, servers: &Servers) {
        for player in self.iter_mut() {
            if player.connection().is_some_and(|(gateway, _)| !servers.is_alive(gateway)) {
                player.lose_connection(now);
            }
        }
    }

    pub(crate) fn tick(&mut self, now: Time, network: &mut Network, script_errors: &mut Vec<String>) {
        self.iter_mut().for_each(|player| player.tick(now, network, script_errors));
    }

    pub(crate) fn flush(&mut self, now: Time, network: &mut Network) {
        self.unflushed.drain(..).for_each(|index| self.all[index].flush(now, network));
    }
}
