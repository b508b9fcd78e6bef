//! One blocking connection to another process, and the dialling half of the handshake.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use dee_cluster_protocol::NODE_PROTOCOL_VERSION;
use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use dee_model::wire::{self, PREAMBLE_BYTES, WireError};
use dee_transport::{KeySeed, RoleCredential};
use rustls::{AlertDescription, CertificateError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::admission::{self, Refusal};
use super::cipher::Cipher;
use crate::clock::Clock;

/// Short, so that a lost host does not keep a node from the standby that has taken its place.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(1200);
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// A node sends heartbeats, so one that has sent nothing for this long is frozen or cut off.
const SILENCE: Duration = Duration::from_secs(5);
/// The most that a process can make another hold before it has been let in.
pub(super) const MAX_HANDSHAKE_BYTES: usize = 4 << 10;
const WRONG_SECRET: &str = "the cluster secret is wrong; the two ends need the same --secret-file, --token or \
    data folder, or a --credential that was made from it";
const OTHER_ROLE: &str = "the address that was dialled belongs to a node of another role";
const READ_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    /// With an empty name, it asks the manager for one.
    pub(super) peer: Peer,
    pub(super) clock_reached: Time,
    /// From the rules, which keep it with the world.
    pub(super) players_key: Option<KeySeed>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Welcome {
    /// Who has answered.
    pub(crate) peer: Peer,
    pub(crate) your_name: String,
    pub(super) now: Time,
    /// For a gateway, once the manager has it.
    pub(crate) players_key: Option<KeySeed>,
}

/// What a process shows to another.
#[derive(Clone)]
pub(crate) struct Credentials {
    pub(crate) me: Peer,
    pub(crate) credential: Arc<RoleCredential>,
    pub(crate) clock: Arc<Clock>,
    /// The key of the players' certificate, which the rules give to the manager and the manager to gateways.
    pub(crate) players_key: Arc<OnceLock<KeySeed>>,
}

impl Credentials {
    pub(crate) fn new(me: Peer, credential: Arc<RoleCredential>) -> Self {
        Self { me, credential, clock: Arc::new(Clock::new()), players_key: Arc::default() }
    }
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

impl From<Refusal> for DialError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.to_string())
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
        wire::check_preamble(preamble, NODE_PROTOCOL_VERSION)?;
        Ok(line)
    }

    /// Opens a line to a node that proves that it has this role.
    pub(crate) fn dial(address: SocketAddr, role: Role, credentials: &Credentials) -> Dialled {
        let Credentials { me, credential, clock, players_key } = credentials;
        let stream = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT)?;
        let mut line = Self::new(stream, Cipher::new(credential.dial(role)?)?)?;
        let players_key = players_key.get().filter(|_| role == Role::Manager).cloned();
        line.queue(&Hello { peer: me.clone(), clock_reached: clock.latest(), players_key });
        let answer: Result<Welcome, String> =
            line.receive(MAX_HANDSHAKE_BYTES, Instant::now() + HANDSHAKE_TIMEOUT)?;
        let welcome = answer.map_err(DialError::Refused)?;
        admission::check_peer(&welcome.peer, role)?;
        if role == Role::Manager {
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
                    std::thread::spawn(move || {
                        _ = sender.send(Self::dial(address, Role::Manager, &credentials))
                    });
                }),
                Err(error) => _ = sender.send(Err(error.into())),
            });
        }
        drop(sender);
        let mut failure = DialError::Unreachable(ErrorKind::NotFound.into());
        for outcome in outcomes {
            match outcome {
                Ok(dialled) => return Ok(dialled),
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
                // In each arm, the first is this end's verdict and the second is the other end's.
                Ok(
                    rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. })
                    | rustls::Error::AlertReceived(AlertDescription::BadCertificate),
                ) => DialError::Refused(OTHER_ROLE.to_owned()),
                Ok(rustls::Error::InvalidCertificate(_) | rustls::Error::AlertReceived(_)) => {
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
