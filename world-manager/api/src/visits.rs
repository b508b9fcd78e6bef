//! The clients that play for callers of the API. One joins with a caller's first request as a player, and quits
//! when that caller has been silent for a while.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant, SystemTime};

use dee_brain::Visitor;
use dee_client_protocol::message::Credential;
use dee_connection::{Gateways, JoinError};
use dee_model::rate::AddressPrefix;
use tokio::sync::{OnceCell, OwnedMutexGuard};

use crate::guard::Bearer;
use crate::limits::QUEUE_TIMEOUT;
use crate::lock;
use crate::problem::{Problem, Result};
use crate::world::{World, wait};

/// Past these, another player is refused.
const MAX_VISITS: usize = 100;
const MAX_VISITS_OF_ADDRESS: usize = 16;
const IDLE: Duration = Duration::from_secs(120);
/// Ended visits whose messages are kept, for a reader of events that comes back.
const TRANSCRIPTS_KEPT: usize = 256;
/// How long a request waits for a client that has lost its gateway.
const RECONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const RECONNECT_POLL: Duration = Duration::from_millis(50);

struct Visit {
    visitor: OnceCell<Arc<Visitor>>,
    address: Option<AddressPrefix>,
    /// When it began, in microseconds. Its messages are numbered on from this, so numbers rise from one visit, and
    /// one process, to the next.
    began: u64,
    last_used: Mutex<Instant>,
    walking: Arc<tokio::sync::Mutex<()>>,
}

/// The latest messages of one visit.
#[derive(Clone)]
pub(crate) struct Transcript {
    /// The number before that of its very first message.
    pub(crate) began: u64,
    pub(crate) messages: Vec<(u64, String)>,
}

impl Visit {
    fn transcript(&self, after: u64) -> Transcript {
        let lines = self.visitor.get().map(|visitor| visitor.lines_after(after.saturating_sub(self.began)));
        let messages = lines.into_iter().flatten().map(|(number, text)| (self.began + number, text));
        Transcript { began: self.began, messages: messages.collect() }
    }

    fn has_ended(&self) -> bool {
        self.visitor.get().is_some_and(|visitor| visitor.ending().is_some())
    }
}

#[derive(Default)]
struct Table {
    open: HashMap<String, Arc<Visit>>,
    /// Oldest first, each with its account.
    ended: VecDeque<(String, Transcript)>,
    /// Messages numbered up to this went with an earlier process, or with a transcript that was dropped.
    forgotten: u64,
}

impl Table {
    fn end(&mut self, name: &str) -> Option<Arc<Visit>> {
        let visit = self.open.remove(name)?;
        // It acknowledges nothing from here on, so the rules keep whatever its transcript lacks.
        visit.visitor.get().into_iter().for_each(|visitor| visitor.with(|replica, _| replica.quit()));
        let transcript = Some(visit.transcript(0)).filter(|transcript| !transcript.messages.is_empty());
        self.ended.extend(transcript.map(|transcript| (name.to_owned(), transcript)));
        if self.ended.len() > TRANSCRIPTS_KEPT
            && let Some((_, dropped)) = self.ended.pop_front()
        {
            self.forgotten = self.forgotten.max(dropped.messages.last().map_or(0, |last| last.0));
        }
        Some(visit)
    }

    fn check_room(&self, who: &str, most: usize, counts: impl Fn(&Visit) -> bool) -> Result<()> {
        let counted = Vec::from_iter(self.open.values().filter(|visit| counts(visit)));
        let Some(idlest) = counted.iter().map(|visit| *lock(&visit.last_used)).min() else { return Ok(()) };
        if counted.len() < most {
            return Ok(());
        }
        let why = format!("{most} {who} are in the world through this API already");
        Err(Problem::too_many(why).retry_after(IDLE.saturating_sub(idlest.elapsed())))
    }
}

#[derive(Clone)]
pub(crate) struct Visits {
    table: Arc<Mutex<Table>>,
    /// When this was made, by both clocks. The time of day is read only once, since it can go back.
    started: (u64, Instant),
}

impl Visits {
    pub(crate) fn new() -> Self {
        let micros = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let table = Table { forgotten: micros, ..Table::default() };
        Self { table: Arc::new(table.into()), started: (micros, Instant::now()) }
    }

    fn now_micros(&self) -> u64 {
        self.started.0 + self.started.1.elapsed().as_micros() as u64
    }

    /// A caller's client, if it is in the world.
    pub(crate) fn current(&self, name: &str) -> Option<Arc<Visitor>> {
        let visit = lock(&self.table).open.get(name)?.clone();
        *lock(&visit.last_used) = Instant::now();
        visit.visitor.get().filter(|visitor| visitor.ending().is_none()).cloned()
    }

    /// The number after which a new reader's messages begin: those of the present visit, and of any to come.
    pub(crate) fn first_message(&self, name: &str) -> u64 {
        let visit = lock(&self.table).open.get(name).filter(|visit| !visit.has_ended()).cloned();
        visit.map_or_else(|| self.now_micros(), |visit| visit.began)
    }

    /// Messages up to this number may no longer be kept.
    pub(crate) fn forgotten(&self) -> u64 {
        lock(&self.table).forgotten
    }

    /// What is kept of an account's messages after that number, visit by visit. Reading counts as using the visit.
    pub(crate) fn transcripts(&self, name: &str, after: u64) -> Vec<Transcript> {
        self.current(name);
        let table = lock(&self.table);
        let ended = table.ended.iter().filter(|(account, _)| account == name).map(|(_, transcript)| {
            let messages = transcript.messages.iter().filter(|message| message.0 > after).cloned();
            Transcript { began: transcript.began, messages: messages.collect() }
        });
        ended.chain(table.open.get(name).map(|visit| visit.transcript(after))).collect()
    }

    /// A caller's client, which joins if it has to.
    pub(crate) async fn enter(&self, world: &World, bearer: &Bearer) -> Result<Arc<Visitor>> {
        let deadline = Instant::now() + RECONNECT_TIMEOUT;
        while let Some(visitor) = self.current(&bearer.caller.name) {
            if visitor.is_connected() {
                return Ok(visitor);
            } else if Instant::now() > deadline {
                // The next request looks for the gateways afresh.
                self.leave(&bearer.caller.name).await;
                return Err(Problem::unavailable("your avatar's gateway does not answer"));
            }
            tokio::time::sleep(RECONNECT_POLL).await;
        }
        let (visit, cluster, bearer) = (self.open(bearer)?, world.0.clone(), bearer.clone());
        let join = move || {
            let servers = cluster.servers().map_err(Problem::unavailable)?;
            let gateways =
                Gateways::new(&servers).ok_or_else(|| Problem::unavailable("there is no gateway"))?;
            match Visitor::enter(&bearer.caller.name, Credential::Token(bearer.token.0), gateways) {
                Ok(visitor) => Ok(Arc::new(visitor)),
                Err(JoinError::Refused(_, reason) | JoinError::Name(_, reason)) => {
                    Err(Problem::refused(reason))
                }
                Err(error) => Err(Problem::unavailable(error)),
            }
        };
        visit.visitor.get_or_try_init(|| wait(join)).await.cloned()
    }

    /// Waits, on no thread, until a caller's avatar has finished any walk that it is on.
    pub(crate) async fn turn_to_walk(&self, bearer: &Bearer) -> Result<OwnedMutexGuard<()>> {
        let walking = self.open(bearer)?.walking.clone().lock_owned();
        let turn = tokio::time::timeout(QUEUE_TIMEOUT, walking).await;
        turn.map_err(|_| Problem::too_many("your avatar is still on another walk"))
    }

    fn open(&self, Bearer { caller, address, .. }: &Bearer) -> Result<Arc<Visit>> {
        let mut table = lock(&self.table);
        let ended = table.open.iter().filter(|(_, visit)| visit.has_ended()).map(|(name, _)| name.clone());
        Vec::from_iter(ended).iter().for_each(|name| drop(table.end(name)));
        if let Some(visit) = table.open.get(&caller.name) {
            return Ok(visit.clone());
        }
        let is_neighbour = |visit: &Visit| address.is_some() && visit.address == *address;
        table.check_room("players from your address", MAX_VISITS_OF_ADDRESS, is_neighbour)?;
        table.check_room("players", MAX_VISITS, |_| true)?;
        let visit = Arc::new(Visit {
            visitor: OnceCell::new(),
            address: *address,
            began: self.now_micros(),
            last_used: Instant::now().into(),
            walking: Arc::default(),
        });
        table.open.insert(caller.name.clone(), visit.clone());
        tokio::spawn(self.clone().end_when_idle(caller.name.clone(), Arc::downgrade(&visit)));
        Ok(visit)
    }

    async fn end_when_idle(self, name: String, visit: Weak<Visit>) {
        let last_used = || Some(*lock(&visit.upgrade()?.last_used));
        while let Some(last_used) = last_used() {
            if last_used.elapsed() >= IDLE {
                return self.leave(&name).await;
            }
            tokio::time::sleep_until((last_used + IDLE).into()).await;
        }
    }

    /// Takes a caller's avatar out of the world, if it came in this way.
    pub(crate) async fn leave(&self, name: &str) {
        let visit = lock(&self.table).end(name);
        // Quitting waits for the gateway.
        _ = tokio::task::spawn_blocking(move || drop(visit)).await;
    }
}
