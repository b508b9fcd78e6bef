//! The listening half of the handshake, which admits peers and names those that have no name.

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
use super::blocking::{BlockingLink, DialError, HANDSHAKE_TIMEOUT};
use super::handshake::{Hello, LinkIdentity, MAX_HANDSHAKE_BYTES, Refused, Welcome};

/// Handshakes under way at one listener. Past it, a connection is closed unanswered.
const MAX_HANDSHAKES: usize = 256;

pub(super) struct Listener {
    identity: LinkIdentity,
    /// Names that are not to be given out.
    names: Mutex<BTreeSet<String>>,
    /// Whether a node that the clock is set by has joined.
    clock_is_set: AtomicBool,
}

impl Listener {
    pub(super) fn new(identity: LinkIdentity, reserved_names: impl IntoIterator<Item = String>) -> Self {
        Self { identity, names: Mutex::new(reserved_names.into_iter().collect()), clock_is_set: false.into() }
    }

    /// Accepts links for as long as this process lives. `admitted` is given the role that each peer has proved.
    pub(super) fn spawn(
        self,
        socket: TcpListener,
        admitted: impl Fn(Peer, Role, BlockingLink) + Clone + Send + 'static,
    ) {
        let (listener, permits) = (Arc::new(self), Arc::new(Semaphore::new(MAX_HANDSHAKES)));
        std::thread::spawn(move || {
            loop {
                let Ok((stream, from)) = socket.accept() else {
                    // Most likely there are no file descriptors left for now.
                    std::thread::sleep(Duration::from_millis(50));
                    continue;
                };
                let Ok(permit) = permits.clone().try_acquire_owned() else { continue };
                let (listener, admitted) = (listener.clone(), admitted.clone());
                std::thread::spawn(move || {
                    match listener.handshake(stream) {
                        Ok((peer, proved, link)) => admitted(peer, proved, link),
                        Err(DialError::Refused(reason)) => tracing::warn!("refused {from}: {reason}"),
                        Err(error) => tracing::debug!("no handshake with {from}: {error}"),
                    }
                    drop(permit);
                });
            }
        });
    }

    fn handshake(&self, stream: TcpStream) -> Result<(Peer, Role, BlockingLink), DialError> {
        let LinkIdentity { protocol_version, me, credential, clock, players_key } = &self.identity;
        let deadline = Instant::now() + HANDSHAKE_TIMEOUT;
        let mut link = BlockingLink::new(stream, credential.accept()?, *protocol_version)?;
        let Hello { mut peer, clock_reached, players_key: offered } =
            link.receive(MAX_HANDSHAKE_BYTES, deadline)?;
        let proved =
            link.peer_role().ok_or_else(|| DialError::Refused("its credential names no role".to_owned()))?;
        if let Err(refusal) = admission::check_dialler(&peer, proved, me.role) {
            link.queue(&Err::<Welcome, _>(Refused(refusal.to_string())));
            link.flush()?;
            return Err(refusal.into());
        }
        if me.role == Role::Manager && peer.role != Role::Operator {
            self.catch_up(peer.role, clock_reached)?;
            self.assign_name(&mut peer);
        }
        if let Some(key) = offered.filter(|_| peer.role == Role::Conceptual) {
            players_key.get_or_init(|| key);
        }
        let players_key =
            players_key.get().filter(|_| (me.role, proved) == (Role::Manager, Role::Gateway)).cloned();
        let welcome =
            Welcome { peer: me.clone(), your_name: peer.name.clone(), now: clock.now(), players_key };
        link.queue(&Ok::<_, Refused>(welcome));
        link.flush()?;
        Ok((peer, proved, link))
    }

    /// A manager that has restarted behind its cluster moves its clock forward. That fires timers, so it does not trust
    /// the time of a gateway or a brain. One of those that is ahead must dial again until another role has joined.
    fn catch_up(&self, role: Role, reached: Time) -> io::Result<()> {
        let clock = &self.identity.clock;
        if !role.has_clients() {
            clock.catch_up(reached);
            self.clock_is_set.store(true, Ordering::Release);
        } else if !self.clock_is_set.load(Ordering::Acquire) && reached > clock.now() {
            return Err(io::Error::new(ErrorKind::WouldBlock, "its clock is ahead of the manager's"));
        }
        Ok(())
    }

    fn assign_name(&self, peer: &mut Peer) {
        let mut names = self.names.lock().expect("nothing panics while it holds the names");
        if peer.name.is_empty() {
            let mut candidates = (1..).map(|number| format!("{}-{number}", peer.role));
            peer.name = candidates.find(|name| !names.contains(name)).expect("numbers do not run out");
        }
        names.insert(peer.name.clone());
    }
}
