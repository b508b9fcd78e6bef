//! The listening half of the handshake: who is let in, and what a nameless node is called.

use std::collections::BTreeSet;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use dee_protocol::role::{Peer, Role};
use tokio::sync::Semaphore;

use super::line::{
    Credentials, DialError, HANDSHAKE_TIMEOUT, Hello, Line, MAX_HANDSHAKE_BYTES, WRONG_SECRET, Welcome,
};

/// Handshakes under way at one listener. Past it, a connection is closed unanswered.
const MAX_HANDSHAKES: usize = 256;

pub(crate) struct Door {
    credentials: Credentials,
    /// Names that are not to be given out.
    names: Mutex<BTreeSet<String>>,
}

impl Door {
    pub(crate) fn new(credentials: Credentials, kept_names: impl IntoIterator<Item = String>) -> Self {
        Self { credentials, names: Mutex::new(kept_names.into_iter().collect()) }
    }

    /// Lets processes in for as long as this one lives.
    pub(super) fn open(self, listener: TcpListener, admitted: impl Fn(Peer, Line) + Clone + Send + 'static) {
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
                        Ok((peer, line)) => admitted(peer, line),
                        Err(DialError::Refused(reason)) => tracing::warn!("refused {from}: {reason}"),
                        Err(error) => tracing::debug!("no handshake with {from}: {error}"),
                    }
                    drop(place);
                });
            }
        });
    }

    fn greet(&self, stream: TcpStream) -> Result<(Peer, Line), DialError> {
        let Credentials { me, secret, clock } = &self.credentials;
        let deadline = Instant::now() + HANDSHAKE_TIMEOUT;
        let mut line = Line::new(stream, secret.listener()?)?;
        let Hello { secret: shown, mut peer, clock_reached } = line.receive(MAX_HANDSHAKE_BYTES, deadline)?;
        if !secret.is(&shown) {
            line.queue(&Err::<Welcome, _>(WRONG_SECRET));
            line.flush()?;
            return Err(DialError::Refused(WRONG_SECRET.to_owned()));
        }
        if me.role == Role::Manager && peer.role != Role::Operator {
            clock.catch_up(clock_reached);
            self.name(&mut peer);
        }
        let your_name = peer.name.clone();
        let welcome = Welcome { peer: me.clone(), your_name, now: clock.now() };
        line.queue(&Ok::<_, String>(welcome));
        line.flush()?;
        Ok((peer, line))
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
