//! A whole cluster and its players in one thread, and what a test can do to them.

use std::time::Duration;

use bytes::Bytes;
use dee_admin_protocol::cluster::ClusterStatus;
use dee_admin_protocol::entities::BodyView;
use dee_admin_protocol::versions::ReloadMode;
use dee_admin_protocol::{AdminReply, AdminRequest, RulesRequest};
use dee_brain::Target;
use dee_client_protocol::message::{Credential, FromClient, MenuEntry, ToClient};
use dee_compiler::Folder;
use dee_model::ids::{EntityId, NodeId, SessionId};
use dee_model::input::Input;
use dee_model::node::Role;
use dee_model::service::{ServiceOutcome, ServiceRequest};
use dee_model::space::Vector;
use dee_model::time::{TICKS_PER_ROUND, Tick, Time};
use dee_model::value::Value;
use dee_model::weapon::Signal;
use dee_model::wire;
use dee_replica::{Detail, Replica, Transmit};
use rand::RngExt;

use crate::error::SimError;
use crate::event_loop::EventLoop;
use crate::network::{Conditions, Network};
use crate::options::Options;
use crate::player::{Player, seen_position};
use crate::players::Players;
use crate::servers::Servers;
use crate::walk::StraightWalk;

/// Every run starts at midnight UTC on 1 January 2030.
const START: Time = Time(1_893_456_000_000_000);
/// How long, in virtual time, anything that should happen is waited for.
const WAIT_TIMEOUT: Duration = Duration::from_secs(30);
/// An avatar that its client has this far from its body has been teleported, and the client has yet to learn so.
const TELEPORT_M: f64 = 4.0;
/// The most that a client's copy of a rider may be behind its body.
const DRAWING_LAG_S: f64 = 0.5;
/// The longest that clients are given to have their inputs applied. A verb may wait on a zone for longer.
const SETTLING_S: f64 = 2.0;
/// The longest that one walk by a path may take.
const LONGEST_WALK_S: f64 = 600.0;

/// What `dee reload` sends for a folder.
pub fn reload_command(folder: &Folder) -> AdminRequest {
    AdminRequest::Rules(
        RulesRequest::Reload {
            files: folder.files().map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect(),
            known: Vec::new(),
            source: "simulator".to_owned(),
            mode: ReloadMode::Asked,
            dry_run: false,
        }
        .by("simulator"),
    )
}

/// The whole engine, with its players, on a virtual clock. Naming a node or a player that does not exist is a panic.
pub struct Cluster {
    now: Time,
    network: Network,
    servers: Servers,
    players: Players,
    script_errors: Vec<String>,
    /// The instant, and the count of packets sent, at which clients last caught up.
    caught_up: (Time, u64),
}

// The clock.
impl Cluster {
    /// Starts a fresh world, and returns once it is ready.
    pub fn start(folder: Folder, options: Options) -> Result<Self, SimError> {
        let mut cluster = Self {
            now: START,
            network: Network::new(options.seed),
            players: Players::new(options.conditions),
            servers: Servers::new(folder, options)?,
            script_errors: Vec::new(),
            caught_up: Default::default(),
        };
        cluster.boot()?;
        Ok(cluster)
    }

    fn boot(&mut self) -> Result<(), SimError> {
        self.servers.start_all(self.now, &mut self.network)?;
        self.wait_for("the cluster to be ready", |cluster| cluster.ready())
    }

    pub fn now(&self) -> Time {
        self.now
    }

    /// Runs the world for so many seconds.
    pub fn advance(&mut self, seconds: f64) {
        self.run_to(self.now + Duration::from_secs_f64(seconds));
    }

    /// Runs the world a tick at a time until `done`, or for `seconds` at most. Says whether it came true.
    pub fn advance_until(&mut self, seconds: f64, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        let deadline = self.now + Duration::from_secs_f64(seconds);
        self.run_to(self.now);
        while !done(self) {
            if self.now >= deadline {
                return false;
            }
            self.run_to((self.now.tick() + 1).start());
        }
        true
    }

    fn wait_for(&mut self, what: &'static str, done: impl FnMut(&mut Self) -> bool) -> Result<(), SimError> {
        self.advance_until(WAIT_TIMEOUT.as_secs_f64(), done).then_some(()).ok_or(SimError::Stuck(what))
    }

    fn run_to(&mut self, end: Time) {
        self.now = self.event_loop().run_to(end);
    }

    fn event_loop(&mut self) -> EventLoop<'_> {
        EventLoop::new(
            self.now,
            &mut self.network,
            &mut self.servers,
            &mut self.players,
            &mut self.script_errors,
        )
    }
}

// Starting nodes, and faults.
impl Cluster {
    /// Stops every part gracefully, lets `downtime` pass, starts from the store and reconnects the players.
    pub fn restart(&mut self, downtime: Duration) -> Result<(), SimError> {
        self.command(AdminRequest::Stop)?;
        self.event_loop().collect_script_errors();
        self.servers.clear();
        self.players.disconnect_from_dead(self.now, &self.servers);
        self.players.suspend_dialling();
        self.now += downtime;
        self.boot()?;
        // Passes may have expired while the world was down.
        if self.players.iter().any(|player| player.has_pass) {
            let pass = self.new_pass()?;
            self.players.renew_passes(&pass);
        }
        self.players.resume_dialling(self.now, &mut self.servers);
        self.wait_for("the players to reconnect", |cluster| {
            cluster.players.iter().all(Player::is_admitted_or_ended)
        })
    }

    /// Starts a node. The rules start from the store and the folder last given.
    pub fn start_node(&mut self, role: Role, name: &str) -> Result<(), SimError> {
        self.servers.start(self.now, &mut self.network, role, name)
    }

    /// Ends a node at once. What it had not sent, or not committed, is lost.
    pub fn kill(&mut self, name: &str) {
        let id = self.servers.id_of(name);
        self.event_loop().kill_process(id);
    }

    /// Stops a node for so many seconds, as `SIGSTOP` would. Its links stay up until their silence is noticed.
    pub fn freeze(&mut self, name: &str, seconds: f64) {
        self.servers.freeze(self.now, &mut self.network, name, self.now + Duration::from_secs_f64(seconds));
    }

    /// Cuts a node off from some others for so many seconds. What is sent meanwhile is held, or lost with the link.
    pub fn partition(&mut self, name: &str, from: &[&str], seconds: f64) {
        self.servers.partition(
            self.now,
            &mut self.network,
            name,
            from,
            self.now + Duration::from_secs_f64(seconds),
        );
    }

    /// Loses a player's connection without its gateway noticing. The client connects again by itself.
    pub fn drop_connection(&mut self, name: &str) {
        self.players.get_mut(name).lose_connection(self.now);
    }

    /// Changes a player's connection from now on.
    pub fn set_conditions(&mut self, name: &str, conditions: Conditions) {
        self.players.get_mut(name).conditions = conditions;
    }

    /// Changes the folder that the rules next start from. Live content changes by [`Self::command`].
    pub fn set_folder(&mut self, folder: Folder) {
        self.servers.set_folder(folder);
    }

    /// Stands in for every outside service, also across restarts.
    pub fn set_services(&mut self, mut serve: impl FnMut(&ServiceRequest) -> ServiceOutcome + 'static) {
        self.servers.set_services(Box::new(move |_, _, request| serve(request)));
    }

    /// Makes the wall clock so many seconds fast, or right again, for the managers that start from now on.
    pub fn set_wall_clock_lead(&mut self, seconds: u64) {
        self.servers.set_wall_clock_lead(Duration::from_secs(seconds));
    }

    /// Refuses every write for so many seconds, as a full or failing disk does. The rules exit at the first.
    pub fn fail_disk(&mut self, seconds: f64) {
        self.servers.fail_disk(self.now + Duration::from_secs_f64(seconds));
    }
}

// What an operator can do, and what only a test can see.
impl Cluster {
    /// Sends a command to a running manager, and returns the number that its answer will have.
    pub fn send_command(&mut self, command: AdminRequest) -> Option<u64> {
        self.servers.send_command(self.now, &mut self.network, command)
    }

    /// Sends a command, and runs the world until it is answered.
    pub fn command(&mut self, command: AdminRequest) -> Result<AdminReply, SimError> {
        let number = self.send_command(command).ok_or(SimError::Stuck("a manager"))?;
        self.answer_to(number)
    }

    /// Runs the world until the command of this number is answered.
    pub fn answer_to(&mut self, number: u64) -> Result<AdminReply, SimError> {
        let mut answer = None;
        self.wait_for("an answer", |cluster| {
            answer = cluster.servers.take_answer(number);
            answer.is_some()
        })?;
        answer.expect("it was waited for")
    }

    /// Runs Lua as one transaction, as `dee eval` does.
    pub fn eval(&mut self, lua: &str) -> Result<Value, SimError> {
        match self.command(RulesRequest::Eval(lua.to_owned()).by("simulator").into())? {
            AdminReply::Value(value) => Ok(value),
            other => unreachable!("eval answered {other:?}"),
        }
    }

    /// What `dee status` would print.
    pub fn status(&mut self) -> Result<ClusterStatus, SimError> {
        match self.command(AdminRequest::Status)? {
            AdminReply::Status(status) => Ok(status),
            other => unreachable!("status answered {other:?}"),
        }
    }

    /// The entity with this name or account.
    pub fn find(&mut self, name: &str) -> Result<EntityId, SimError> {
        match self.command(RulesRequest::Inspect(name.to_owned()).by("simulator").into())? {
            AdminReply::Entities(entities) if entities.len() == 1 => Ok(entities[0].id),
            other => unreachable!("inspect answered {other:?}"),
        }
    }

    fn new_pass(&mut self) -> Result<Credential, SimError> {
        let AdminReply::Grant(pass) = self.command(RulesRequest::MakePass.by("tester").into())? else {
            unreachable!("a pass is never refused")
        };
        Ok(Credential::Token(pass.token.0))
    }

    /// Whether every role is serving.
    pub fn ready(&self) -> bool {
        self.servers.ready()
    }

    /// A body as its owner has it or, failing that, as the store does.
    pub fn body(&self, entity: EntityId) -> Option<BodyView> {
        self.servers.body(entity)
    }

    /// Every copy of a body that some node believes it owns.
    pub fn body_copies(&self, entity: EntityId) -> Vec<BodyView> {
        self.servers.body_copies(entity)
    }

    /// Every ghost, once for each node that has one.
    pub fn ghosts(&self) -> Vec<EntityId> {
        self.servers.ghosts()
    }

    /// The longest that the rules have worked without stopping to commit and to read their messages.
    pub fn longest_turn(&self) -> Duration {
        self.servers.longest_turn()
    }

    /// The most that the rules have given the store at once.
    pub fn largest_commit_bytes(&self) -> usize {
        self.servers.largest_commit_bytes()
    }

    /// The errors that handlers have raised since this was last called.
    pub fn take_script_errors(&mut self) -> Vec<String> {
        self.event_loop().collect_script_errors();
        std::mem::take(&mut self.script_errors)
    }

    pub(crate) fn servers(&self) -> &Servers {
        &self.servers
    }

    pub(crate) fn servers_mut(&mut self) -> &mut Servers {
        &mut self.servers
    }

    pub(crate) fn players(&mut self) -> &mut Players {
        &mut self.players
    }

    pub(crate) fn next_packet(&self) -> Option<String> {
        self.network.describe_next()
    }

    pub(crate) fn packets_sent(&self) -> u64 {
        self.network.sent()
    }
}

// What a player can do.
impl Cluster {
    /// Connects a guest, and returns its avatar once it can move.
    pub fn join(&mut self, name: &str) -> Result<EntityId, SimError> {
        self.sign_in(name, Credential::guest(&format!("{name:-<64}")))
    }

    /// Like [`Self::join`], with a credential.
    pub fn sign_in(&mut self, name: &str, credential: Credential) -> Result<EntityId, SimError> {
        if !self.players.is_playing(name) {
            let mut replica = Replica::new(name, SessionId(self.network.random.random()), Detail::Full);
            replica.set_credential(credential);
            self.players.add(replica, self.servers.gateway_count());
            self.players.dial(self.now, &mut self.servers);
        }
        self.wait_for("the player to be let in", |cluster| cluster.players.get(name).is_admitted_or_ended())?;
        let avatar =
            self.players.connected(name)?.replica.avatar().expect("a player who is in has an avatar");
        if self.body(avatar).is_some() {
            self.wait_for("the avatar to appear", |cluster| cluster.replica(name).entity(avatar).is_some())?;
        }
        if self.players.get(name).speed().is_some() {
            self.wait_for("the avatar to accept input", |cluster| {
                cluster.replica(name).movement().is_some()
            })?;
        }
        Ok(avatar)
    }

    /// Connects a client with an operator's pass, which a game without guests takes too.
    pub fn join_with_pass(&mut self, name: &str) -> Result<EntityId, SimError> {
        let pass = self.new_pass()?;
        let avatar = self.sign_in(name, pass)?;
        self.players.connected(name)?.has_pass = true;
        Ok(avatar)
    }

    /// Leaves the game, with no grace period.
    pub fn quit(&mut self, name: &str) -> Result<(), SimError> {
        self.catch_up();
        self.players.connected(name)?.replica.quit();
        self.wait_for("the player to leave", |cluster| cluster.players.get(name).has_ended())?;
        self.catch_up();
        Ok(())
    }

    /// A player's client, to read or to drive.
    pub fn replica(&mut self, name: &str) -> &mut Replica {
        &mut self.players.get_mut(name).replica
    }

    /// The gateway that a player is connected to.
    pub fn gateway_of(&self, name: &str) -> Option<NodeId> {
        Some(self.players.get(name).connection()?.0)
    }

    /// The lines told to a player since it joined.
    pub fn told(&self, name: &str) -> &[String] {
        &self.players.get(name).inbox.told
    }

    /// The latest emotes, noises and shots that have reached a player since the last call, oldest first.
    pub fn take_signals(&mut self, name: &str) -> Vec<Signal> {
        self.players.get_mut(name).inbox.signals.drain(..).rev().collect()
    }

    /// Every reliable message that has reached a player since the first call.
    pub fn record_messages(&mut self, name: &str) -> Vec<ToClient> {
        self.players.get_mut(name).inbox.messages.get_or_insert_default().clone()
    }

    /// The bytes of messages and snapshots that have reached a player.
    pub fn received_bytes(&self, name: &str) -> u64 {
        self.players.get(name).inbox.received_bytes
    }

    /// Sends a message on a player's connection, without its client's knowledge.
    pub fn send_raw(&mut self, name: &str, message: FromClient) {
        self.players.get(name).send(self.now, &mut self.network, Transmit::Message(wire::encode(&message)));
    }

    /// Like [`Self::send_raw`], for a datagram.
    pub fn send_raw_datagram(&mut self, name: &str, datagram: Bytes) {
        self.players.get(name).send(self.now, &mut self.network, Transmit::Datagram(datagram));
    }

    /// Walks in a straight line, ignoring y. Says whether the avatar got there.
    pub fn walk_to(&mut self, name: &str, goal: Vector) -> Result<bool, SimError> {
        self.catch_up();
        let avatar = self.players.connected(name)?.replica.avatar();
        let mut walk = StraightWalk::new(self.now, goal);
        while let Some(input) = walk.steer(
            self.now,
            self.players
                .get(name)
                .replica
                .movement()
                .map(|movement| movement.position)
                .zip(self.players.get(name).speed()),
        ) {
            self.players.get_mut(name).set_walking_input(self.now, input);
            self.run_to((self.now.tick() + 1).start());
        }
        self.players.get_mut(name).set_walking_input(self.now, Input::default());
        self.catch_up();
        Ok(avatar.and_then(|avatar| self.body(avatar)).is_some_and(|body| walk.succeeds_at(body.position)))
    }

    /// Walks by a path round obstacles. Says whether the avatar got there.
    pub fn go_to(&mut self, name: &str, target: Target) -> Result<bool, SimError> {
        self.catch_up();
        self.players.connected(name)?.is_pressing = false;
        self.players.pilot(name, self.network.random.random())?.go_to(Some(target));
        let pilot = |cluster: &Self| {
            cluster.players.get(name).pilot.as_ref().map(|it| (it.is_moving(), it.has_arrived()))
        };
        self.advance_until(LONGEST_WALK_S, |cluster| pilot(cluster).is_none_or(|(moving, _)| !moving));
        let arrived = pilot(self) == Some((false, true));
        self.players.pilot(name, self.network.random.random())?.go_to(None);
        self.catch_up();
        Ok(arrived)
    }

    /// Has the brain of this name play for a player from now on.
    pub fn hand_to_brain(&mut self, name: &str, brain: &str) -> Result<(), SimError> {
        let AdminReply::Brains(files) = self.command(RulesRequest::Brains.by("simulator").into())? else {
            unreachable!("the rules answer with their brains")
        };
        let pilot = self.players.pilot(name, self.network.random.random())?;
        let taken = pilot.load(&files).and_then(|()| pilot.set_brain(brain));
        taken.map_err(|error| SimError::Refused(error.to_string()))
    }

    /// Fires at a place, or at an entity where the player sees it. Says whether the weapon was ready.
    pub fn fire(&mut self, name: &str, target: Target) -> Result<bool, SimError> {
        self.catch_up();
        let now = self.now;
        let replica = &mut self.players.connected(name)?.replica;
        let at = match target {
            Target::Position(position) => Some(position),
            Target::Entity(entity) => replica.drawn(entity, now).map(|pose| pose.position),
        };
        let at = at.ok_or_else(|| SimError::Refused(format!("{name} cannot see that to aim at it")))?;
        Ok(replica.movement().is_some_and(|movement| replica.fire(now, at - movement.position)))
    }

    /// Shows an emote.
    pub fn emote(&mut self, name: &str, emote: &str) -> Result<(), SimError> {
        self.catch_up();
        let now = self.now;
        let known = self.players.connected(name)?.replica.emote(now, emote);
        known
            .then_some(())
            .ok_or_else(|| SimError::Refused(format!("{name}'s avatar has no emote {emote:?}")))
    }

    /// Uses a verb, and returns why it was refused, if it was. An aimed verb goes where the player is aiming.
    pub fn act(
        &mut self,
        name: &str,
        target: EntityId,
        verb: &str,
        mut args: Vec<(String, Value)>,
    ) -> Result<Option<String>, SimError> {
        // Waiting would lengthen the time that a held verb's key is down.
        if self
            .players
            .connected(name)?
            .held_verb
            .take_if(|held| *held == (target, verb.to_owned()))
            .is_none()
        {
            self.catch_up();
        }
        let now = self.now;
        let Player { replica, pilot, .. } = self.players.connected(name)?;
        if let Some(pilot) = pilot {
            args = pilot.aimed(now, replica, target, verb, args);
        }
        let number = replica.act(target, verb, args);
        self.reply_to(name, number)
    }

    /// Waits for the reply to a verb that was sent through [`Self::replica`].
    pub fn reply_to(&mut self, name: &str, number: u64) -> Result<Option<String>, SimError> {
        let answered = |player: &Player| player.inbox.replies.contains_key(&number) || player.has_ended();
        self.wait_for("the verb's reply", |cluster| answered(cluster.players.get(name)))?;
        match self.players.get_mut(name).inbox.replies.remove(&number) {
            Some(refusal) => Ok(refusal),
            None => self.players.connected(name).map(|_| None),
        }
    }

    /// An entity's verbs, on offer or not.
    pub fn menu(&mut self, name: &str, target: EntityId) -> Result<Vec<MenuEntry>, SimError> {
        self.catch_up();
        self.players.connected(name)?.replica.ask_menu(target);
        self.wait_for("the menu", |cluster| cluster.players.get(name).inbox.menus.contains_key(&target))?;
        Ok(self.players.get_mut(name).inbox.menus.remove(&target).expect("it was waited for"))
    }

    /// Lets messages in flight arrive: inputs are applied, and zones' next state reaches every client. That takes
    /// up to four ticks, and none if nothing has been sent since the last time.
    pub fn catch_up(&mut self) {
        self.run_to(self.now);
        if self.caught_up == (self.now, self.network.sent()) {
            return;
        }
        self.advance_until(SETTLING_S, |cluster| {
            cluster.players.iter().all(|player| cluster.is_settled(player))
        });
        let published = Tick((self.now.tick().0 + 1).next_multiple_of(TICKS_PER_ROUND));
        let slowest =
            self.players.iter().map(|player| player.conditions.delay + player.conditions.jitter).max();
        self.run_to((published + 1).start() + slowest.unwrap_or_default());
        self.caught_up = (self.now, self.network.sent());
    }

    /// Whether a client has had its inputs applied, unless it keeps making more, and has found its avatar after any
    /// restart or teleport.
    fn is_settled(&self, player: &Player) -> bool {
        let avatar = player.replica.avatar();
        let seen = avatar.and_then(|avatar| seen_position(&player.replica, self.now, avatar));
        let found = avatar.and_then(|avatar| self.body(avatar)).is_none_or(|body| {
            let reach_m = TELEPORT_M + body.velocity.norm() * DRAWING_LAG_S;
            seen.is_some_and(|seen| (seen - body.position).norm() < reach_m)
        });
        player.has_ended() || (player.replica.settled() || player.is_under_way()) && found
    }
}
