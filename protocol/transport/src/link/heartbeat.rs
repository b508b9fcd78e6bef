//! A link's socket and its heartbeat thread.
//!
//! Heartbeats come from that thread and not from the core's loop, so a busy node is not taken for dead. Silence is
//! counted in heartbeats and not by the clock, so a node that was suspended does not take its peers for dead.

use std::io::{self, ErrorKind, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use bytes::BytesMut;
use dee_model::node::{Peer, Role};

use super::tls_session::TlsSession;

pub const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(300);
/// A peer that is silent for this many intervals is taken for dead.
pub const MAX_MISSED_HEARTBEATS: u32 = 5;

struct SocketState {
    socket: TcpStream,
    tls: TlsSession,
    /// Whether anything has been sent, or received, since the last heartbeat.
    sent: bool,
    received: bool,
    missed_heartbeats: u32,
    /// The peer's name, if it is expected to send heartbeats. A command sends none.
    monitored_peer: Option<String>,
}

impl SocketState {
    fn heartbeat(&mut self) -> io::Result<()> {
        // Bytes that the core's loop has yet to read count too.
        let received = std::mem::take(&mut self.received) || self.socket.peek(&mut [0]).is_ok();
        self.missed_heartbeats = if received { 0 } else { self.missed_heartbeats.saturating_add(1) };
        if let Some(name) =
            self.monitored_peer.as_ref().filter(|_| self.missed_heartbeats == MAX_MISSED_HEARTBEATS)
        {
            let silence = HEARTBEAT_INTERVAL * MAX_MISSED_HEARTBEATS;
            tracing::warn!("{name} has been silent for {} s", silence.as_secs_f64());
            return self.socket.shutdown(Shutdown::Both);
        }
        if !std::mem::take(&mut self.sent) && self.tls.output_bytes() == 0 {
            let mut heartbeat = BytesMut::new();
            dee_model::wire::put_frame(&mut heartbeat, &[]);
            self.tls.encrypt(&heartbeat)?;
        }
        self.tls.write_output(|bytes| self.socket.write(bytes))
    }
}

/// What the core's loop shares with the heartbeat thread. Heartbeats stop when it is dropped.
pub(super) struct SharedSocket(Arc<Mutex<SocketState>>);

impl SharedSocket {
    pub(super) fn try_clone_socket(&self) -> io::Result<TcpStream> {
        lock(&self.0).socket.try_clone()
    }

    /// Encrypts `plain`, gives the output to `write` until that would block, and returns how many bytes are left.
    pub(super) fn send(
        &self,
        plain: &[u8],
        write: impl FnMut(&[u8]) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let mut state = lock(&self.0);
        state.tls.encrypt(plain)?;
        state.sent = true;
        match state.tls.write_output(write) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
            _ => Ok(state.tls.output_bytes()),
        }
    }

    /// Frees the buffer of output, if it is empty.
    pub(super) fn free_output(&self) {
        let mut state = lock(&self.0);
        if state.tls.output_bytes() == 0 {
            state.tls.free_output();
        }
    }

    /// Decrypts bytes from the socket onto the end of `plain`.
    pub(super) fn receive(&self, input: &[u8], plain: &mut BytesMut) -> io::Result<()> {
        let mut state = lock(&self.0);
        state.received = true;
        state.tls.decrypt(input, plain)
    }
}

/// The thread that sends and checks heartbeats on all of one node's links.
#[derive(Clone)]
pub(super) struct Heartbeats(Arc<Mutex<Vec<Weak<Mutex<SocketState>>>>>);

impl Heartbeats {
    pub(super) fn start() -> Self {
        let heartbeats = Self(Arc::default());
        let sockets = heartbeats.0.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(HEARTBEAT_INTERVAL);
                // A broken socket is for the core's loop to find and report.
                lock(&sockets)
                    .retain(|it| it.upgrade().inspect(|state| _ = lock(state).heartbeat()).is_some());
            }
        });
        heartbeats
    }

    pub(super) fn add(&self, peer: &Peer, socket: TcpStream, tls: TlsSession) -> io::Result<SharedSocket> {
        socket.set_nonblocking(true)?;
        let monitored_peer = (peer.role != Role::Operator).then(|| peer.name.clone());
        let state =
            SocketState { socket, tls, sent: false, received: true, missed_heartbeats: 0, monitored_peer };
        let state = Arc::new(Mutex::new(state));
        lock(&self.0).push(Arc::downgrade(&state));
        Ok(SharedSocket(state))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it holds a link's socket")
}
