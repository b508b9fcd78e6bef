//! The clients that play for callers of the API. One joins with a caller's first request as a player, and quits
//! when that caller has been silent for a while.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant, SystemTime};

use dee_admin_protocol::accounts::Caller;
use dee_brain::HeadlessPlayer;
use dee_client_protocol::message::Credential;
use dee_connection::{Gateways, JoinError};
use dee_model::rate::AddressPrefix;
use dee_model::{text, tr};
use tokio::sync::{OnceCell, OwnedMutexGuard, watch};

use crate::accept_language;
use crate::admin_client::AdminClient;
use crate::auth::Bearer;
use crate::limits::QUEUE_TIMEOUT;
use crate::problem::{Problem, Result};
use crate::sync::{blocking, lock};

/// Past these, another player is refused.
const MAX_SESSIONS: usize = 100;
const MAX_SESSIONS_OF_ADDRESS: usize = 16;
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// Ended sessions whose messages are kept, for a reader of events that comes back.
const TRANSCRIPTS_KEPT: usize = 256;
/// How long a request waits for a client that has lost its gateway.
const RECONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const RECONNECT_POLL: Duration = Duration::from_millis(50);
/// How soon a caller in a queue is told to ask again. Asking is what keeps its place.
const QUEUE_RETRY: Duration = Duration::from_secs(3);

struct Session {
    player: OnceCell<Arc<HeadlessPlayer>>,
    address: Option<AddressPrefix>,
    /// When it began, in microseconds. Its messages are numbered on from this, so numbers rise from one session, and
    /// one process, to the next.
    began: u64,
    last_used: Mutex<Instant>,
    walking: Arc<tokio::sync::Mutex<()>>,
    /// When its account was made.
    since: Option<f64>,
    locale: Mutex<Option<String>>,
    /// Its place, while it waits for a full gateway to have room.
    queue_place: watch::Sender<Option<u32>>,
    is_closed: AtomicBool,
}

/// The latest messages of one session.
#[derive(Clone)]
pub(crate) struct Transcript {
    /// The number before that of its very first message.
    pub(crate) began: u64,
    pub(crate) messages: Vec<(u64, String)>,
    /// When its account was made.
    since: Option<f64>,
}

impl Session {
    fn transcript(&self, after: u64) -> Transcript {
        let lines = self.player.get().map(|player| player.lines_after(after.saturating_sub(self.began)));
        let messages = lines.into_iter().flatten().map(|(number, text)| (self.began + number, text));
        Transcript { began: self.began, messages: messages.collect(), since: self.since }
    }

    fn enter(
        &self,
        admin: &AdminClient,
        Bearer { caller, token, locales, .. }: Bearer,
    ) -> Result<Arc<HeadlessPlayer>> {
        let servers = admin.cluster().servers().map_err(Problem::unavailable)?;
        let gateways = Gateways::new(&servers).ok_or_else(|| Problem::unavailable("there is no gateway"))?;
        let locale = locales.into_iter().next();
        lock(&self.locale).clone_from(&locale);
        let keep_waiting = |place| {
            self.queue_place.send_replace(Some(place));
            !self.is_closed.load(Ordering::Relaxed)
        };
        let entered = HeadlessPlayer::enter_with(
            &caller.name,
            Credential::Token(token.0),
            gateways,
            locale,
            keep_waiting,
        );
        self.queue_place.send_replace(None);
        entered.map(Arc::new).map_err(|error| match error {
            JoinError::Refused(_, reason) | JoinError::Name(_, reason) => {
                Problem::conflict(text::plain(&reason))
            }
            error => Problem::unavailable(error),
        })
    }

    fn has_ended(&self) -> bool {
        self.player.get().is_some_and(|player| player.ending().is_some())
    }
}

#[derive(Default)]
struct SessionTable {
    open: HashMap<String, Arc<Session>>,
    /// Oldest first, each with its account.
    ended: VecDeque<(String, Transcript)>,
    /// Messages numbered up to this went with an earlier process, or with a transcript that was dropped.
    forgotten: u64,
}

impl SessionTable {
    fn end(&mut self, name: &str) -> Option<Arc<Session>> {
        let session = self.open.remove(name)?;
        session.is_closed.store(true, Ordering::Relaxed);
        // It acknowledges nothing from here on, so the rules keep whatever its transcript lacks.
        session.player.get().into_iter().for_each(|player| player.with(|replica, _| replica.quit()));
        let transcript = Some(session.transcript(0)).filter(|transcript| !transcript.messages.is_empty());
        self.ended.extend(transcript.map(|transcript| (name.to_owned(), transcript)));
        if self.ended.len() > TRANSCRIPTS_KEPT
            && let Some((_, dropped)) = self.ended.pop_front()
        {
            self.forgotten = self.forgotten.max(dropped.messages.last().map_or(0, |last| last.0));
        }
        Some(session)
    }

    fn check_capacity(&self, who: &str, most: usize, counts: impl Fn(&Session) -> bool) -> Result<()> {
        let counted = Vec::from_iter(self.open.values().filter(|session| counts(session)));
        let Some(idlest) = counted.iter().map(|session| *lock(&session.last_used)).min() else {
            return Ok(());
        };
        if counted.len() < most {
            return Ok(());
        }
        let why = format!("{most} {who} are in the world through this API already");
        Err(Problem::too_many(why).retry_after(IDLE_TIMEOUT.saturating_sub(idlest.elapsed())))
    }
}

#[derive(Clone)]
pub(crate) struct PlayerClients {
    admin: AdminClient,
    table: Arc<Mutex<SessionTable>>,
    /// When this was made, by both clocks. The time of day is read only once, since it can go back.
    started: (u64, Instant),
}

impl PlayerClients {
    pub(crate) fn new(admin: AdminClient) -> Self {
        let micros = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let table = SessionTable { forgotten: micros, ..SessionTable::default() };
        Self { admin, table: Arc::new(table.into()), started: (micros, Instant::now()) }
    }

    fn now_micros(&self) -> u64 {
        self.started.0 + self.started.1.elapsed().as_micros() as u64
    }

    /// A caller's client, if it is in the world.
    pub(crate) fn current(&self, name: &str) -> Option<Arc<HeadlessPlayer>> {
        let session = lock(&self.table).open.get(name)?.clone();
        *lock(&session.last_used) = Instant::now();
        session.player.get().filter(|player| player.ending().is_none()).cloned()
    }

    /// The number after which a new reader's messages begin: those of the present session, and of any to come.
    pub(crate) fn first_message(&self, name: &str) -> u64 {
        let session = lock(&self.table).open.get(name).filter(|session| !session.has_ended()).cloned();
        session.map_or_else(|| self.now_micros(), |session| session.began)
    }

    /// Messages up to this number may no longer be kept.
    pub(crate) fn forgotten(&self) -> u64 {
        lock(&self.table).forgotten
    }

    /// What is kept of an account's messages after that number, session by session. Reading counts as using the session.
    pub(crate) fn transcripts(&self, Caller { name, since, .. }: &Caller, after: u64) -> Vec<Transcript> {
        self.current(name);
        let table = lock(&self.table);
        let ended = table.ended.iter().filter(|(account, _)| account == name).map(|(_, transcript)| {
            let messages = transcript.messages.iter().filter(|message| message.0 > after).cloned();
            Transcript { messages: messages.collect(), ..*transcript }
        });
        let all = ended.chain(table.open.get(name).map(|session| session.transcript(after)));
        // An erased account's messages are not for whoever takes its name.
        all.filter(|transcript| transcript.since.is_none() || transcript.since == *since).collect()
    }

    /// A caller's client, which joins if it has to, in the language that the request asks for.
    pub(crate) async fn join(&self, bearer: &Bearer) -> Result<Arc<HeadlessPlayer>> {
        let player = self.connect(bearer).await?;
        let wanted =
            player.with(|replica, _| accept_language::choose(&bearer.locales, &replica.catalog().locales));
        let session = lock(&self.table).open.get(bearer.name()).cloned();
        let is_new = |locale: &&str| {
            session
                .is_some_and(|it| lock(&it.locale).replace((*locale).to_owned()).as_deref() != Some(*locale))
        };
        let Some(locale) = wanted.filter(is_new) else { return Ok(player) };
        player.with(|replica, _| replica.set_locale(locale));
        blocking(move || {
            player.catch_up();
            Ok(player)
        })
        .await
    }

    async fn connect(&self, bearer: &Bearer) -> Result<Arc<HeadlessPlayer>> {
        let deadline = Instant::now() + RECONNECT_TIMEOUT;
        while let Some(player) = self.current(&bearer.caller.name) {
            if player.is_connected() {
                return Ok(player);
            } else if Instant::now() > deadline {
                // The next request looks for the gateways afresh.
                self.leave(&bearer.caller.name).await;
                return Err(Problem::unavailable("your avatar's gateway does not answer"));
            }
            tokio::time::sleep(RECONNECT_POLL).await;
        }
        let (session, admin, bearer) = (self.open(bearer)?, self.admin.clone(), bearer.clone());
        let mut queue_place = session.queue_place.subscribe();
        if let Some(place) = *queue_place.borrow() {
            return Err(queued(place));
        }
        // On a task of its own, it keeps its place in a queue after this request has been answered.
        let entering = tokio::spawn(async move {
            let entering = session.clone();
            session.player.get_or_try_init(|| blocking(move || entering.enter(&admin, bearer))).await.cloned()
        });
        let waiting = async { *queue_place.wait_for(Option::is_some).await.ok()? };
        tokio::select! {
            entered = entering => entered.map_err(Problem::unavailable)?,
            Some(place) = waiting => Err(queued(place)),
        }
    }

    /// Waits, on no thread, until a caller's avatar has finished any walk that it is on.
    pub(crate) async fn lock_walking(&self, bearer: &Bearer) -> Result<OwnedMutexGuard<()>> {
        let walking = self.open(bearer)?.walking.clone().lock_owned();
        let turn = tokio::time::timeout(QUEUE_TIMEOUT, walking).await;
        turn.map_err(|_| Problem::too_many("your avatar is still on another walk"))
    }

    fn open(&self, Bearer { caller, address, .. }: &Bearer) -> Result<Arc<Session>> {
        let mut table = lock(&self.table);
        let ended =
            table.open.iter().filter(|(_, session)| session.has_ended()).map(|(name, _)| name.clone());
        Vec::from_iter(ended).iter().for_each(|name| drop(table.end(name)));
        if let Some(session) = table.open.get(&caller.name) {
            return Ok(session.clone());
        }
        let is_neighbour = |session: &Session| address.is_some() && session.address == *address;
        table.check_capacity("players from your address", MAX_SESSIONS_OF_ADDRESS, is_neighbour)?;
        table.check_capacity("players", MAX_SESSIONS, |_| true)?;
        let session = Arc::new(Session {
            player: OnceCell::new(),
            address: *address,
            began: self.now_micros(),
            last_used: Instant::now().into(),
            walking: Arc::default(),
            since: caller.since,
            locale: Mutex::default(),
            queue_place: watch::Sender::new(None),
            is_closed: AtomicBool::new(false),
        });
        table.open.insert(caller.name.clone(), session.clone());
        tokio::spawn(self.clone().end_when_idle(caller.name.clone(), Arc::downgrade(&session)));
        Ok(session)
    }

    async fn end_when_idle(self, name: String, session: Weak<Session>) {
        let last_used = || Some(*lock(&session.upgrade()?.last_used));
        while let Some(last_used) = last_used() {
            if last_used.elapsed() >= IDLE_TIMEOUT {
                return self.leave(&name).await;
            }
            tokio::time::sleep_until((last_used + IDLE_TIMEOUT).into()).await;
        }
    }

    /// Takes a caller's avatar out of the world, if it came in this way.
    pub(crate) async fn leave(&self, name: &str) {
        let session = lock(&self.table).end(name);
        // Quitting waits for the gateway.
        _ = tokio::task::spawn_blocking(move || drop(session)).await;
    }
}

fn queued(place: u32) -> Problem {
    let why = tr!("The world is full. You are number {n} in the queue.", n = place);
    Problem::unavailable(text::plain(&why)).retry_after(QUEUE_RETRY)
}
