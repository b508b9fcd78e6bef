//! Runs one replica over QUIC on its own thread, so that it keeps time whatever its user is doing.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use dee_client_protocol::CLIENT_PROTOCOL;
use dee_client_protocol::message::{Credential, check_name};
use dee_model::ids::SessionId;
use dee_model::time::Time;
use dee_replica::{ConnectionState, Detail, Replica};
use dee_transport::Endpoint;

use crate::{Assets, Connection, DiskCache, Gateways, JoinError, Stopwatch, temporary_guest};

/// How long a server that has answered may take to let a player in.
const ADMISSION_TIMEOUT: Duration = Duration::from_secs(30);
/// How long to wait for the server to confirm a quit. Without that, the avatar stays for the grace period.
const QUIT_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct Shared {
    connection: Mutex<Connection>,
    /// Signalled after each turn of the thread.
    turned: Condvar,
    clock: Stopwatch,
    link: Mutex<ConnectionStats>,
}

impl Shared {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while(
        &self,
        timeout: Duration,
        waiting: impl Fn(&Connection) -> bool,
    ) -> MutexGuard<'_, Connection> {
        let waited = self.turned.wait_timeout_while(self.lock(), timeout, |connection| waiting(connection));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// How a client's present connection is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConnectionStats {
    /// The time there and back.
    pub round_trip: Duration,
    /// UDP payload sent since it opened.
    pub sent_bytes: u64,
    /// UDP payload received since it opened.
    pub received_bytes: u64,
}

/// A player in a world. It reconnects by itself, and quits when dropped.
pub struct Driver(Arc<Shared>, Option<Assets>);

impl Driver {
    /// Connects to a [`Server`](crate::Server) or one of several, as a [`temporary_guest`], and returns once the
    /// player is in.
    pub fn start(name: &str, gateways: impl Into<Gateways>) -> Result<Self, JoinError> {
        Self::sign_in(name, temporary_guest(), gateways, None)
    }

    /// The same with a credential and, for a client that wants [assets](Self::assets), a cache.
    pub fn sign_in(
        name: &str,
        credential: Credential,
        gateways: impl Into<Gateways>,
        cache: Option<DiskCache>,
    ) -> Result<Self, JoinError> {
        check_name(name).map_err(|reason| JoinError::Name(name.to_owned(), reason))?;
        let gateways = gateways.into();
        let endpoint = Endpoint::client(CLIENT_PROTOCOL, gateways.current().address, None)?;
        let mut replica = Replica::new(name, SessionId(rand::random()), Detail::Full);
        replica.set_credential(credential);
        if cache.is_some() {
            replica.use_cache();
        }
        let shared = Arc::new(Shared {
            connection: Connection::new(replica, gateways).into(),
            turned: Condvar::new(),
            clock: Stopwatch::start(),
            link: Mutex::default(),
        });
        let assets = cache.map(|cache| Assets::start(cache, Arc::downgrade(&shared))).transpose()?;
        let driver = Self(shared, assets);
        let shared = driver.0.clone();
        thread::Builder::new().name("replica".to_owned()).spawn(move || run(&shared, endpoint))?;

        let is_trying = |it: &Connection| it.state() == ConnectionState::Connecting && !it.is_unanswered();
        let connection = driver.0.wait_while(ADMISSION_TIMEOUT, is_trying);
        if let ConnectionState::Connecting | ConnectionState::Ended(_) = connection.state() {
            return Err(connection.failure());
        }
        drop(connection);
        Ok(driver)
    }

    /// Lends the replica, with the time on its clock. Its thread waits meanwhile, so be brief.
    pub fn with<T>(&self, borrow: impl FnOnce(&mut Replica, Time) -> T) -> T {
        let mut connection = self.0.lock();
        let now = self.0.clock.now();
        // What is drawn now must not depend on whether the thread has woken for this tick yet.
        connection.replica.advance(now);
        borrow(&mut connection.replica, now)
    }

    /// Its assets, if it was given a cache.
    pub fn assets(&self) -> Option<&Assets> {
        self.1.as_ref()
    }

    /// How its connection is doing.
    pub fn stats(&self) -> ConnectionStats {
        *self.0.link.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How the client stands with its server.
    pub fn state(&self) -> ConnectionState {
        self.0.lock().state()
    }

    /// Leaves the world, and waits a moment for the server to hear of it.
    pub fn quit(&self) {
        self.with(|replica, _| replica.quit());
        drop(
            self.0.wait_while(QUIT_TIMEOUT, |connection| {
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

fn run(shared: &Shared, mut endpoint: Endpoint) {
    loop {
        endpoint.receive();
        let mut connection = shared.lock();
        let now = shared.clock.now();
        while let Some(event) = endpoint.poll() {
            connection.handle(now, &mut endpoint, event);
        }
        connection.dial_if_due(now, &mut endpoint);
        connection.pump(now, &mut endpoint);
        let ended = matches!(connection.state(), ConnectionState::Ended(_));
        let line = connection.id().and_then(|id| endpoint.rtt(id).zip(endpoint.traffic(id)));
        drop(connection);
        if let Some((round_trip, traffic)) = line {
            *shared.link.lock().unwrap_or_else(PoisonError::into_inner) = ConnectionStats {
                round_trip,
                sent_bytes: traffic.sent_bytes,
                received_bytes: traffic.received_bytes,
            };
        }
        endpoint.flush();
        shared.turned.notify_all();
        if ended {
            return;
        }
        endpoint.wait((now.tick() + 1).start().since(shared.clock.now()));
    }
}
