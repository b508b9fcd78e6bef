//! One socket and its connections: routes each packet to a connection or to the handshake gate.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use dee_model::fingerprint::Fingerprint;
use dee_model::ids::ConnectionId;
use dee_model::protocol::ConnectionProtocol;
use dee_model::wire::{self, PREAMBLE_BYTES};
use quinn_proto::{ClientConfig, DatagramEvent, Incoming, Transmit};

use super::config;
use super::connection::Application;
use super::handshake_gate::{HandshakeGate, Verdict};
use super::impairment::Impairment;
use super::packet::{Route, Traffic, is_datagram};
use super::socket::{BufferError, Socket};
use super::table::{ConnectionTable, MAX_CONNECTIONS};
use crate::address_limit::AddressLimit;
use crate::event::{CloseReason, Event};
use crate::tls::{Identity, Trust};
use crate::webtransport::{self, OriginCheck, Session};

/// The most that one call of `receive` spends on beginning handshakes, so that new clients cannot stall
/// connected ones. The other handshakes wait for the next call.
const MAX_HANDSHAKE_BUDGET: Duration = Duration::from_millis(4);
/// Batches read in one call of `receive`, so that a flood cannot keep the caller from its tick. Further
/// packets wait in the socket's buffer, and are lost once that is full.
const MAX_BATCHES_AT_ONCE: usize = 256;

/// A UDP socket with QUIC connections on it: a gateway's, or those of any number of clients.
///
/// A call that names a connection which has ended does nothing.
pub struct Endpoint {
    quic: quinn_proto::Endpoint,
    socket: Socket,
    gate: HandshakeGate,
    handshake_budget: Duration,
    connections: ConnectionTable,
    preamble: [u8; PREAMBLE_BYTES],
    /// Only a server that accepts WebTransport has one.
    allows_origin: Option<OriginCheck>,
    arrived: Vec<(Route, BytesMut)>,
    scratch: Vec<u8>,
}

impl Endpoint {
    /// A server. Port 0 picks a free port.
    pub fn listen(
        protocol: ConnectionProtocol,
        address: SocketAddr,
        identity: &Identity,
    ) -> io::Result<Self> {
        Self::listen_as(protocol, address, identity, None, None)
    }

    /// A server that may also have a certificate from an authority, for clients that know it by name, and may also
    /// accept browsers.
    pub fn listen_as(
        protocol: ConnectionProtocol,
        address: SocketAddr,
        identity: &Identity,
        named: Option<&Identity>,
        webtransport: Option<webtransport::Options>,
    ) -> io::Result<Self> {
        let socket = Socket::listen(address)?;
        let (certificates, allows_origin) =
            webtransport.map(|options| (options.certificates, options.allows_origin)).unzip();
        let tls = identity.gateway_tls(named, certificates)?;
        let quic =
            config::server_endpoint(identity, tls, socket.address()?, protocol.max_client_message_bytes)?;
        Ok(Self { allows_origin, ..Self::new(protocol, quic, socket) })
    }

    /// A socket from which `server`, and others like it, can be reached.
    pub fn client(
        protocol: ConnectionProtocol,
        server: SocketAddr,
        impairment: Option<Impairment>,
    ) -> io::Result<Self> {
        let local: IpAddr = match (server.is_ipv4(), server.ip().is_loopback()) {
            (true, true) => Ipv4Addr::LOCALHOST.into(),
            (true, false) => Ipv4Addr::UNSPECIFIED.into(),
            (false, true) => Ipv6Addr::LOCALHOST.into(),
            (false, false) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Ok(Self::new(protocol, config::client_endpoint(), Socket::bind((local, 0).into(), impairment)?))
    }

    fn new(protocol: ConnectionProtocol, quic: quinn_proto::Endpoint, socket: Socket) -> Self {
        Self {
            quic,
            socket,
            gate: HandshakeGate::default(),
            handshake_budget: MAX_HANDSHAKE_BUDGET,
            connections: ConnectionTable::new(protocol),
            preamble: wire::preamble(protocol.version),
            allows_origin: None,
            arrived: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Sets how many connections any one address may have. The default is large, and unlimited for loopback.
    pub fn limit_each_address(&mut self, connections: Option<NonZeroUsize>) {
        self.gate.address_limit().set(connections);
    }

    /// Says how long each [`Self::receive`] has to spare for handshakes. It always begins one.
    pub fn set_handshake_budget(&mut self, budget: Duration) {
        self.handshake_budget = budget.min(MAX_HANDSHAKE_BUDGET);
    }

    /// Has a client that waits in a queue ping its server far less often, or as usual again.
    pub fn set_patient(&mut self, id: ConnectionId, is_patient: bool) {
        self.connections.set_patient(id, is_patient);
    }

    /// The count of each address's connections, for another transport of the same server to share.
    pub fn address_limit(&self) -> AddressLimit {
        self.gate.address_limit().clone()
    }

    /// An address that has been refused for having too many connections since the last call.
    pub fn take_address_over_limit(&mut self) -> Option<IpAddr> {
        self.gate.address_limit().take_address_over_limit()
    }

    /// Asks for the socket's buffers to be this large, and fails if they are not.
    pub fn request_buffers(&self, bytes: usize) -> Result<(), BufferError> {
        self.socket.request_buffers(bytes)
    }

    /// The socket's own address.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.address()
    }

    /// Starts a connection to a server. Messages may be queued on it at once.
    pub fn connect(&mut self, server: SocketAddr, trust: impl Into<Trust>) -> io::Result<ConnectionId> {
        let preamble = self.preamble;
        self.connect_with_opening(server, trust, &preamble)
    }

    /// As [`Self::connect`], but with `opening` in place of the preamble, as another program might send.
    pub fn connect_with_opening(
        &mut self,
        server: SocketAddr,
        trust: impl Into<Trust>,
        opening: &[u8],
    ) -> io::Result<ConnectionId> {
        let trust = trust.into();
        let (config, name) = (config::native_client(&trust)?, trust.server_name()?);
        self.dial(server, config, &name.to_str(), Application::Native, opening)
    }

    /// Starts a connection as a browser does, to a server whose certificate has one of these hashes.
    pub fn connect_webtransport(
        &mut self,
        server: SocketAddr,
        hashes: &[Fingerprint],
        origin: Option<&str>,
    ) -> io::Result<ConnectionId> {
        let (config, preamble) = (config::webtransport_client(hashes)?, self.preamble);
        let application = Application::WebTransport(Session::client(origin).into());
        self.dial(server, config, &server.ip().to_string(), application, &preamble)
    }

    fn dial(
        &mut self,
        server: SocketAddr,
        config: ClientConfig,
        name: &str,
        application: Application,
        opening: &[u8],
    ) -> io::Result<ConnectionId> {
        if self.quic.open_connections() >= MAX_CONNECTIONS {
            return Err(io::Error::other(format!("one socket holds at most {MAX_CONNECTIONS} connections")));
        }
        let now = Instant::now();
        let started = self.quic.connect(now, config, server, name).map_err(io::Error::other)?;
        Ok(self.connections.insert(now, started, application, opening, None))
    }

    /// Reads the socket and runs the timers that are due. [`Self::poll`] returns the resulting events.
    pub fn receive(&mut self) {
        let now = Instant::now();
        let mut arrived = std::mem::take(&mut self.arrived);
        for _ in 0..MAX_BATCHES_AT_ONCE {
            let more = self.socket.receive(now, &mut arrived);
            for (from, packet) in arrived.drain(..) {
                if is_datagram(&packet) {
                    self.connections.receive_datagram(
                        now,
                        from.peer,
                        packet,
                        &mut self.socket,
                        &mut self.gate,
                    );
                } else {
                    self.receive_quic(now, from, packet);
                }
            }
            if !more {
                break;
            }
        }
        self.arrived = arrived;
        self.begin_handshakes(now);
        self.connections.run_timers(now, &mut self.socket, &mut self.gate);
    }

    pub fn poll(&mut self) -> Option<Event> {
        self.connections.next_event()
    }

    /// Queues an encoded reliable message. A small one shares the packet of a datagram that is queued before the next flush.
    pub fn send_message(&mut self, id: ConnectionId, message: &[u8]) {
        self.connections.send_message(id, message);
    }

    /// Queues a datagram. A native connection's have no congestion control, so the caller must not send more than
    /// the path will take.
    pub fn send_datagram(&mut self, id: ConnectionId, datagram: Bytes) {
        self.connections.send_datagram(id, &datagram, &mut self.socket);
    }

    /// Ends a connection. The next flush sends what is queued, once, and then the reason.
    pub fn close(&mut self, id: ConnectionId, reason: CloseReason) {
        self.connections.close(id, &reason, &mut self.socket, &mut self.gate);
    }

    /// Ends every connection and sends the reason.
    pub fn close_all(&mut self, reason: &CloseReason) {
        for id in self.connections.ids() {
            self.connections.close(id, reason, &mut self.socket, &mut self.gate);
        }
        self.flush();
    }

    /// Sends everything that is queued, as far as each path allows.
    pub fn flush(&mut self) {
        let now = Instant::now();
        self.connections.flush(now, &mut self.quic, &mut self.socket, &mut self.gate);
        self.socket.send(now);
    }

    /// Sleeps until [`Self::receive`] has something to do, or `timeout` has passed.
    pub fn wait(&self, timeout: Duration) {
        let handshakes = (self.gate.queued() > 0).then(Instant::now);
        let due = self.connections.next_deadline().into_iter().chain(handshakes).min();
        let until_due = due.map(|due| due.saturating_duration_since(Instant::now()));
        self.socket.wait(until_due.map_or(timeout, |until_due| until_due.min(timeout)));
    }

    /// The address of the other end of a connection, once it has connected.
    pub fn peer(&self, id: ConnectionId) -> Option<SocketAddr> {
        self.connections.peer(id)
    }

    pub fn traffic(&self, id: ConnectionId) -> Option<Traffic> {
        self.connections.traffic(id)
    }

    /// What the socket has carried, counting packets that an [`Impairment`] went on to lose.
    pub fn total_traffic(&self) -> Traffic {
        self.socket.traffic()
    }

    /// The shortest round trip seen on a connection. A typical one includes waiting for a tick at each end.
    pub fn rtt(&self, id: ConnectionId) -> Option<Duration> {
        self.connections.min_rtt(id)
    }

    fn receive_quic(&mut self, now: Instant, from: Route, packet: BytesMut) {
        self.scratch.clear();
        match self.quic.handle(now, from.peer, from.local, None, packet, &mut self.scratch) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                self.connections.receive_quic(now, handle, event, &mut self.gate);
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.admit(now, incoming),
            Some(DatagramEvent::Response(transmit)) => self.respond(now, &transmit),
            None => {}
        }
    }

    fn admit(&mut self, now: Instant, incoming: Incoming) {
        if self.quic.open_connections() + self.gate.queued() >= MAX_CONNECTIONS {
            return self.refuse(now, incoming);
        }
        match self.gate.check(&incoming) {
            Verdict::Queue => self.gate.enqueue(now, incoming),
            Verdict::Refuse => self.refuse(now, incoming),
            Verdict::Challenge => match self.quic.retry(incoming, &mut self.scratch) {
                Ok(challenge) => self.respond(now, &challenge),
                Err(error) => self.quic.ignore(error.into_incoming()),
            },
        }
    }

    fn refuse(&mut self, now: Instant, incoming: Incoming) {
        self.scratch.clear();
        let refusal = self.quic.refuse(incoming, &mut self.scratch);
        self.respond(now, &refusal);
    }

    fn begin_handshakes(&mut self, now: Instant) {
        while let Some(incoming) = self.gate.take_stale(now) {
            self.refuse(now, incoming);
        }
        let began = Instant::now();
        while let Some((incoming, permit)) = self.gate.dequeue() {
            self.scratch.clear();
            match self.quic.accept(incoming, now, &mut self.scratch, None) {
                Ok(accepted) => {
                    let application =
                        self.allows_origin.clone().map_or(Application::Native, Application::Undecided);
                    let id =
                        self.connections.insert(now, accepted, application, &self.preamble, Some(permit));
                    self.connections.read_first_packets(now, id, &mut self.gate);
                }
                Err(error) => {
                    self.gate.release(permit);
                    error.response.iter().for_each(|refusal| self.respond(now, refusal));
                }
            }
            if began.elapsed() > self.handshake_budget {
                break;
            }
        }
    }

    fn respond(&mut self, now: Instant, transmit: &Transmit) {
        self.socket.queue(now, transmit.into(), &self.scratch[..transmit.size]);
    }
}
