//! The listening half of the handshake: who is let in, and what a nameless node is called.

use std::collections::BTreeSet;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use dee_protocol::role::{Peer, Role};
use dee_protocol::transport::Fingerprint;
use tokio::sync::Semaphore;

use super::line::{Credentials, DialError, HANDSHAKE_TIMEOUT, Hello, Line, MAX_HANDSHAKE_BYTES, Welcome};

/// Handshakes under way at one listener. Past it, a connection is closed unanswered.
const MAX_HANDSHAKES: usize = 256;

pub(crate) struct Door {
    pub(crate) credentials: Credentials,
    pub(crate) fingerprint: Option<Fingerprint>,
    /// Names that are taken, or are kept for the supervisor's nodes.
    pub(crate) names: Mutex<BTreeSet<String>>,
}

impl Door {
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
        let Credentials { me, token, clock } = &self.credentials;
        let deadline = Instant::now() + HANDSHAKE_TIMEOUT;
        let mut line = Line::new(stream)?;
        line.expect_preamble(deadline)?;
        let Hello { token: shown, mut peer, clock_reached } = line.receive(MAX_HANDSHAKE_BYTES, deadline)?;
        if !same_secret(&shown, token) {
            let reason = "the token is wrong; it is in the file `token` in the world's data folder";
            line.queue(&Err::<Welcome, _>(reason));
            line.flush()?;
            return Err(DialError::Refused("a wrong token".to_owned()));
        }
        if me.role == Role::Manager && peer.role != Role::Operator {
            clock.catch_up(clock_reached);
            self.name(&mut peer);
        }
        let your_name = peer.name.clone();
        let welcome =
            Welcome { peer: me.clone(), your_name, now: clock.now(), fingerprint: self.fingerprint };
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

/// Takes as long wherever the two differ.
fn same_secret(a: &str, b: &str) -> bool {
    let difference = a.bytes().zip(b.bytes()).fold(0, |sum, (a, b)| std::hint::black_box(sum | (a ^ b)));
    a.len() == b.len() && difference == 0
}
