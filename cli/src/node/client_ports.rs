//! A gateway's two ways in, as one: its UDP port, with QUIC and WebTransport, and its WebSockets.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use dee_gateway::ClientOutput;
use dee_model::ids::ConnectionId;
use dee_transport::{CloseReason, Endpoint, Event, Traffic, WebSocketEndpoint};

pub(super) struct ClientPorts {
    udp: Endpoint,
    websockets: WebSocketEndpoint,
}

/// Calls a method on the endpoint that has a connection.
macro_rules! on_its_endpoint {
    ($ports:ident.$method:ident($id:expr $(, $argument:expr)*)) => {
        if WebSocketEndpoint::owns($id) {
            $ports.websockets.$method($id $(, $argument)*)
        } else {
            $ports.udp.$method($id $(, $argument)*)
        }
    };
}

impl ClientPorts {
    pub(super) fn new(udp: Endpoint, websockets: WebSocketEndpoint) -> Self {
        Self { udp, websockets }
    }

    pub(super) fn set_handshake_budget(&mut self, budget: Duration) {
        self.udp.set_handshake_budget(budget);
    }

    pub(super) fn receive(&mut self) {
        self.udp.receive();
        self.websockets.receive();
    }

    pub(super) fn poll(&mut self) -> Option<Event> {
        self.udp.poll().or_else(|| self.websockets.poll())
    }

    pub(super) fn send(&mut self, id: ConnectionId, output: ClientOutput) {
        match output {
            ClientOutput::Message(message) => on_its_endpoint!(self.send_message(id, &message)),
            ClientOutput::Datagram(datagram) => on_its_endpoint!(self.send_datagram(id, datagram)),
            ClientOutput::Close(reason) => on_its_endpoint!(self.close(id, CloseReason::Refused(reason))),
            ClientOutput::HangUp(reason) => {
                on_its_endpoint!(self.close(id, CloseReason::Lost(reason.to_owned())))
            }
        }
    }

    pub(super) fn flush(&mut self) {
        self.udp.flush();
        self.websockets.flush();
    }

    pub(super) fn close_all(&mut self, reason: &CloseReason) {
        self.udp.close_all(reason);
        self.websockets.close_all(reason);
    }

    pub(super) fn peer(&self, id: ConnectionId) -> Option<SocketAddr> {
        on_its_endpoint!(self.peer(id))
    }

    pub(super) fn rtt(&self, id: ConnectionId) -> Option<Duration> {
        on_its_endpoint!(self.rtt(id))
    }

    pub(super) fn traffic(&self, id: ConnectionId) -> Option<Traffic> {
        on_its_endpoint!(self.traffic(id))
    }

    pub(super) fn total_traffic(&self) -> Traffic {
        let mut total = self.udp.total_traffic();
        total += self.websockets.total_traffic();
        total
    }

    /// The two share one count of each address's connections.
    pub(super) fn take_address_over_limit(&mut self) -> Option<IpAddr> {
        self.udp.take_address_over_limit()
    }
}
