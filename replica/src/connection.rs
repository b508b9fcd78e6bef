//! Joins one replica to a QUIC endpoint, which others may share, and dials again when the line drops.

use std::fmt;
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use dee_protocol::ids::ConnectionId;
use dee_protocol::time::Time;
use dee_protocol::transport::{Ending, Endpoint, Event, Fingerprint};
use dee_protocol::wire;

use crate::Replica;

/// How long after losing a connection another is tried.
const REDIAL_PAUSE: Duration = Duration::from_millis(500);
/// How long a server has to answer before it is dialled afresh. QUIC's own retries grow ever further apart.
const DIAL_TIMEOUT: Duration = Duration::from_secs(4);

/// A gateway, and the certificate that it must show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Server {
    /// Where it listens.
    pub address: SocketAddr,
    /// Its certificate.
    pub fingerprint: Fingerprint,
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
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

/// How a client stands with its server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum LinkState {
    /// It has yet to be let in.
    #[default]
    Connecting,
    /// It is in.
    Connected,
    /// It has been in, and is trying to get back.
    Reconnecting,
    /// It has quit, or has been refused or put out for this reason.
    Ended(String),
}

#[derive(Debug)]
enum Line {
    Down { redial_at: Time },
    Dialling { id: ConnectionId, give_up_at: Time },
    Up(ConnectionId),
    Ended(String),
}

/// A replica and its connection, if it has one.
#[derive(Debug)]
pub struct Connection {
    /// The client.
    pub replica: Replica,
    line: Line,
    failed_dials: u32,
}

impl Connection {
    /// A connection that is ready to be dialled.
    pub fn new(replica: Replica) -> Self {
        Self { replica, line: Line::Down { redial_at: Time::default() }, failed_dials: 0 }
    }

    /// How it stands.
    pub fn state(&self) -> LinkState {
        match &self.line {
            Line::Ended(reason) => LinkState::Ended(reason.clone()),
            _ if self.replica.is_admitted() => LinkState::Connected,
            _ if self.replica.avatar().is_some() => LinkState::Reconnecting,
            _ => LinkState::Connecting,
        }
    }

    /// The endpoint's name for it, while it has one.
    pub fn id(&self) -> Option<ConnectionId> {
        match self.line {
            Line::Dialling { id, .. } | Line::Up(id) => Some(id),
            Line::Down { .. } | Line::Ended(_) => None,
        }
    }

    /// How many times in a row the server has not answered.
    pub fn failed_dials(&self) -> u32 {
        self.failed_dials
    }

    /// Whether it is time to [dial](Self::dial).
    pub fn wants_to_dial(&self, now: Time) -> bool {
        matches!(self.line, Line::Down { redial_at } if redial_at <= now)
    }

    /// Starts to connect. Whatever happens, it will not want to dial again at once.
    pub fn dial(&mut self, now: Time, endpoint: &mut Endpoint, server: Server) -> io::Result<ConnectionId> {
        self.line = Line::Down { redial_at: now + REDIAL_PAUSE };
        let id = endpoint.connect(server.address, server.fingerprint)?;
        self.line = Line::Dialling { id, give_up_at: now + DIAL_TIMEOUT };
        Ok(id)
    }

    /// Takes in an event of the endpoint's. One for another connection is ignored.
    pub fn handle(&mut self, now: Time, endpoint: &mut Endpoint, event: Event) {
        if self.id() != Some(Self::subject(&event)) {
            return;
        }
        let fault = match event {
            Event::Connected(id) => {
                (self.line, self.failed_dials) = (Line::Up(id), 0);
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
        self.hang_up(now, endpoint, Ending::Refused(format!("the server cannot be understood: {fault}")));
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
            Line::Up(id) => {
                self.replica.advance(now);
                while let Some(message) = self.replica.poll_message() {
                    endpoint.send_message(id, &wire::encode(&message));
                }
                if let Some(datagram) = self.replica.poll_datagram() {
                    endpoint.send_datagram(id, datagram);
                }
            }
            Line::Ended(_) => {}
            _ if self.replica.is_quitting() => self.hang_up(now, endpoint, Ending::Refused(String::new())),
            Line::Dialling { give_up_at, .. } if give_up_at <= now => {
                self.hang_up(now, endpoint, Ending::Lost("no answer".to_owned()));
            }
            Line::Dialling { .. } | Line::Down { .. } => {}
        }
    }

    /// Closes the connection from this end.
    pub fn hang_up(&mut self, now: Time, endpoint: &mut Endpoint, ending: Ending) {
        if let Some(id) = self.id() {
            endpoint.close(id, ending.clone());
        }
        self.end(now, ending);
    }

    fn end(&mut self, now: Time, ending: Ending) {
        self.replica.disconnected(now);
        self.failed_dials += u32::from(matches!(self.line, Line::Dialling { .. }));
        self.line = match ending {
            Ending::Refused(reason) => Line::Ended(reason),
            Ending::Lost(_) => Line::Down { redial_at: now + REDIAL_PAUSE },
        };
    }
}
