//! One blocking connection to another process, and the dialling half of the handshake.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Buf, BytesMut};
use dee_protocol::role::{Peer, Role};
use dee_protocol::time::Time;
use dee_protocol::transport::Fingerprint;
use dee_protocol::wire::{self, PREAMBLE_BYTES, WireError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::clock::Clock;

pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// The most that a process which has not shown the token can make another hold.
pub(super) const MAX_HANDSHAKE_BYTES: usize = 4 << 10;
const READ_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    pub(super) token: String,
    /// With an empty name, it asks the manager for one.
    pub(super) peer: Peer,
    pub(super) clock_reached: Time,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Welcome {
    /// Who has answered.
    pub(crate) peer: Peer,
    pub(crate) your_name: String,
    pub(super) now: Time,
    /// From the manager: the gateways' certificate.
    pub(crate) fingerprint: Option<Fingerprint>,
}

/// What a process shows to another.
#[derive(Clone)]
pub(crate) struct Credentials {
    pub(crate) me: Peer,
    pub(crate) token: String,
    pub(crate) clock: Arc<Clock>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DialError {
    /// Trying again may work.
    #[error(transparent)]
    Unreachable(#[from] io::Error),
    #[error("{0}")]
    Refused(String),
}

impl From<WireError> for DialError {
    fn from(error: WireError) -> Self {
        Self::Refused(error.to_string())
    }
}

pub(crate) struct Line {
    pub(super) stream: TcpStream,
    pub(super) unread: BytesMut,
    unsent: BytesMut,
}

impl Line {
    /// Starts a handshake on a new connection. The preamble goes with the first thing sent.
    pub(super) fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { stream, unread: BytesMut::new(), unsent: wire::preamble()[..].into() })
    }

    pub(crate) fn dial(address: SocketAddr, credentials: &Credentials) -> Result<(Self, Welcome), DialError> {
        let Credentials { me, token, clock } = credentials;
        let mut line = Self::new(TcpStream::connect_timeout(&address, HANDSHAKE_TIMEOUT)?)?;
        let asked = Instant::now();
        let deadline = asked + HANDSHAKE_TIMEOUT;
        line.queue(&Hello { token: token.clone(), peer: me.clone(), clock_reached: clock.latest() });
        line.expect_preamble(deadline)?;
        let answer: Result<Welcome, String> = line.receive(MAX_HANDSHAKE_BYTES, deadline)?;
        let welcome = answer.map_err(DialError::Refused)?;
        if welcome.peer.role == Role::Manager {
            clock.follow(welcome.now, asked, Instant::now());
        }
        Ok((line, welcome))
    }

    pub(super) fn expect_preamble(&mut self, deadline: Instant) -> Result<(), DialError> {
        loop {
            if let Some(preamble) = self.unread.first_chunk() {
                wire::check_preamble(*preamble)?;
                self.unread.advance(PREAMBLE_BYTES);
                return Ok(());
            }
            self.read_more(deadline)?;
        }
    }

    /// Queues a message. It is sent by `flush`, or before the next wait for input.
    pub(crate) fn queue(&mut self, message: &impl Serialize) {
        wire::put_frame(&mut self.unsent, &wire::encode(message));
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.stream.write_all(&self.unsent.split())
    }

    pub(crate) fn receive<T: DeserializeOwned>(
        &mut self,
        limit: usize,
        deadline: Instant,
    ) -> Result<T, DialError> {
        loop {
            if let Some(frame) = wire::take_frame(&mut self.unread, limit)? {
                return Ok(wire::decode(&frame)?);
            }
            self.read_more(deadline)?;
        }
    }

    fn read_more(&mut self, deadline: Instant) -> io::Result<()> {
        let timed_out = || io::Error::new(ErrorKind::TimedOut, "no answer in time");
        let left = deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
        self.stream.set_read_timeout(Some(left.ok_or_else(timed_out)?))?;
        if !self.unsent.is_empty() {
            self.stream.set_write_timeout(left)?;
            self.flush()?;
        }
        let mut buffer = [0; READ_BYTES];
        match self.stream.read(&mut buffer) {
            Ok(0) => return Err(io::Error::new(ErrorKind::UnexpectedEof, "the connection closed")),
            Ok(count) => self.unread.extend_from_slice(&buffer[..count]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(timed_out()),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
