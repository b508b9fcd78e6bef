//! The sockets of any number of clients, on any of a gateway's three transports.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use dee_client_protocol::CLIENT_PROTOCOL;
use dee_model::fingerprint::Fingerprint;
use dee_model::ids::ConnectionId;
use dee_replica::Transmit;
use dee_transport::{AddressLimit, CloseReason, Endpoint, Event, Impairment, Traffic, WebSocketEndpoint};

use crate::gateways::Server;

/// How a client reaches its gateways. The browsers' two are here so that bots can measure them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Transport {
    #[default]
    Native,
    /// Accepts a certificate with one of these hashes, whatever a [`Server`]'s trust is.
    WebTransport(Vec<Fingerprint>),
    /// A [`Server`]'s address is then that of its web page, which must be plain HTTP.
    WebSocket,
}

enum Sockets {
    Native(Endpoint),
    WebTransport(Endpoint, Vec<Fingerprint>),
    WebSocket(WebSocketEndpoint),
}

/// Calls a method that both kinds of endpoint have.
macro_rules! on_either {
    ($sockets:expr, $($call:tt)+) => {
        match $sockets {
            Sockets::Native(endpoint) | Sockets::WebTransport(endpoint, _) => endpoint.$($call)+,
            Sockets::WebSocket(endpoint) => endpoint.$($call)+,
        }
    };
}

/// Its methods are those of [`Endpoint`].
pub struct ClientEndpoint(Sockets);

impl ClientEndpoint {
    /// An endpoint from which `server`, and others like it, can be reached. An impairment applies only to UDP.
    pub fn new(
        transport: &Transport,
        server: SocketAddr,
        impairment: Option<Impairment>,
    ) -> io::Result<Self> {
        let udp = || Endpoint::client(CLIENT_PROTOCOL, server, impairment);
        Ok(Self(match transport {
            Transport::Native => Sockets::Native(udp()?),
            Transport::WebTransport(hashes) => Sockets::WebTransport(udp()?, hashes.clone()),
            Transport::WebSocket => {
                Sockets::WebSocket(WebSocketEndpoint::new(CLIENT_PROTOCOL, AddressLimit::default())?)
            }
        }))
    }

    pub(crate) fn connect(&mut self, server: &Server) -> io::Result<ConnectionId> {
        match &mut self.0 {
            Sockets::Native(endpoint) => endpoint.connect(server.address, server.trust.clone()),
            Sockets::WebTransport(endpoint, hashes) => {
                endpoint.connect_webtransport(server.address, hashes, None)
            }
            Sockets::WebSocket(endpoint) => endpoint.connect(server.address),
        }
    }

    /// Whether it reaches gateways at their UDP addresses.
    pub(crate) fn is_udp(&self) -> bool {
        !matches!(self.0, Sockets::WebSocket(_))
    }

    pub(crate) fn set_patient(&mut self, id: ConnectionId, is_patient: bool) {
        if let Sockets::Native(endpoint) = &mut self.0 {
            endpoint.set_patient(id, is_patient);
        }
    }

    pub fn receive(&mut self) {
        on_either!(&mut self.0, receive())
    }

    pub fn poll(&mut self) -> Option<Event> {
        on_either!(&mut self.0, poll())
    }

    pub(crate) fn send(&mut self, id: ConnectionId, transmit: Transmit) {
        match transmit {
            Transmit::Message(bytes) => on_either!(&mut self.0, send_message(id, &bytes)),
            Transmit::Datagram(bytes) => on_either!(&mut self.0, send_datagram(id, bytes)),
        }
    }

    pub(crate) fn close(&mut self, id: ConnectionId, reason: CloseReason) {
        on_either!(&mut self.0, close(id, reason))
    }

    pub fn close_all(&mut self, reason: &CloseReason) {
        on_either!(&mut self.0, close_all(reason))
    }

    pub fn flush(&mut self) {
        on_either!(&mut self.0, flush())
    }

    pub(crate) fn wait(&mut self, timeout: Duration) {
        on_either!(&mut self.0, wait(timeout))
    }

    pub(crate) fn rtt(&self, id: ConnectionId) -> Option<Duration> {
        on_either!(&self.0, rtt(id))
    }

    pub(crate) fn traffic(&self, id: ConnectionId) -> Option<Traffic> {
        on_either!(&self.0, traffic(id))
    }

    pub fn total_traffic(&self) -> Traffic {
        on_either!(&self.0, total_traffic())
    }
}
