//! The handshake's messages, and its dialling half.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use dee_model::node::{Peer, Role};
use dee_model::time::Time;
use serde::{Deserialize, Serialize};

use super::admission;
use super::blocking::{BlockingLink, DialError, HANDSHAKE_TIMEOUT};
use super::clock::ClusterClock;
use crate::tls::{KeySeed, RoleCredential};

/// Short, so that a lost host does not keep a node from the standby that has taken its place.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(1200);
/// The most that a process can make another hold before it has been let in. A longer handshake closes the
/// connection.
pub(super) const MAX_HANDSHAKE_BYTES: usize = 4 << 10;

#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    /// With an empty name, it asks the manager for one.
    pub(super) peer: Peer,
    pub(super) clock_reached: Time,
    /// From the rules, which keep it with the world.
    pub(super) players_key: Option<KeySeed>,
}

#[derive(Serialize, Deserialize)]
pub struct Welcome {
    /// Who has answered.
    pub peer: Peer,
    pub your_name: String,
    pub(super) now: Time,
    /// For a gateway, once the manager has it.
    pub players_key: Option<KeySeed>,
}

/// The listener's reason, for the dialler to show.
#[derive(Serialize, Deserialize)]
pub(super) struct Refused(pub(super) String);

/// Everything that a process presents in a handshake.
#[derive(Clone)]
pub struct LinkIdentity {
    pub protocol_version: u32,
    pub me: Peer,
    pub credential: Arc<RoleCredential>,
    pub clock: Arc<ClusterClock>,
    /// The key of the players' certificate, which the rules give to the manager and the manager to gateways.
    pub players_key: Arc<OnceLock<KeySeed>>,
}

impl LinkIdentity {
    pub fn new(protocol_version: u32, me: Peer, credential: Arc<RoleCredential>) -> Self {
        Self { protocol_version, me, credential, clock: Arc::default(), players_key: Arc::default() }
    }
}

/// Opens a link to a node that proves that it has this role.
pub fn dial(
    address: SocketAddr,
    role: Role,
    identity: &LinkIdentity,
) -> Result<(BlockingLink, Welcome), DialError> {
    let LinkIdentity { protocol_version, me, credential, clock, players_key } = identity;
    let stream = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT)?;
    let mut link = BlockingLink::new(stream, credential.dial(role)?, *protocol_version)?;
    let players_key = players_key.get().filter(|_| role == Role::Manager).cloned();
    link.queue(&Hello { peer: me.clone(), clock_reached: clock.latest(), players_key });
    let answer: Result<Welcome, Refused> =
        link.receive(MAX_HANDSHAKE_BYTES, Instant::now() + HANDSHAKE_TIMEOUT)?;
    let welcome = answer.map_err(|Refused(reason)| DialError::Refused(reason))?;
    admission::check_peer(&welcome.peer, role)?;
    if role == Role::Manager {
        clock.follow(welcome.now, link.last_sent(), Instant::now());
    }
    Ok((link, welcome))
}

/// Dials every address of every `HOST:PORT` at once, and takes the first manager that answers. If none does, a
/// refusal is reported in preference to a timeout.
pub fn dial_manager(hosts: &[String], identity: &LinkIdentity) -> Result<(BlockingLink, Welcome), DialError> {
    let (sender, outcomes) = mpsc::channel();
    for host in hosts {
        let (host, sender, identity) = (host.clone(), sender.clone(), identity.clone());
        std::thread::spawn(move || match host.to_socket_addrs() {
            Ok(addresses) => addresses.for_each(|address| {
                let (sender, identity) = (sender.clone(), identity.clone());
                std::thread::spawn(move || _ = sender.send(dial(address, Role::Manager, &identity)));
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
