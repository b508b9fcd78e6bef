//! When to dial, which gateway to try, and when to give up: a client's connection as a state machine without I/O.
//!
//! Its owner has the transport, which is QUIC in `dee-connection` and a virtual network in the simulator. The owner
//! passes on what the transport reports with [`Dialer::handle_event`], calls [`Dialer::handle_tick`] about once a
//! tick, and carries out what [`Dialer::poll_dial`] and [`Dialer::poll_transmit`] ask for.

use std::time::Duration;

use bytes::Bytes;
use dee_model::time::Time;
use dee_model::wire;

use crate::decoder::decode;
use crate::replica::Replica;

/// How long to wait before dialling again, once every gateway has been tried.
const REDIAL_PAUSE: Duration = Duration::from_millis(500);
/// How long a server has to answer before it is dialled afresh. QUIC's own retries grow ever further apart.
const DIAL_TIMEOUT: Duration = Duration::from_secs(4);
/// The dial timeout while another gateway has not been tried.
const FAILOVER_DIAL_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a gateway that has answered may take to let a client in before another is tried, if there is one.
const WELCOME_TIMEOUT: Duration = Duration::from_secs(10);

/// A connection's state, as a player would describe it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ConnectionState {
    /// The player has never been admitted.
    #[default]
    Connecting,
    Connected,
    Reconnecting,
    /// The player was refused or kicked for this reason. The reason is empty after a quit.
    Ended(String),
}

/// Why a transport connection closed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Disconnect {
    /// Dialling again would not help. The text is empty after a quit.
    Refused(String),
    /// The network or the gateway has gone away, and may come back.
    Lost(String),
}

/// What the transport reports about the connection that was last dialled.
#[derive(Debug)]
pub enum TransportEvent<'a> {
    Connected,
    Message(&'a [u8]),
    Datagram(&'a [u8]),
    /// Also reported for a dial that could not start.
    Closed(Disconnect),
}

/// Encoded bytes for the gateway.
#[derive(Debug)]
pub enum Transmit {
    Message(Bytes),
    Datagram(Bytes),
}

#[derive(Debug)]
enum Phase {
    Waiting { redial_at: Time },
    Dialling { give_up_at: Time },
    Open { since: Time },
    Ended(String),
}

/// Keeps one [`Replica`] connected to one of a world's gateways, which it knows only by index.
#[derive(Debug)]
pub struct Dialer {
    phase: Phase,
    gateway: usize,
    gateway_count: usize,
    /// Dials that have failed since a gateway last answered.
    failed_dials: usize,
}

impl Dialer {
    /// A dialer that will dial gateway `first` at once. Indices wrap around.
    ///
    /// # Panics
    /// If there are no gateways.
    pub fn new(gateway_count: usize, first: usize) -> Self {
        let phase = Phase::Waiting { redial_at: Time::default() };
        Self { phase, gateway: first % gateway_count, gateway_count, failed_dials: 0 }
    }

    pub fn state(&self, replica: &Replica) -> ConnectionState {
        match self.end_reason() {
            Some(reason) => {
                ConnectionState::Ended(replica.personal().language.translate(reason).into_owned())
            }
            None if replica.is_admitted() => ConnectionState::Connected,
            None if replica.avatar().is_some() => ConnectionState::Reconnecting,
            None => ConnectionState::Connecting,
        }
    }

    /// Why it will never dial again, if it will not.
    pub fn end_reason(&self) -> Option<&str> {
        if let Phase::Ended(reason) = &self.phase { Some(reason) } else { None }
    }

    /// The gateway that is in use, or that will be dialled next.
    pub fn gateway(&self) -> usize {
        self.gateway
    }

    /// Whether a handshake is under way.
    pub fn is_dialling(&self) -> bool {
        matches!(self.phase, Phase::Dialling { .. })
    }

    /// Whether every gateway has failed to answer since one last did.
    pub fn is_unanswered(&self) -> bool {
        self.failed_dials >= self.gateway_count
    }

    /// The gateway to dial now, if a dial is due. An owner that limits handshakes may put off calling this.
    #[must_use]
    pub fn poll_dial(&mut self, now: Time, replica: &Replica) -> Option<usize> {
        if !matches!(self.phase, Phase::Waiting { redial_at } if redial_at <= now) || replica.is_quitting() {
            return None;
        }
        let has_untried = self.failed_dials + 1 < self.gateway_count;
        let timeout = if has_untried { FAILOVER_DIAL_TIMEOUT } else { DIAL_TIMEOUT };
        self.phase = Phase::Dialling { give_up_at: now + timeout };
        Some(self.gateway)
    }

    /// If this returns a reason, the owner must close the transport connection with it.
    #[must_use]
    pub fn handle_event(
        &mut self,
        now: Time,
        replica: &mut Replica,
        event: TransportEvent,
    ) -> Option<Disconnect> {
        let error = match event {
            TransportEvent::Connected => {
                (self.phase, self.failed_dials) = (Phase::Open { since: now }, 0);
                replica.connected(now);
                return None;
            }
            TransportEvent::Message(bytes) => {
                decode(bytes).map(|message| replica.receive(now, message)).err()?.to_string()
            }
            TransportEvent::Datagram(bytes) => replica.receive_datagram(now, bytes).err()?.to_string(),
            TransportEvent::Closed(reason) => {
                self.close(now, replica, &reason);
                return None;
            }
        };
        let reason = Disconnect::Refused(format!("the server cannot be understood: {error}"));
        self.close(now, replica, &reason);
        Some(reason)
    }

    /// Advances the replica and applies the timeouts. If this returns a reason, the owner must close the transport
    /// connection with it, if there is one.
    #[must_use]
    pub fn handle_tick(&mut self, now: Time, replica: &mut Replica) -> Option<Disconnect> {
        let reason = match self.phase {
            Phase::Open { ref mut since } if replica.queue_place().is_some() => {
                *since = now;
                return None;
            }
            Phase::Open { since }
                if !replica.is_admitted() && self.gateway_count > 1 && now.since(since) > WELCOME_TIMEOUT =>
            {
                Disconnect::Lost("no welcome".to_owned())
            }
            Phase::Open { .. } => {
                replica.advance(now);
                return None;
            }
            Phase::Ended(_) => return None,
            _ if replica.is_quitting() => Disconnect::Refused(String::new()),
            Phase::Dialling { give_up_at } if give_up_at <= now => Disconnect::Lost("no answer".to_owned()),
            Phase::Dialling { .. } | Phase::Waiting { .. } => return None,
        };
        self.close(now, replica, &reason);
        Some(reason)
    }

    pub fn poll_transmit(&self, replica: &mut Replica) -> Option<Transmit> {
        if !matches!(self.phase, Phase::Open { .. }) {
            return None;
        }
        match replica.poll_message() {
            Some(message) => Some(Transmit::Message(wire::encode(&message))),
            None => replica.poll_datagram().map(Transmit::Datagram),
        }
    }

    fn close(&mut self, now: Time, replica: &mut Replica, reason: &Disconnect) {
        let was_playing = replica.is_admitted();
        replica.disconnected(now);
        self.failed_dials += usize::from(!matches!(self.phase, Phase::Open { .. }));
        self.phase = match reason {
            Disconnect::Refused(reason) => Phase::Ended(reason.clone()),
            Disconnect::Lost(_) => {
                self.gateway = (self.gateway + 1) % self.gateway_count;
                let has_untried = self.gateway_count > 1
                    && (was_playing || (1..self.gateway_count).contains(&self.failed_dials));
                Phase::Waiting { redial_at: if has_untried { now } else { now + REDIAL_PAUSE } }
            }
        };
    }
}
