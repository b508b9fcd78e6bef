//! What a simulated player does. Players are named by account; naming one that never joined is a panic.

use std::time::Duration;

use bytes::Bytes;
use dee_client_protocol::message::{Credential, FromClient, MenuEntry, ToClient};
use dee_model::catalog::Kind;
use dee_model::ids::{EntityId, SessionId};
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::time::{TICK_SECONDS, TICKS_PER_ROUND, Tick};
use dee_model::value::Value;
use dee_model::weapon::Signal;
use dee_model::wire;
use dee_replica::{Detail, Replica};
use rand::RngExt;

use crate::cluster::{Cluster, SimError};
use crate::network::{Conditions, Packet};
use crate::player::Player;

/// A walk has succeeded if it ends this near its goal.
const NEAR_ENOUGH_M: f64 = 0.1;
/// A walk stops this near its goal.
const THERE_M: f64 = 0.01;
/// A walk that gets no nearer for this long has failed.
const STUCK_AFTER: Duration = Duration::from_secs(1);
/// An avatar that its client has this far from its body has jumped, and the client has yet to hear.
const JUMP_M: f64 = 4.0;
/// The longest that clients are given to have their inputs applied. A verb may wait on a zone for longer.
const SETTLING_S: f64 = 2.0;

impl Cluster {
    /// Connects a guest, and returns its avatar once it can move.
    pub fn join(&mut self, name: &str) -> Result<EntityId, SimError> {
        self.sign_in(name, Credential::guest(&format!("{name:-<64}")))
    }

    /// The same, with a credential.
    pub fn sign_in(&mut self, name: &str, credential: Credential) -> Result<EntityId, SimError> {
        if self.players.get(name).is_none_or(|player| player.closed.is_some()) {
            let mut replica = Replica::new(name, SessionId(self.network.random.random()), Detail::Full);
            replica.set_credential(credential);
            self.players.insert(name.to_owned(), Player::new(replica, self.options.conditions));
            self.redial_players();
        }
        self.wait_for("the player to be let in", |cluster| cluster.players[name].is_in_or_out())?;
        let avatar = self.connected(name)?.replica.avatar().expect("a player who is in has an avatar");
        if self.body(avatar).is_some() {
            self.wait_for("the avatar to appear", |cluster| cluster.replica(name).entity(avatar).is_some())?;
        }
        if self.speed_of(name).is_some() {
            self.wait_for("the avatar to answer the helm", |cluster| {
                cluster.replica(name).walker().is_some()
            })?;
        }
        Ok(avatar)
    }

    /// Leaves the game, with no grace period.
    pub fn quit(&mut self, name: &str) -> Result<(), SimError> {
        self.catch_up();
        self.connected(name)?.replica.quit();
        self.wait_for("the player to leave", |cluster| cluster.players[name].closed.is_some())?;
        self.catch_up();
        Ok(())
    }

    /// Loses a player's connection without its gateway noticing. The client connects again by itself.
    pub fn drop_connection(&mut self, name: &str) {
        let now = self.now;
        let player = self.player(name);
        player.line = None;
        player.replica.disconnected(now);
    }

    /// Changes a player's connection from now on.
    pub fn set_conditions(&mut self, name: &str, conditions: Conditions) {
        self.player(name).conditions = conditions;
    }

    /// A player's client, to read or to drive.
    pub fn replica(&mut self, name: &str) -> &mut Replica {
        &mut self.player(name).replica
    }

    /// The lines told to a player since it joined.
    pub fn told(&self, name: &str) -> &[String] {
        &self.players[name].told
    }

    /// The latest emotes, noises and shots that have reached a player since the last call, oldest first.
    pub fn take_signals(&mut self, name: &str) -> Vec<Signal> {
        self.player(name).signals.drain(..).rev().collect()
    }

    /// Every reliable message that has reached a player since the first call.
    pub fn record_messages(&mut self, name: &str) -> Vec<ToClient> {
        self.player(name).overheard.get_or_insert_default().clone()
    }

    /// Sends a message on a player's connection, without its client's knowledge.
    pub fn send_raw(&mut self, name: &str, message: FromClient) {
        self.send_behind_client(name, true, wire::encode(&message));
    }

    /// The same for a datagram.
    pub fn send_raw_datagram(&mut self, name: &str, datagram: Bytes) {
        self.send_behind_client(name, false, datagram);
    }

    fn send_behind_client(&mut self, name: &str, reliable: bool, bytes: Bytes) {
        if let Player { line: Some((_, connection)), conditions, .. } = self.players[name] {
            self.network.send_under(self.now, conditions, Packet::Up { connection, reliable, bytes });
        }
    }

    /// The bytes of messages and snapshots that have reached a player.
    pub fn received_bytes(&self, name: &str) -> u64 {
        self.players[name].received_bytes
    }

    /// Walks in a straight line, ignoring y. Says whether the avatar got there.
    pub fn walk_to(&mut self, name: &str, goal: Vector) -> Result<bool, SimError> {
        self.catch_up();
        let avatar = self.connected(name)?.replica.avatar();
        let way_from = |position: Vector| Vector::new(goal.x - position.x, 0.0, goal.z - position.z);
        let (mut nearest, mut progressed_at) = (f64::INFINITY, self.now);
        while self.now.since(progressed_at) < STUCK_AFTER {
            let input = match self.replica(name).walker().zip(self.speed_of(name)) {
                Some((walker, speed)) => {
                    let way = way_from(walker.position);
                    if way.norm() <= THERE_M {
                        break;
                    } else if way.norm() < nearest - THERE_M {
                        (nearest, progressed_at) = (way.norm(), self.now);
                    }
                    Input::toward(way, (way.norm() / (speed * TICK_SECONDS)).min(1.0))
                }
                None => Input::default(),
            };
            self.replica(name).set_input(input);
            self.run_to((self.now.tick() + 1).start());
        }
        self.replica(name).set_input(Input::default());
        self.catch_up();
        let body = avatar.and_then(|avatar| self.body(avatar));
        Ok(body.is_some_and(|body| way_from(body.position).norm() <= NEAR_ENOUGH_M))
    }

    /// Uses a verb, and returns why it was refused, if it was.
    pub fn act(
        &mut self,
        name: &str,
        target: EntityId,
        verb: &str,
        args: Vec<(String, Value)>,
    ) -> Result<Option<String>, SimError> {
        self.catch_up();
        let number = self.connected(name)?.replica.act(target, verb, args);
        self.reply_to(name, number)
    }

    /// Waits for the reply to a verb that was sent through [`Self::replica`].
    pub fn reply_to(&mut self, name: &str, number: u64) -> Result<Option<String>, SimError> {
        let answered = |player: &Player| player.replies.contains_key(&number) || player.closed.is_some();
        self.wait_for("the verb's reply", |cluster| answered(&cluster.players[name]))?;
        match self.player(name).replies.remove(&number) {
            Some(refusal) => Ok(refusal),
            None => self.connected(name).map(|_| None),
        }
    }

    /// An entity's verbs, on offer or not.
    pub fn menu(&mut self, name: &str, target: EntityId) -> Result<Vec<MenuEntry>, SimError> {
        self.catch_up();
        self.connected(name)?.replica.ask_menu(target);
        self.wait_for("the menu", |cluster| cluster.players[name].menus.contains_key(&target))?;
        Ok(self.player(name).menus.remove(&target).expect("it was waited for"))
    }

    /// Lets messages in flight arrive: inputs are applied, and zones' next state reaches every client. That takes
    /// up to four ticks, and none if nothing has been sent since the last time.
    pub fn catch_up(&mut self) {
        self.run_to(self.now);
        if self.caught_up == (self.now, self.network.sent()) {
            return;
        }
        self.advance_until(SETTLING_S, |cluster| {
            cluster.players.values().all(|player| cluster.is_settled(player))
        });
        let published = Tick((self.now.tick().0 + 1).next_multiple_of(TICKS_PER_ROUND));
        let slowest =
            self.players.values().map(|player| player.conditions.delay + player.conditions.jitter).max();
        self.run_to((published + 1).start() + slowest.unwrap_or_default());
        self.caught_up = (self.now, self.network.sent());
    }

    /// Whether a client has had its inputs applied, and has found its avatar after any restart or jump.
    fn is_settled(&self, player: &Player) -> bool {
        let avatar = player.replica.avatar();
        let seen = avatar.and_then(|avatar| player.replica.entity(avatar));
        let found = avatar.and_then(|avatar| self.body(avatar)).is_none_or(|body| {
            seen.is_some_and(|seen| (seen.motion().position_at(self.now) - body.position).norm() < JUMP_M)
        });
        player.closed.is_some() || player.replica.settled() && found
    }

    pub(crate) fn player(&mut self, name: &str) -> &mut Player {
        self.players.get_mut(name).unwrap_or_else(|| panic!("{name:?} never joined"))
    }

    pub(crate) fn connected(&mut self, name: &str) -> Result<&mut Player, SimError> {
        let player = self.player(name);
        match player.closed.as_deref() {
            None => Ok(player),
            Some("") => Err(SimError::Refused(format!("{name} has quit"))),
            Some(reason) => Err(SimError::Refused(format!("{name} is not connected: {reason}"))),
        }
    }

    /// The walking speed of a player's avatar, if it is a character in view.
    fn speed_of(&self, name: &str) -> Option<f64> {
        let replica = &self.players[name].replica;
        let avatar = replica.entity(replica.avatar()?)?;
        let catalog = self.rules()?.catalog();
        match catalog.types.get(&avatar.entity_type)?.dynamic.as_ref()?.with(&avatar.overrides).kind {
            Kind::Character { speed, .. } => Some(speed),
            _ => None,
        }
    }
}
