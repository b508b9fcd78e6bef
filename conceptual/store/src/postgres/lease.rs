//! Which process plays a role. A lease is a session lock in a session that PostgreSQL ends if it falls silent.
//!
//! So it passes on at once when its holder dies, and by the database's own clock when its holder is frozen or
//! cut off. Renewing writes nothing, so a slow or full disk costs nobody a lease.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use crate::database::Result;
use crate::error::StoreError;
use crate::postgres::session::{Lock, Session};
use crate::postgres::url::PostgresUrl;

/// How long a holder may be silent.
const EXPIRY: Duration = Duration::from_secs(2);
const RENEW_EVERY: Duration = Duration::from_millis(200);
/// A standby waits for this long at a time, so that it notices if it is cut off itself.
const STANDBY_WAIT: Duration = Duration::from_secs(10);
const REDIAL_DELAY: Duration = Duration::from_millis(200);
/// Long enough for the leases of a server that has just been lost to expire.
const VACANCY_TIMEOUT: Duration = Duration::from_secs(3);

/// The roles that one process plays at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LeaseRole {
    Manager,
    Conceptual,
}

/// The right to play a role. A thread renews it until this is dropped.
#[derive(Debug)]
#[must_use = "dropping a lease gives it up"]
pub struct Lease {
    _keep: Sender<()>,
}

impl Lease {
    /// Waits for a role's lease, through any time that the database is out of reach.
    ///
    /// Taking the rules' lease ends the predecessor's session with the store. `on_loss` is called, on another
    /// thread, once a standby may have the lease; the process must then stop playing the role.
    pub fn acquire(
        url: &PostgresUrl,
        role: LeaseRole,
        on_loss: impl FnOnce(StoreError) + Send + 'static,
    ) -> Result<Self> {
        let mut warned = false;
        let mut session = loop {
            match stand_by(url, role) {
                Err(error @ StoreError::Unreachable(_)) => {
                    if !std::mem::replace(&mut warned, true) {
                        tracing::warn!("{url}: {error}; waiting for it");
                    }
                    std::thread::sleep(REDIAL_DELAY);
                }
                outcome => break outcome?,
            }
        };
        Self::kept_by(move |dropped| {
            if let Err(error) = renew(&mut session, &dropped) {
                drop(session);
                on_loss(error);
            }
        })
    }

    /// Claims a database for one supervisor, unless another has it or a process holds a lease in it.
    ///
    /// The claim only keeps others out, so when it is lost it is simply taken again.
    pub fn whole_world(url: &PostgresUrl) -> Result<Self> {
        let mut session = claim_world(url)?;
        for lock in [Lock::Manager, Lock::Conceptual] {
            session.lock(lock, VACANCY_TIMEOUT)?;
            session.unlock(lock)?;
        }
        let url = url.clone();
        Self::kept_by(move |dropped| {
            let mut session = Ok(session);
            while session.and_then(|mut session| renew(&mut session, &dropped)).is_err()
                && dropped.recv_timeout(REDIAL_DELAY) == Err(RecvTimeoutError::Timeout)
            {
                session = claim_world(&url);
            }
        })
    }

    fn kept_by(keeper: impl FnOnce(Receiver<()>) + Send + 'static) -> Result<Self> {
        let (_keep, dropped) = mpsc::channel();
        std::thread::Builder::new().name("lease".to_owned()).spawn(move || keeper(dropped))?;
        Ok(Self { _keep })
    }
}

/// A session that expires, and that waits for locks for up to `longest_wait`.
fn open(url: &PostgresUrl, longest_wait: Duration) -> Result<Session> {
    let mut session = Session::open(url)?;
    session.timeout = longest_wait + EXPIRY;
    session.set_timeout("idle_session_timeout", EXPIRY)?;
    Ok(session)
}

fn stand_by(url: &PostgresUrl, role: LeaseRole) -> Result<Session> {
    let mut session = open(url, STANDBY_WAIT)?;
    let lock = if role == LeaseRole::Manager { Lock::Manager } else { Lock::Conceptual };
    let mut outcome = session.lock(lock, RENEW_EVERY);
    if matches!(outcome, Err(StoreError::InUse)) {
        tracing::info!("standing by, since another process has this role's lease in {url}");
    }
    while matches!(outcome, Err(StoreError::InUse)) {
        outcome = session.lock(lock, STANDBY_WAIT);
    }
    outcome?;
    if role == LeaseRole::Conceptual {
        session.evict(Lock::Store)?;
    }
    Ok(session)
}

fn claim_world(url: &PostgresUrl) -> Result<Session> {
    let mut session = open(url, VACANCY_TIMEOUT)?;
    session.lock(Lock::World, VACANCY_TIMEOUT)?;
    Ok(session)
}

/// Keeps the session alive until the lease is dropped or lost.
fn renew(session: &mut Session, dropped: &Receiver<()>) -> Result<()> {
    session.timeout = EXPIRY - RENEW_EVERY;
    while dropped.recv_timeout(RENEW_EVERY) == Err(RecvTimeoutError::Timeout) {
        session.run("")?;
    }
    Ok(())
}
