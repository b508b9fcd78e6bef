//! Runs one replica over QUIC on its own thread, so that it keeps time whatever its user is doing.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use dee_client_protocol::message::{Credential, check_name};
use dee_model::ids::SessionId;
use dee_model::time::Time;
use dee_replica::{ConnectionState, Corrections, Detail, Replica};

use crate::assets::Assets;
use crate::cache::DiskCache;
use crate::connection::Connection;
use crate::endpoint::{ClientEndpoint, Transport};
use crate::error::JoinError;
use crate::gateways::Gateways;
use crate::guest_tokens::temporary_guest;
use crate::shared::SharedConnection;
use crate::stopwatch::Stopwatch;

/// How long a server that has answered may take to let a player in.
const ADMISSION_TIMEOUT: Duration = Duration::from_secs(30);
const QUEUE_POLL: Duration = Duration::from_millis(200);
/// How long to wait for the server to confirm a quit. Without that, the avatar stays for the grace period.
const QUIT_TIMEOUT: Duration = Duration::from_secs(1);

/// Measurements of the current QUIC connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConnectionStats {
    pub round_trip: Duration,
    /// UDP payload sent since it opened.
    pub sent_bytes: u64,
    /// UDP payload received since it opened.
    pub received_bytes: u64,
}

/// How a player joins, besides who they are.
#[derive(Debug, Default)]
pub struct JoinOptions {
    /// For a client that wants [assets](Driver::assets).
    pub cache: Option<DiskCache>,
    /// The language tag of what the player reads.
    pub locale: Option<String>,
}

/// A player in a world. It reconnects by itself, and quits when dropped.
pub struct Driver {
    connection: Arc<SharedConnection>,
    clock: Stopwatch,
    stats: Arc<Mutex<ConnectionStats>>,
    assets: Option<Assets>,
}

impl Driver {
    /// Connects to a [`Server`](crate::Server) or one of several, as a [`temporary_guest`], and returns once the
    /// player is in.
    pub fn start(name: &str, gateways: impl Into<Gateways>) -> Result<Self, JoinError> {
        Self::sign_in(name, temporary_guest(), gateways, None)
    }

    /// Like [`Self::start`], with a credential. A client that wants [assets](Self::assets) also gives a cache.
    pub fn sign_in(
        name: &str,
        credential: Credential,
        gateways: impl Into<Gateways>,
        cache: Option<DiskCache>,
    ) -> Result<Self, JoinError> {
        let driver = Self::dial(name, credential, gateways, JoinOptions { cache, locale: None })?;
        driver.wait_until_in(|_| true).map(|()| driver)
    }

    /// Starts to connect, and returns at once. [`Self::wait_until_in`] gives the outcome.
    pub fn dial(
        name: &str,
        credential: Credential,
        gateways: impl Into<Gateways>,
        JoinOptions { cache, locale }: JoinOptions,
    ) -> Result<Self, JoinError> {
        check_name(name).map_err(|reason| JoinError::Name(name.to_owned(), reason.to_string()))?;
        let gateways = gateways.into();
        let endpoint = ClientEndpoint::new(&Transport::Native, gateways.current().address, None)?;
        let mut replica = Replica::new(name, SessionId(rand::random()), Detail::Full);
        replica.set_credential(credential);
        locale.iter().for_each(|tag| replica.set_locale(tag));
        if cache.is_some() {
            replica.use_cache();
        }
        let connection = Arc::new(SharedConnection::new(Connection::new(replica, gateways)));
        let assets = cache.map(|cache| Assets::start(cache, Arc::downgrade(&connection))).transpose()?;
        let driver = Self { connection, clock: Stopwatch::start(), stats: Arc::default(), assets };
        let (shared, clock, stats) = (driver.connection.clone(), driver.clock, driver.stats.clone());
        thread::Builder::new()
            .name("replica".to_owned())
            .spawn(move || run(&shared, endpoint, clock, &stats))?;
        Ok(driver)
    }

    /// Returns once the player is in. There is no time limit while the player is in a full gateway's queue:
    /// `keep_waiting` is then given the place a few times a second, and says whether to go on.
    pub fn wait_until_in(&self, mut keep_waiting: impl FnMut(u32) -> bool) -> Result<(), JoinError> {
        loop {
            drop(self.connection.wait_while(QUEUE_POLL, is_trying));
            if let Some(outcome) = self.admission() {
                return outcome;
            }
            if let Some(place) =
                self.with(|replica, _| replica.queue_place()).filter(|place| !keep_waiting(*place))
            {
                return Err(JoinError::LeftQueue(place));
            }
        }
    }

    /// Whether the player got in, without waiting. `None` while it is still trying, or in a queue.
    pub fn admission(&self) -> Option<Result<(), JoinError>> {
        let connection = self.connection.lock();
        if connection.replica.avatar().is_some() && !matches!(connection.state(), ConnectionState::Ended(_)) {
            return Some(Ok(()));
        }
        let is_hopeful =
            is_trying(&connection) && self.clock.now().since(connection.queued_at()) < ADMISSION_TIMEOUT;
        (!is_hopeful).then(|| Err(connection.failure()))
    }

    /// Lends the replica, with the time on its clock. The network thread is blocked meanwhile, so be brief.
    pub fn with<T>(&self, borrow: impl FnOnce(&mut Replica, Time) -> T) -> T {
        let mut connection = self.connection.lock();
        let now = self.clock.now();
        // What is drawn now must not depend on whether the thread has woken for this tick yet.
        connection.replica.advance(now);
        borrow(&mut connection.replica, now)
    }

    /// Its assets, if it was given a cache.
    pub fn assets(&self) -> Option<&Assets> {
        self.assets.as_ref()
    }

    pub fn stats(&self) -> ConnectionStats {
        *self.stats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How often it has moved to the gateway of its avatar's region.
    pub fn moves(&self) -> u64 {
        self.connection.lock().moves()
    }

    pub fn state(&self) -> ConnectionState {
        self.connection.lock().state()
    }

    /// Leaves the world, and waits a moment for the server to hear of it.
    pub fn quit(&self) {
        self.with(|replica, _| replica.quit());
        drop(
            self.connection.wait_while(QUIT_TIMEOUT, |connection| {
                !matches!(connection.state(), ConnectionState::Ended(_))
            }),
        );
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.quit();
    }
}

fn is_trying(connection: &Connection) -> bool {
    connection.state() == ConnectionState::Connecting && !connection.is_unanswered()
}

fn run(
    shared: &SharedConnection,
    mut endpoint: ClientEndpoint,
    clock: Stopwatch,
    stats: &Mutex<ConnectionStats>,
) {
    loop {
        endpoint.receive();
        let mut connection = shared.lock();
        let now = clock.now();
        while let Some(event) = endpoint.poll() {
            connection.handle(now, &mut endpoint, event);
        }
        connection.dial_if_due(now, &mut endpoint);
        connection.pump(now, &mut endpoint);
        let ended = matches!(connection.state(), ConnectionState::Ended(_));
        let measured = connection.id().and_then(|id| endpoint.rtt(id).zip(endpoint.traffic(id)));
        drop(connection);
        if let Some((round_trip, traffic)) = measured {
            *stats.lock().unwrap_or_else(PoisonError::into_inner) = ConnectionStats {
                round_trip,
                sent_bytes: traffic.sent_bytes,
                received_bytes: traffic.received_bytes,
            };
        }
        endpoint.flush();
        shared.notify();
        if ended {
            let Corrections { count, largest_m } = shared.lock().replica.corrections();
            tracing::debug!("the visit has ended, with {count} corrections, of at most {largest_m:.4} m");
            return;
        }
        endpoint.wait((now.tick() + 1).start().since(clock.now()));
    }
}
