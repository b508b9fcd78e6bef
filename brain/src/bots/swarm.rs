//! Many bots on one thread and a few sockets.
//!
//! The bots are divided into one shard for each tick of a round. A shard has its own socket, and thinks and sends
//! in its own tick, so the server's load is spread as that of real players would be.

use std::io;
use std::time::Duration;

use dee_client_protocol::message::Credential;
use dee_connection::{
    ClientEndpoint, Connection, Gateways, JoinError, Server, Stopwatch, Transport, temporary_guest,
};
use dee_model::asset::Hash;
use dee_model::brains::BrainFiles;
use dee_model::ids::{ConnectionId, SessionId};
use dee_model::time::{TICKS_PER_ROUND, Tick, Time};
use dee_replica::{ConnectionState, Detail, Replica};
use dee_transport::{CloseReason, Impairment, Traffic};
use rustc_hash::FxHashMap;

use super::group::{BotDriver, BotGroup};
use super::handle::SwarmHandle;
use super::report::{SwarmReport, percentile};
use super::roaming::RoamingLog;
use super::watching::Sightings;
use crate::lua::BrainError;

/// The most bots in one swarm.
pub const MAX_BOTS: usize = 50_000;
/// Bots of one shard that may be in a handshake at once. That costs both ends about a millisecond.
const MAX_JOINING: usize = 24;
/// A bot that waits to dial, or in a queue, is left alone for this long for each bot of its shard, unless something
/// arrives for it. So a great many that wait cost no more than a few do.
const REST_PER_BOT: Duration = Duration::from_micros(50);
/// How often every bot is looked at, to count those that are in.
const COUNT_INTERVAL: Duration = Duration::from_millis(100);
/// How long the swarm waits for one more bot to get in before it goes on with those that have.
const JOIN_TIMEOUT: Duration = Duration::from_secs(20);
const QUIT_TIMEOUT: Duration = Duration::from_secs(3);
/// The most corrections that are recorded. Later ones are not.
const MAX_CORRECTIONS: usize = 4_000_000;

#[derive(Clone, Debug, Default)]
pub struct SwarmOptions {
    /// How many bots. They are named `bot1`, `bot2` and so on. A guest whose name is taken gets a higher number.
    pub count: usize,
    /// Decides where they walk.
    pub seed: u64,
    /// How long they play, once all are in, before measuring starts.
    pub warm_up: Duration,
    /// How long they play after that. `Duration::MAX` is until they are stopped.
    pub measure: Duration,
    /// A verb for each to use on its own avatar every five seconds.
    pub verb: Option<String>,
    /// How many of them run the whole client, and record where they draw other avatars.
    pub watchers: usize,
    /// How many bots other swarms have in the world, whose names these leave to them.
    pub earlier_bots: usize,
    /// Whether they all run the whole client, and so predict their moves. With a brain they do in any case.
    pub predict: bool,
    pub transport: Transport,
    /// A poor network for them to play over.
    pub impairment: Option<Impairment>,
    /// The name of the brain that they play by, and the game's brains. Without one they wander.
    pub brain: Option<(String, BrainFiles)>,
    /// How they all sign in, if not as guests of this process.
    pub credential: Option<Credential>,
}

#[derive(Debug, thiserror::Error)]
pub enum SwarmError {
    #[error("a swarm has 1 to {MAX_BOTS} bots, not {0}")]
    Count(usize),
    #[error("the world has no gateway for bots to join; see `dee status`")]
    NoGateway,
    #[error("bots can lose and delay packets only over UDP, which WebSocket does not use")]
    ImpairedWebSocket,
    /// This machine would not make a socket.
    #[error("cannot reach the network")]
    Io(#[from] io::Error),
    /// Not one bot got in.
    #[error(transparent)]
    Join(#[from] JoinError),
    #[error(transparent)]
    Brain(#[from] BrainError),
}

/// Runs bots, spread over these gateways, until their time is up or `handle` stops them.
pub fn run_swarm(
    options: &SwarmOptions,
    servers: &[Server],
    handle: &SwarmHandle,
) -> Result<SwarmReport, SwarmError> {
    let mut swarm = Swarm::new(options, servers)?;
    let outcome = swarm.join(handle).map(|()| {
        swarm.play(options.warm_up, handle, |_| {});
        swarm.measure(options.measure, handle)
    });
    swarm.quit();
    outcome
}

struct Bot {
    connection: Connection,
    driver: BotDriver,
    is_watcher: bool,
    /// The connections that it has lately dialled.
    ids: Vec<ConnectionId>,
    /// What it tries next if it is refused, since another computer's bots may have the usual names.
    spare: Option<Box<Connection>>,
}

fn is_refused(connection: &Connection) -> bool {
    matches!(connection.state(), ConnectionState::Ended(_)) && !connection.replica.is_quitting()
}

/// A number for the spare names of a guest's bots to start from, which is the same each time that they run.
fn spare_numbers(credential: &Credential) -> Option<usize> {
    let Credential::Guest(proof) = credential else { return None };
    let Hash([a, b, c, ..]) = Hash::of(proof.token.as_ref()?.0.as_bytes());
    Some((u32::from_le_bytes([a, b, c, 0]) as usize + 1) * 100_000)
}

struct Shard {
    endpoint: ClientEndpoint,
    bots: Vec<Bot>,
    /// For each bot.
    rests_until: Vec<Time>,
    bot_indices: FxHashMap<ConnectionId, usize>,
}

#[derive(Default)]
struct Counters {
    disconnects: u64,
    verb_ms: Vec<f64>,
    verb_refusals: u64,
    states_compared: u64,
    corrections_m: Vec<f64>,
}

struct Swarm {
    shards: Vec<Shard>,
    clock: Stopwatch,
    tick: Tick,
    counters: Counters,
    group: Option<BotGroup>,
}

impl Shard {
    fn receive(&mut self, clock: Stopwatch, counters: &mut Counters) {
        self.endpoint.receive();
        let now = clock.now();
        while let Some(event) = self.endpoint.poll() {
            let Some(&index) = self.bot_indices.get(&Connection::subject(&event)) else { continue };
            let Bot { connection, driver, spare, .. } = &mut self.bots[index];
            self.rests_until[index] = now;
            let was_playing = connection.replica.is_admitted() && !connection.replica.is_quitting();
            connection.handle(now, &mut self.endpoint, event);
            for error_m in connection.replica.take_prediction_errors() {
                counters.states_compared += 1;
                if error_m > 0.0 && counters.corrections_m.len() < MAX_CORRECTIONS {
                    counters.corrections_m.push(error_m);
                }
            }
            counters.disconnects += u64::from(was_playing && !connection.replica.is_admitted());
            if connection.replica.is_admitted() {
                *spare = None;
            } else if let Some(spare) = spare.take_if(|_| is_refused(connection)) {
                *connection = *spare;
                self.bot_indices.retain(|_, other| *other != index);
            }
            driver.poll_events(now, &mut connection.replica, |wait, refused| {
                counters.verb_ms.push(wait.as_secs_f64() * 1e3);
                counters.verb_refusals += u64::from(refused);
            });
        }
    }

    fn send(&mut self, now: Time) {
        let rest = REST_PER_BOT * self.bots.len() as u32;
        let awake = Vec::from_iter((0..self.bots.len()).filter(|index| self.rests_until[*index] <= now));
        let mut joining = awake.iter().filter(|index| self.bots[**index].connection.is_dialling()).count();
        for index in awake {
            let Bot { connection, driver, ids, .. } = &mut self.bots[index];
            if joining < MAX_JOINING
                && let Some(id) = connection.dial_if_due(now, &mut self.endpoint)
            {
                joining += usize::from(connection.is_dialling());
                ids.extract_if(.., |old| !connection.has_id(*old))
                    .for_each(|old| _ = self.bot_indices.remove(&old));
                ids.push(id);
                self.bot_indices.insert(id, index);
            }
            driver.think(now, &mut connection.replica);
            connection.pump(now, &mut self.endpoint);
            if !connection.is_dialling()
                && (connection.id().is_none() || connection.replica.queue_place().is_some())
            {
                // They wake at different times, so that there is always one to dial next.
                self.rests_until[index] = now + rest.mul_f32(1.0 + (index % 16) as f32 / 16.0);
            }
        }
        self.endpoint.flush();
    }
}

impl Swarm {
    fn new(options: &SwarmOptions, servers: &[Server]) -> Result<Self, SwarmError> {
        if !(1..=MAX_BOTS).contains(&options.count) {
            return Err(SwarmError::Count(options.count));
        }
        if options.transport == Transport::WebSocket && options.impairment.is_some() {
            return Err(SwarmError::ImpairedWebSocket);
        }
        let gateways = Gateways::new(servers).ok_or(SwarmError::NoGateway)?;
        let address = gateways.current().address;
        let group = options
            .brain
            .as_ref()
            .map(|(name, files)| BotGroup::new(options.seed, name, files))
            .transpose()?;
        let credential = options.credential.clone().unwrap_or_else(temporary_guest);
        let bot = |index: usize| {
            let is_watcher = index < options.watchers;
            let detail =
                if is_watcher || options.predict || group.is_some() { Detail::Full } else { Detail::Light };
            let connection = |first: usize| {
                let name = format!("bot{}", first + options.earlier_bots + index + 1);
                let mut replica = Replica::new(&name, SessionId(rand::random()), detail);
                replica.set_credential(credential.clone());
                Connection::new(replica, gateways.skipping(index))
            };
            let driver = BotDriver::new(
                options.seed.rotate_left(32) ^ index as u64,
                group.as_ref(),
                options.verb.clone(),
            );
            let spare = spare_numbers(&credential).map(|first| Box::new(connection(first)));
            Bot { connection: connection(0), driver, is_watcher, ids: Vec::new(), spare }
        };
        let shard = |phase: u64| {
            let impairment =
                options.impairment.map(|it| Impairment { seed: it.seed.wrapping_add(phase), ..it });
            let bots =
                Vec::from_iter((phase as usize..options.count).step_by(TICKS_PER_ROUND as usize).map(bot));
            Ok(Shard {
                endpoint: ClientEndpoint::new(&options.transport, address, impairment)?,
                rests_until: vec![Time::default(); bots.len()],
                bots,
                bot_indices: FxHashMap::default(),
            })
        };
        let shards = (0..TICKS_PER_ROUND).map(shard).collect::<io::Result<_>>()?;
        Ok(Self {
            shards,
            clock: Stopwatch::start(),
            tick: Tick::default(),
            counters: Counters::default(),
            group,
        })
    }

    fn bots(&self) -> impl Iterator<Item = &Bot> {
        self.shards.iter().flat_map(|shard| &shard.bots)
    }

    fn admitted(&self) -> usize {
        self.bots().filter(|bot| bot.connection.replica.is_admitted()).count()
    }

    fn queued(&self) -> usize {
        self.bots().filter(|bot| bot.connection.replica.queue_place().is_some()).count()
    }

    /// Sleeps until the next tick and plays it, with any that were missed.
    fn turn(&mut self) {
        std::thread::sleep((self.tick + 1).start().since(self.clock.now()));
        for shard in &mut self.shards {
            shard.receive(self.clock, &mut self.counters);
        }
        let tick = self.clock.now().tick();
        for missed in (0..tick.since(self.tick).min(TICKS_PER_ROUND)).rev() {
            self.shards[((tick.0 - missed) % TICKS_PER_ROUND) as usize].send(self.clock.now());
        }
        self.tick = tick;
    }

    fn play(&mut self, duration: Duration, handle: &SwarmHandle, mut after_turn: impl FnMut(&Self)) {
        let end = self.clock.now() + duration;
        while self.clock.now() < end && !handle.is_stopped() {
            self.turn();
            if let Some(group) = &mut self.group {
                let bots = self.shards.iter().flat_map(|shard| &shard.bots);
                let version = bots.map(|bot| bot.connection.replica.catalog().version).max();
                group.reload_and_log(handle, version.unwrap_or_default());
            }
            after_turn(self);
        }
    }

    /// Plays until every bot is in or has been refused, or no more are getting in or joining a queue.
    fn join(&mut self, handle: &SwarmHandle) -> Result<(), SwarmError> {
        let (mut most, mut give_up_at) = (0, self.clock.now() + JOIN_TIMEOUT);

        while self.bots().any(|bot| bot.connection.state() == ConnectionState::Connecting)
            && self.clock.now() < give_up_at
            && (most > 0 || !self.shards[0].bots[0].connection.is_unanswered())
        {
            if handle.is_stopped() {
                return Ok(());
            }
            let count_at = self.clock.now() + COUNT_INTERVAL;
            while self.clock.now() < count_at {
                self.turn();
            }
            // One in a queue has got half way.
            let progress = 2 * self.admitted() + self.queued();
            if progress > most {
                (most, give_up_at) = (progress, self.clock.now() + JOIN_TIMEOUT);
            }
        }
        if most == 0 { Err(self.shards[0].bots[0].connection.failure().into()) } else { Ok(()) }
    }

    fn measure(&mut self, duration: Duration, handle: &SwarmHandle) -> SwarmReport {
        self.counters = Counters { disconnects: self.counters.disconnects, ..Counters::default() };
        let (start, before) = (self.clock.now(), self.traffic());
        let (mut sightings, mut player_seconds, mut counted) = (Sightings::default(), 0.0, start);
        let mut roaming = RoamingLog::default();
        handle.set_avatars(self.bots().filter_map(|bot| bot.connection.replica.avatar()).collect());
        handle.set_measuring(true);
        self.play(duration, handle, |swarm| {
            let now = swarm.clock.now();
            if now.since(counted) >= COUNT_INTERVAL {
                player_seconds +=
                    swarm.admitted() as f64 * now.seconds_after(std::mem::replace(&mut counted, now));
            }
            let watchers =
                swarm.shards.iter().flat_map(|shard| shard.bots.iter().take_while(|bot| bot.is_watcher));
            watchers.for_each(|bot| sightings.record(now, &bot.connection.replica));
            roaming.check(now, swarm.bots().map(|bot| &bot.connection.replica));
        });
        handle.set_measuring(false);

        let (now, after) = (self.clock.now(), self.traffic());
        player_seconds += self.admitted() as f64 * now.seconds_after(counted);
        let rate = |bytes: u64| if player_seconds > 0.0 { bytes as f64 / player_seconds } else { 0.0 };
        let mut verb_ms = self.counters.verb_ms.clone();
        verb_ms
            .extend(self.bots().flat_map(|bot| bot.driver.waits(now)).map(|wait| wait.as_secs_f64() * 1e3));
        verb_ms.sort_by(f64::total_cmp);
        self.counters.corrections_m.sort_by(f64::total_cmp);
        SwarmReport {
            connected: self.admitted(),
            queued: self.queued(),
            moves: self.bots().map(|bot| bot.connection.moves()).sum(),
            disconnects: self.counters.disconnects,
            seconds: now.seconds_after(start),
            down_bytes_per_player_second: rate(after.received_bytes - before.received_bytes),
            up_bytes_per_player_second: rate(after.sent_bytes - before.sent_bytes),
            verbs: self.counters.verb_ms.len() as u64,
            verb_refusals: self.counters.verb_refusals,
            verb_ms_p50: percentile(&verb_ms, 0.5),
            verb_ms_p99: percentile(&verb_ms, 0.99),
            underground: roaming.underground(),
            furthest_m: roaming.furthest_m(),
            states_compared: self.counters.states_compared,
            corrections_m: std::mem::take(&mut self.counters.corrections_m),
            brain: self.group.as_ref().map(BotGroup::report),
            sightings,
        }
    }

    fn traffic(&self) -> Traffic {
        self.shards.iter().map(|shard| shard.endpoint.total_traffic()).fold(Traffic::default(), |sum, one| {
            Traffic {
                sent_bytes: sum.sent_bytes + one.sent_bytes,
                received_bytes: sum.received_bytes + one.received_bytes,
                ..sum
            }
        })
    }

    fn quit(&mut self) {
        for bot in self.shards.iter_mut().flat_map(|shard| &mut shard.bots) {
            bot.connection.replica.quit();
        }
        let give_up_at = self.clock.now() + QUIT_TIMEOUT;
        while self.bots().any(|bot| bot.connection.id().is_some()) && self.clock.now() < give_up_at {
            self.turn();
        }
        for shard in &mut self.shards {
            shard.endpoint.close_all(&CloseReason::Refused(String::new()));
        }
    }
}
