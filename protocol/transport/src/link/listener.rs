//! The listening half of the handshake: who is let in, and what a nameless node is called.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use tokio::sync::Semaphore;

use super::admission;
use super::cipher::Cipher;
use super::line::{Credentials, DialError, HANDSHAKE_TIMEOUT, Hello, Line, MAX_HANDSHAKE_BYTES, Welcome};

/// Handshakes under way at one listener. Past it, a connection is closed unanswered.
const MAX_HANDSHAKES: usize = 256;

pub(crate) struct Door {
    credentials: Credentials,
    /// Names that are not to be given out.
    names: Mutex<BTreeSet<String>>,
    /// Whether a node that the clock is set by has joined.
    clock_is_set: AtomicBool,
}

impl Door {
    pub(crate) fn new(credentials: Credentials, kept_names: impl IntoIterator<Item = String>) -> Self {
        Self { credentials, names: Mutex::new(kept_names.into_iter().collect()), clock_is_set: false.into() }
    }

    /// Lets processes in for as long as this one lives. `admitted` is given the role that each has proved.
    pub(super) fn open(
        self,
        listener: TcpListener,
        admitted: impl Fn(Peer, Role, Line) + Clone + Send + 'static,
    ) {
        let (door, places) = (Arc::new(self), Arc::new(Semaphore::new(MAX_HANDSHAKES)));
        std::thread::spawn(move || {
            loop {
                let Ok((stream, from)) = listener.accept() else {
                    // Most likely there are no file descriptors left for now.
                    std::thread::sleep(Duration::from_millis(50));
                    continue;
                };
                let Ok(place) = places.clone().try_acquire_owned() else { continue };
                let (door, admitted) = (door.clone(), admitted.clone());
                std::thread::spawn(move || {
                    match door.greet(stream) {
                        Ok((peer, proved, line)) => admitted(peer, proved, line),
                        Err(DialError::Refused(reason)) => tracing::warn!("refused {from}: {reason}"),
                        Err(error) => tracing::debug!("no handshake with {from}: {error}"),
                    }
                    drop(place);
                });
            }
        });
    }

    fn greet(&self, stream: TcpStream) -> Result<(Peer, Role, Line), DialError> {
        let Credentials { me, credential, clock, players_key } = &self.credentials;
        let deadline = Instant::now() + HANDSHAKE_TIMEOUT;
        let mut line = Line::new(stream, Cipher::new(credential.accept()?)?)?;
        let Hello { mut peer, clock_reached, players_key: offered } =
            line.receive(MAX_HANDSHAKE_BYTES, deadline)?;
        let proved = line
            .cipher
            .peer_role()
            .ok_or_else(|| DialError::Refused("its credential names no role".to_owned()))?;
        if let Err(refusal) = admission::check_dialler(&peer, proved, me.role) {
            line.queue(&Err::<Welcome, _>(refusal.to_string()));
            line.flush()?;
            return Err(refusal.into());
        }
        if me.role == Role::Manager && peer.role != Role::Operator {
            self.catch_up(peer.role, clock_reached)?;
            self.name(&mut peer);
        }
        if let Some(key) = offered.filter(|_| peer.role == Role::Conceptual) {
            players_key.get_or_init(|| key);
        }
        let players_key =
            players_key.get().filter(|_| (me.role, proved) == (Role::Manager, Role::Gateway)).cloned();
        let welcome =
            Welcome { peer: me.clone(), your_name: peer.name.clone(), now: clock.now(), players_key };
        line.queue(&Ok::<_, String>(welcome));
        line.flush()?;
        Ok((peer, proved, line))
    }

    /// A manager that has restarted behind its cluster moves its clock on. That fires timers, so it does not take a
    /// gateway's or a brain's word for the time. One that is ahead dials again, until a better witness has joined.
    fn catch_up(&self, role: Role, reached: Time) -> io::Result<()> {
        let clock = &self.credentials.clock;
        if !role.has_clients() {
            clock.catch_up(reached);
            self.clock_is_set.store(true, Ordering::Release);
        } else if !self.clock_is_set.load(Ordering::Acquire) && reached > clock.now() {
            return Err(io::Error::new(ErrorKind::WouldBlock, "its clock is ahead of the manager's"));
        }
        Ok(())
    }

    fn name(&self, peer: &mut Peer) {
        let mut names = self.names.lock().expect("nothing panics while it holds the names");
        if peer.name.is_empty() {
            let mut candidates = (1..).map(|number| format!("{}-{number}", peer.role));
            peer.name = candidates.find(|name| !names.contains(name)).expect("numbers do not run out");
        }
        names.insert(peer.name.clone());
    }
}
