//! Carries out a [`Dialer`]'s actions on an endpoint, which other connections may share.

use dee_model::ids::ConnectionId;
use dee_model::text;
use dee_model::time::Time;
use dee_replica::{ConnectionState, Dialer, Disconnect, Replica, TransportEvent};
use dee_transport::{CloseReason, Event, Trust};

use crate::endpoint::ClientEndpoint;
use crate::error::JoinError;
use crate::gateways::{Gateways, Server};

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
}

impl Connection {
    pub fn new(replica: Replica, gateways: Gateways) -> Self {
        Self { replica, dialer: Dialer::new(gateways.count(), 0), gateways, id: None, dial_error: None, queued_at: Time::default() }
    }

    pub fn state(&self) -> ConnectionState {
        self.dialer.state(&self.replica)
    }

    /// The endpoint's id for it, while it is being dialled or is open.
    pub fn id(&self) -> Option<ConnectionId> {
        self.id
    }

    /// Whether every gateway has failed to answer since one last did.
    pub fn is_unanswered(&self) -> bool {
        self.dialer.is_unanswered()
    }

    /// When the player was last in a gateway's queue, or else the start of the clock.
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
            (Some(reason), _) | (_, Some(reason)) => JoinError::Refused(address, text::plain(reason).into_owned()),
            _ if self.is_unanswered() => JoinError::NoServer(self.gateways.addresses()),
            _ => JoinError::NotAdmitted(address),
        }
    }

    /// Starts a handshake if one is due, and returns its id.
    pub fn dial_if_due(&mut self, now: Time, endpoint: &mut ClientEndpoint) -> Option<ConnectionId> {
        let server = self.gateways.get(self.dialer.poll_dial(now, &self.replica)?);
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

    /// Takes one of the endpoint's events. An event for another connection is ignored.
    pub fn handle(&mut self, now: Time, endpoint: &mut ClientEndpoint, event: Event) {
        if self.id != Some(Self::subject(&event)) {
            return;
        }
        match event {
            Event::Connected(_) => self.report(now, endpoint, TransportEvent::Connected),
            Event::Message(_, bytes) => self.report(now, endpoint, TransportEvent::Message(&bytes)),
            Event::Datagram(_, bytes) => self.report(now, endpoint, TransportEvent::Datagram(&bytes)),
            Event::Backlog(..) => {}
            Event::Closed(_, closed) => {
                self.id = None;
                let reason = match closed {
                    CloseReason::Refused(text) => Disconnect::Refused(text),
                    CloseReason::Lost(text) => Disconnect::Lost(text),
                };
                self.report(now, endpoint, TransportEvent::Closed(reason));
            }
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
            self.close(endpoint, reason);
        }
        if self.replica.queue_place().is_some() {
            self.queued_at = now;
        }
        let Some(id) = self.id else { return };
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
