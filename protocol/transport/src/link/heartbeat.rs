//! An open link's socket, and the thread that keeps its pulse.
//!
//! Heartbeats come from that thread and not from the core's loop, so a node that is only busy is not taken for
//! dead. Silence is counted in pulses and not by the clock, so neither is a peer of one that was suspended.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use bytes::{Buf, BytesMut};
use dee_model::node::{Peer, Role};

use super::cipher::Cipher;

pub(crate) const PULSE: Duration = Duration::from_millis(300);
/// A peer that is silent for this many is taken for dead.
pub(crate) const SILENT_PULSES: u32 = 5;

pub(super) struct Wire {
    pub(super) socket: TcpStream,
    pub(super) cipher: Cipher,
    /// Whether anything has been sent, or received, since the last pulse.
    pub(super) sent: bool,
    pub(super) heard: bool,
    silent_pulses: u32,
    /// The name of a peer that sends heartbeats. A command does not.
    watched: Option<String>,
}

pub(super) struct SharedWire(Arc<Mutex<Wire>>);

impl SharedWire {
    pub(super) fn lock(&self) -> MutexGuard<'_, Wire> {
        lock(&self.0)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it holds a wire")
}

impl Wire {
    fn pulse(&mut self) -> io::Result<()> {
        // What the core's loop has yet to read counts as heard.
        let heard = std::mem::take(&mut self.heard) || self.socket.peek(&mut [0]).is_ok();
        self.silent_pulses = if heard { 0 } else { self.silent_pulses.saturating_add(1) };
        if let Some(name) = self.watched.as_ref().filter(|_| self.silent_pulses == SILENT_PULSES) {
            tracing::warn!("{name} has been silent for {} s", (PULSE * SILENT_PULSES).as_secs_f64());
            return self.socket.shutdown(Shutdown::Both);
        }
        if !std::mem::take(&mut self.sent) && self.cipher.sealed.is_empty() {
            let mut heartbeat = BytesMut::new();
            dee_model::wire::put_frame(&mut heartbeat, &[]);
            self.cipher.seal(&heartbeat)?;
        }
        while !self.cipher.sealed.is_empty() {
            let written = self.socket.write(&self.cipher.sealed)?;
            self.cipher.sealed.advance(written);
        }
        Ok(())
    }
}

/// The wires of one node.
#[derive(Clone)]
pub(super) struct Pulse(Arc<Mutex<Vec<Weak<Mutex<Wire>>>>>);

impl Pulse {
    pub(super) fn start() -> Self {
        let pulse = Self(Arc::default());
        let wires = pulse.0.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(PULSE);
                // A broken socket is for the core's loop to find and report.
                lock(&wires).retain(|wire| wire.upgrade().inspect(|wire| _ = lock(wire).pulse()).is_some());
            }
        });
        pulse
    }

    pub(super) fn add(&self, peer: &Peer, socket: TcpStream, cipher: Cipher) -> io::Result<SharedWire> {
        socket.set_nonblocking(true)?;
        let watched = (peer.role != Role::Operator).then(|| peer.name.clone());
        let wire = Arc::new(Mutex::new(Wire {
            socket,
            cipher,
            sent: false,
            heard: true,
            silent_pulses: 0,
            watched,
        }));
        lock(&self.0).push(Arc::downgrade(&wire));
        Ok(SharedWire(wire))
    }
}
