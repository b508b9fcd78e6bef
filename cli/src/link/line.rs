//! One blocking connection to another process, and the dialling half of the handshake.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use dee_protocol::role::{Peer, Role};
use dee_protocol::time::Time;
use dee_protocol::wire::{self, PREAMBLE_BYTES, WireError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::secret::{Cipher, Secret};
use crate::clock::Clock;

/// Short, so that a lost host does not keep a node from the standby that has taken its place.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(1200);
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// A node sends heartbeats, so one that has sent nothing for this long is frozen or cut off.
const SILENCE: Duration = Duration::from_secs(5);
/// The most that a process which has not shown the secret can make another hold.
pub(super) const MAX_HANDSHAKE_BYTES: usize = 4 << 10;
pub(super) const WRONG_SECRET: &str =
    "the cluster secret is wrong; the two ends need the same --secret-file, --token or data folder";
const READ_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    pub(super) secret: String,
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
}

/// What a process shows to another.
#[derive(Clone)]
pub(crate) struct Credentials {
    pub(crate) me: Peer,
    pub(crate) secret: Arc<Secret>,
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

type Dialled = Result<(Line, Welcome), DialError>;

pub(crate) struct Line {
    pub(super) stream: TcpStream,
    pub(super) cipher: Cipher,
    pub(super) unread: BytesMut,
    unsent: BytesMut,
    last_sent: Instant,
}

impl Line {
    /// Exchanges preambles on a new connection.
    pub(super) fn new(stream: TcpStream, cipher: Cipher) -> Result<Self, DialError> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(HANDSHAKE_TIMEOUT))?;
        stream.set_write_timeout(Some(SILENCE))?;
        let mut line = Self {
            stream,
            cipher,
            unread: BytesMut::new(),
            unsent: BytesMut::new(),
            last_sent: Instant::now(),
        };
        line.flush()?;
        let mut preamble = [0; PREAMBLE_BYTES];
        line.stream.read_exact(&mut preamble).map_err(reword)?;
        wire::check_preamble(preamble)?;
        Ok(line)
    }

    pub(crate) fn dial(address: SocketAddr, Credentials { me, secret, clock }: &Credentials) -> Dialled {
        let stream = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT)?;
        let mut line = Self::new(stream, secret.dialler()?)?;
        line.queue(&Hello { secret: secret.text.clone(), peer: me.clone(), clock_reached: clock.latest() });
        let answer: Result<Welcome, String> =
            line.receive(MAX_HANDSHAKE_BYTES, Instant::now() + HANDSHAKE_TIMEOUT)?;
        let welcome = answer.map_err(DialError::Refused)?;
        if welcome.peer.role == Role::Manager {
            clock.follow(welcome.now, line.last_sent, Instant::now());
        }
        Ok((line, welcome))
    }

    /// Dials every address of every `HOST:PORT` at once, and takes the first manager that answers. Failing
    /// that, a refusal says more than silence does.
    pub(crate) fn dial_manager(hosts: &[String], credentials: &Credentials) -> Dialled {
        let (sender, outcomes) = mpsc::channel();
        for host in hosts {
            let (host, sender, credentials) = (host.clone(), sender.clone(), credentials.clone());
            std::thread::spawn(move || match host.to_socket_addrs() {
                Ok(addresses) => addresses.for_each(|address| {
                    let (sender, credentials) = (sender.clone(), credentials.clone());
                    std::thread::spawn(move || _ = sender.send(Self::dial(address, &credentials)));
                }),
                Err(error) => _ = sender.send(Err(error.into())),
            });
        }
        drop(sender);
        let mut failure = DialError::Unreachable(ErrorKind::NotFound.into());
        for outcome in outcomes {
            match outcome {
                Ok((line, welcome)) if welcome.peer.role == Role::Manager => return Ok((line, welcome)),
                Ok((_, Welcome { peer, .. })) => {
                    failure = DialError::Refused(format!("{} is no manager", peer.name))
                }
                Err(_) if matches!(failure, DialError::Refused(_)) => {}
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    pub(crate) fn address(&self) -> io::Result<SocketAddr> {
        self.stream.peer_addr()
    }

    /// Queues a message. It is sent by `flush`, or before the next wait for input.
    pub(crate) fn queue(&mut self, message: &impl Serialize) {
        wire::put_frame(&mut self.unsent, &wire::encode(message));
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.cipher.seal(&self.unsent.split())?;
        if !self.cipher.sealed.is_empty() {
            self.last_sent = Instant::now();
        }
        self.stream.write_all(&self.cipher.sealed.split()).map_err(reword)
    }

    pub(crate) fn receive<T: DeserializeOwned>(
        &mut self,
        limit: usize,
        deadline: Instant,
    ) -> Result<T, DialError> {
        loop {
            match wire::take_frame(&mut self.unread, limit)? {
                Some(heartbeat) if heartbeat.is_empty() => {}
                Some(frame) => return Ok(wire::decode(&frame)?),
                None => self.read_more(deadline)?,
            }
        }
    }

    fn read_more(&mut self, deadline: Instant) -> Result<(), DialError> {
        let left = deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
        self.stream.set_read_timeout(Some(left.ok_or(reword(ErrorKind::WouldBlock.into()))?.min(SILENCE)))?;
        self.flush()?;
        let mut buffer = [0; READ_BYTES];
        let count = match self.stream.read(&mut buffer) {
            Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            outcome => outcome,
        };
        self.cipher.open(&buffer[..count.map_err(reword)?], &mut self.unread).map_err(|error| {
            // The alert tells the other end why.
            _ = self.flush();
            match error.downcast::<rustls::Error>() {
                // The first is the pin's verdict, and the second is the other end's.
                Ok(rustls::Error::General(_) | rustls::Error::AlertReceived(_)) => {
                    DialError::Refused(WRONG_SECRET.to_owned())
                }
                Ok(error) => DialError::Refused(error.to_string()),
                Err(error) => error.into(),
            }
        })
    }
}

fn reword(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::WouldBlock => io::Error::new(ErrorKind::TimedOut, "no answer in time"),
        ErrorKind::UnexpectedEof => io::Error::new(ErrorKind::UnexpectedEof, "the connection closed"),
        _ => error,
    }
}
