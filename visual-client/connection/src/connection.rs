//! Joins one replica to a QUIC endpoint, which others may share, and dials again when the line drops.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use dee_model::fingerprint::Fingerprint;
use dee_model::ids::ConnectionId;
use dee_model::time::Time;
use dee_model::wire;
use dee_replica::{ConnectionState, Replica};
use dee_transport::{CloseReason, Endpoint, Event, Trust};

use crate::{Gateways, Server};

/// How long to wait before dialling again, once every gateway has been tried.
const REDIAL_PAUSE: Duration = Duration::from_millis(500);
/// How long a server has to answer before it is dialled afresh. QUIC's own retries grow ever further apart.
const DIAL_TIMEOUT: Duration = Duration::from_secs(4);
/// The same while there is another gateway that has not been tried.
const HASTY_DIAL_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a gateway that has answered may take to let a client in before another is tried, if there is one.
const WELCOME_TIMEOUT: Duration = Duration::from_secs(10);

/// Why a client could not get in.
#[derive(Debug, thiserror::Error)]
pub enum JoinError {
    /// The name is not one that an account may have.
    #[error("cannot play as {0:?}: {1}")]
    Name(String, String),
    /// This machine would not make a socket or a thread.
    #[error("cannot reach the network: {0}")]
    Io(#[from] io::Error),
    /// Nothing is listening at any of these addresses.
    #[error("no server answers at {0}; start one with `dee run`, or check the address")]
    NoServer(String),
    /// The gateway is there, but not the rules behind it.
    #[error("the server at {0} answers but is letting nobody in; see `dee status`")]
    NotAdmitted(SocketAddr),
    /// No authority that this system trusts vouches for the server.
    #[error(
        "cannot join {0}: {1}; for a server with no certificate from an authority, pass --fingerprint or --data"
    )]
    Uncertified(SocketAddr, String),
    /// The address leads nowhere.
    #[error("cannot find {0:?}; write a host's name or address, and `:PORT` if that is not 7777")]
    NoHost(String),
    /// The server is not the one that was at this address before.
    #[error(
        "the server at {address} has changed its certificate, from {before} to {now}. Its owner may have made a \
         new world, or someone may be posing as it to get your password"
    )]
    Changed {
        /// Where it is.
        address: String,
        /// What was remembered of it.
        before: String,
        /// What it shows now.
        now: Fingerprint,
    },
    /// The list of known servers cannot be read or written.
    #[error("cannot use {}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    /// The server said no, or is not the one that was pinned.
    #[error("cannot join {0}: {1}")]
    Refused(SocketAddr, String),
}

/// A clock for replicas, which never jumps as the time of day can.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch(Instant);

impl Stopwatch {
    /// One that reads zero now.
    pub fn start() -> Self {
        Self(Instant::now())
    }

    /// The time on it.
    pub fn now(self) -> Time {
        Time::default() + self.0.elapsed()
    }
}

#[derive(Debug)]
enum Line {
    Down { redial_at: Time },
    Dialling { id: ConnectionId, give_up_at: Time },
    Up { id: ConnectionId, since: Time },
    Ended(String),
}

/// A replica and its connection, if it has one.
#[derive(Debug)]
pub struct Connection {
    /// The client.
    pub replica: Replica,
    line: Line,
    gateways: Gateways,
    failed_dials: usize,
    /// Why this machine would not even start the last connection.
    cannot_dial: Option<String>,
}

impl Connection {
    /// A connection that is ready to be dialled.
    pub fn new(replica: Replica, gateways: Gateways) -> Self {
        Self {
            replica,
            line: Line::Down { redial_at: Time::default() },
            gateways,
            failed_dials: 0,
            cannot_dial: None,
        }
    }

    /// How it stands.
    pub fn state(&self) -> ConnectionState {
        match &self.line {
            Line::Ended(reason) => ConnectionState::Ended(reason.clone()),
            _ if self.replica.is_admitted() => ConnectionState::Connected,
            _ if self.replica.avatar().is_some() => ConnectionState::Reconnecting,
            _ => ConnectionState::Connecting,
        }
    }

    /// The endpoint's name for it, while it has one.
    pub fn id(&self) -> Option<ConnectionId> {
        match self.line {
            Line::Dialling { id, .. } | Line::Up { id, .. } => Some(id),
            Line::Down { .. } | Line::Ended(_) => None,
        }
    }

    /// Whether every gateway has failed to answer since one last did.
    pub fn is_unanswered(&self) -> bool {
        self.failed_dials >= self.gateways.count()
    }

    /// Why it is not in, for a caller that has given up waiting.
    pub fn failure(&self) -> JoinError {
        let Server { address, ref trust } = *self.gateways.current();
        match (&self.line, &self.cannot_dial) {
            (Line::Ended(reason), _)
                if matches!(trust, Trust::Named(_)) && reason.contains("certificate") =>
            {
                JoinError::Uncertified(address, reason.clone())
            }
            (Line::Ended(reason), _) | (_, Some(reason)) => JoinError::Refused(address, reason.clone()),
            _ if self.is_unanswered() => JoinError::NoServer(self.gateways.addresses()),
            _ => JoinError::NotAdmitted(address),
        }
    }

    /// Starts to connect, if it has no connection and it is time to try.
    pub fn dial_if_due(&mut self, now: Time, endpoint: &mut Endpoint) -> Option<ConnectionId> {
        if !matches!(self.line, Line::Down { redial_at } if redial_at <= now) || self.replica.is_quitting() {
            return None;
        }
        let server = self.gateways.current();
        let dialled = endpoint.connect(server.address, server.trust.clone());
        self.cannot_dial = dialled.as_ref().err().map(ToString::to_string);
        match dialled {
            Ok(id) => {
                let hasty = self.failed_dials + 1 < self.gateways.count();
                let give_up_at = now + if hasty { HASTY_DIAL_TIMEOUT } else { DIAL_TIMEOUT };
                self.line = Line::Dialling { id, give_up_at };
            }
            Err(error) => self.end(now, CloseReason::Lost(error.to_string())),
        }
        self.id()
    }

    /// Takes in an event of the endpoint's. One for another connection is ignored.
    pub fn handle(&mut self, now: Time, endpoint: &mut Endpoint, event: Event) {
        if self.id() != Some(Self::subject(&event)) {
            return;
        }
        let fault = match event {
            Event::Connected(id) => {
                (self.line, self.failed_dials) = (Line::Up { id, since: now }, 0);
                return self.replica.connected(now);
            }
            Event::Message(_, bytes) => match wire::decode(&bytes) {
                Ok(message) => return self.replica.receive(now, message),
                Err(error) => error.to_string(),
            },
            Event::Datagram(_, bytes) => match self.replica.receive_datagram(now, &bytes) {
                Ok(()) => return,
                Err(error) => error.to_string(),
            },
            Event::Backlog(..) => return,
            Event::Closed(_, ending) => return self.end(now, ending),
        };
        self.hang_up(
            now,
            endpoint,
            CloseReason::Refused(format!("the server cannot be understood: {fault}")),
        );
    }

    /// The connection that an event is about.
    pub fn subject(event: &Event) -> ConnectionId {
        let (Event::Connected(id)
        | Event::Message(id, _)
        | Event::Datagram(id, _)
        | Event::Backlog(id, _)
        | Event::Closed(id, _)) = event;
        *id
    }

    /// Advances the replica, and queues what it has to say for the endpoint's next flush.
    pub fn pump(&mut self, now: Time, endpoint: &mut Endpoint) {
        match self.line {
            Line::Up { since, .. }
                if !self.replica.is_admitted()
                    && self.gateways.count() > 1
                    && now.since(since) > WELCOME_TIMEOUT =>
            {
                self.hang_up(now, endpoint, CloseReason::Lost("no welcome".to_owned()));
            }
            Line::Up { id, .. } => {
                self.replica.advance(now);
                while let Some(message) = self.replica.poll_message() {
                    endpoint.send_message(id, &wire::encode(&message));
                }
                if let Some(datagram) = self.replica.poll_datagram() {
                    endpoint.send_datagram(id, datagram);
                }
            }
            Line::Ended(_) => {}
            _ if self.replica.is_quitting() => {
                self.hang_up(now, endpoint, CloseReason::Refused(String::new()))
            }
            Line::Dialling { give_up_at, .. } if give_up_at <= now => {
                self.hang_up(now, endpoint, CloseReason::Lost("no answer".to_owned()));
            }
            Line::Dialling { .. } | Line::Down { .. } => {}
        }
    }

    fn hang_up(&mut self, now: Time, endpoint: &mut Endpoint, ending: CloseReason) {
        if let Some(id) = self.id() {
            endpoint.close(id, ending.clone());
        }
        self.end(now, ending);
    }

    fn end(&mut self, now: Time, ending: CloseReason) {
        let was_playing = self.replica.is_admitted();
        self.replica.disconnected(now);
        self.failed_dials += usize::from(!matches!(self.line, Line::Up { .. }));
        self.line = match ending {
            CloseReason::Refused(reason) => Line::Ended(reason),
            CloseReason::Lost(_) => {
                self.gateways = self.gateways.skipping(1);
                let untried = self.gateways.count() > 1
                    && (was_playing || (1..self.gateways.count()).contains(&self.failed_dials));
                Line::Down { redial_at: if untried { now } else { now + REDIAL_PAUSE } }
            }
        };
    }
}
