//! Carries out a [`Dialer`]'s actions on an endpoint, which other connections may share.

use std::time::Duration;

use dee_model::ids::ConnectionId;
use dee_model::text;
use dee_model::time::Time;
use dee_replica::{
    ConnectionState, Dialer, Disconnect, GatewayMove, MoveStep, Replica, Transmit, TransportEvent,
};
use dee_transport::{CloseReason, Event, Trust};

use crate::endpoint::ClientEndpoint;
use crate::error::JoinError;
use crate::gateways::{Gateways, Server};

/// A server that is too busy for a handshake is dialled again after one to three times this, so that a crowd spreads out.
const BUSY_PAUSE: Duration = Duration::from_secs(1);

/// A replica and its connection, which is dialled again whenever it is lost.
#[derive(Debug)]
pub struct Connection {
    pub replica: Replica,
    dialer: Dialer,
    gateways: Gateways,
    id: Option<ConnectionId>,
    /// Why this machine could not start the last dial.
    dial_error: Option<String>,
    queued_at: Time,
    is_queued: bool,
    /// When to dial again, if the last dial found the server busy.
    busy_until: Option<Time>,
    /// The second connection of a move to another gateway.
    moving: Option<(ConnectionId, GatewayMove)>,
    moves: u64,
}

impl Connection {
    pub fn new(replica: Replica, gateways: Gateways) -> Self {
        Self {
            replica,
            dialer: Dialer::new(gateways.count(), 0),
            gateways,
            id: None,
            dial_error: None,
            queued_at: Time::default(),
            is_queued: false,
            busy_until: None,
            moving: None,
            moves: 0,
        }
    }

    pub fn state(&self) -> ConnectionState {
        self.dialer.state(&self.replica)
    }

    /// The endpoint's id for it, while it is being dialled or is open.
    pub fn id(&self) -> Option<ConnectionId> {
        self.id
    }

    /// How often it has moved to another gateway.
    pub fn moves(&self) -> u64 {
        self.moves
    }

    pub fn is_dialling(&self) -> bool {
        self.dialer.is_dialling()
    }

    /// Whether an event about this id is for it. It has two while it moves to another gateway.
    pub fn has_id(&self, id: ConnectionId) -> bool {
        self.id == Some(id) || self.moving.as_ref().is_some_and(|(second, _)| *second == id)
    }

    /// Whether every gateway has failed to answer since one last did.
    pub fn is_unanswered(&self) -> bool {
        self.dialer.is_unanswered() && self.busy_until.is_none()
    }

    /// When the player was last in a gateway's queue or found it busy, or else the start of the clock.
    pub fn queued_at(&self) -> Time {
        self.queued_at
    }

    /// Why the player has not been admitted, for a caller that has given up waiting.
    pub fn failure(&self) -> JoinError {
        let Server { address, ref trust } = *self.gateways.get(self.dialer.gateway());
        match (self.dialer.end_reason(), self.dial_error.as_deref()) {
            (Some(reason), _) if matches!(trust, Trust::Named(_)) && reason.contains("certificate") => {
                JoinError::Uncertified(address, reason.to_owned())
            }
            (Some(reason), _) | (_, Some(reason)) => {
                JoinError::Refused(address, text::plain(reason).into_owned())
            }
            _ if self.is_unanswered() => JoinError::NoServer(self.gateways.addresses()),
            _ => JoinError::NotAdmitted(address),
        }
    }

    /// Starts a handshake if one is due, and returns its id.
    pub fn dial_if_due(&mut self, now: Time, endpoint: &mut ClientEndpoint) -> Option<ConnectionId> {
        if self.replica.is_admitted() {
            return self.begin_move(now, endpoint);
        } else if self.busy_until.is_some_and(|until| now < until) {
            return None;
        }
        let server = self.gateways.get(self.dialer.poll_dial(now, &self.replica)?);
        if endpoint.is_udp() {
            self.replica.allow_moves(server.address.to_string());
        }
        let dialled = endpoint.connect(server);
        self.dial_error = dialled.as_ref().err().map(ToString::to_string);
        match dialled {
            Ok(id) => self.id = Some(id),
            Err(error) => {
                self.report(now, endpoint, TransportEvent::Closed(Disconnect::Lost(error.to_string())))
            }
        }
        self.id
    }

    /// All of a world's gateways have one certificate.
    fn begin_move(&mut self, now: Time, endpoint: &mut ClientEndpoint) -> Option<ConnectionId> {
        let (gateway_move, mut address) =
            GatewayMove::begin(now, &mut self.replica).filter(|_| self.moving.is_none())?;
        let first = self.gateways.get(self.dialer.gateway());
        if address.ip().is_unspecified() {
            address.set_ip(first.address.ip());
        }
        let id = endpoint.connect(&Server { address, trust: first.trust.clone() }).ok()?;
        self.moving = Some((id, gateway_move));
        Some(id)
    }

    /// Takes one of the endpoint's events. An event for another connection is ignored.
    pub fn handle(&mut self, now: Time, endpoint: &mut ClientEndpoint, event: Event) {
        let id = Self::subject(&event);
        let reported = match &event {
            Event::Connected(_) => TransportEvent::Connected,
            Event::Message(_, bytes) => TransportEvent::Message(bytes),
            Event::Datagram(_, bytes) => TransportEvent::Datagram(bytes),
            Event::Backlog(..) => return,
            Event::Closed(_, CloseReason::Refused(text)) => {
                TransportEvent::Closed(Disconnect::Refused(text.clone()))
            }
            Event::Closed(_, CloseReason::Lost(text)) => {
                TransportEvent::Closed(Disconnect::Lost(text.clone()))
            }
        };
        if self.id == Some(id) {
            if let Event::Closed(_, reason) = &event {
                self.id = None;
                self.busy_until =
                    reason.is_busy().then(|| now + BUSY_PAUSE.mul_f32(1.0 + 2.0 * rand::random::<f32>()));
                self.queued_at = if reason.is_busy() { now } else { self.queued_at };
            }
            self.report(now, endpoint, reported);
        } else if let Some((_, gateway_move)) = self.moving.as_mut().filter(|(second, _)| *second == id) {
            match gateway_move.handle_event(now, &mut self.replica, reported) {
                MoveStep::Wait => {}
                MoveStep::Send(bytes) => endpoint.send(id, Transmit::Message(bytes)),
                MoveStep::Switch => {
                    self.close(endpoint, Disconnect::Refused(String::new()));
                    (self.id, self.moving, self.moves) = (Some(id), None, self.moves + 1);
                }
                MoveStep::Abandon => self.abandon_move(endpoint),
            }
        }
    }

    fn abandon_move(&mut self, endpoint: &mut ClientEndpoint) {
        if let Some((id, _)) = self.moving.take() {
            endpoint.close(id, CloseReason::Refused(String::new()));
        }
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

    /// Advances the replica, and queues what it sends for the endpoint's next flush.
    pub fn pump(&mut self, now: Time, endpoint: &mut ClientEndpoint) {
        if let Some(reason) = self.dialer.handle_tick(now, &mut self.replica) {
            self.busy_until = None;
            self.close(endpoint, reason);
        }
        if self.moving.as_ref().is_some_and(|(_, it)| it.has_lapsed(now, &self.replica)) {
            self.abandon_move(endpoint);
        }
        let is_queued = self.replica.queue_place().is_some();
        let has_changed = std::mem::replace(&mut self.is_queued, is_queued) != is_queued;
        self.queued_at = if is_queued { now } else { self.queued_at };
        let Some(id) = self.id else { return };
        if has_changed {
            endpoint.set_patient(id, is_queued);
        }
        while let Some(transmit) = self.dialer.poll_transmit(&mut self.replica) {
            endpoint.send(id, transmit);
        }
    }

    fn report(&mut self, now: Time, endpoint: &mut ClientEndpoint, event: TransportEvent) {
        if let Some(reason) = self.dialer.handle_event(now, &mut self.replica, event) {
            self.close(endpoint, reason);
        }
    }

    fn close(&mut self, endpoint: &mut ClientEndpoint, reason: Disconnect) {
        let Some(id) = self.id.take() else { return };
        let closed = match reason {
            Disconnect::Refused(text) => CloseReason::Refused(text),
            Disconnect::Lost(text) => CloseReason::Lost(text),
        };
        endpoint.close(id, closed);
    }
}
