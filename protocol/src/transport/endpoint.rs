//! One socket and all its connections. Only those with something to do are touched.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use quinn_proto::{Connection, ConnectionHandle, DatagramEvent, Incoming, Transmit};

use super::channel::Channel;
use super::socket::Socket;
use super::{Ending, Event, Identity, Impairment, Traffic, Trust, tuning};
use crate::ids::ConnectionId;
use crate::wire;

/// Connections on one socket. Past it, a new one is refused.
const MAX_CONNECTIONS: usize = 20_000;
/// Handshakes begun in one call of `receive`. Past it a client is ignored, and tries again by itself.
const MAX_HANDSHAKES_AT_ONCE: usize = 64;
/// Connections that have yet to send their preamble. Past the first number a newcomer must prove its address,
/// so that forged packets cannot take the places; past the second it is ignored.
const STRANGERS_UNCHALLENGED: usize = 256;
const MAX_STRANGERS: usize = 2048;
/// Batches read in one call of `receive`, so that a flood cannot keep the caller from its tick.
const MAX_BATCHES_AT_ONCE: usize = 256;
/// A connection's id is a serial number above this many bits of its slot.
const SLOT_BITS: u32 = 16;
const _: () = assert!(MAX_CONNECTIONS <= 1 << SLOT_BITS);

/// A UDP socket with QUIC connections on it: a gateway's, or those of any number of clients.
///
/// A call that names a connection which has ended does nothing.
pub struct Endpoint {
    quic: quinn_proto::Endpoint,
    socket: Socket,
    /// By quinn's handle.
    channels: Vec<Option<Box<Channel>>>,
    /// Kept apart from the channels, so that finding those which are due reads little memory.
    deadlines: Vec<Option<Instant>>,
    to_flush: Vec<usize>,
    events: VecDeque<Event>,
    arrived: Vec<(SocketAddr, BytesMut)>,
    scratch: Vec<u8>,
    serial: u64,
    /// Begun in this call of `receive`.
    handshakes: usize,
    /// Counted when this call of `receive` first needs to know.
    strangers: Option<usize>,
}

impl Endpoint {
    /// A server. Port 0 picks a free port.
    pub fn listen(address: SocketAddr, identity: &Identity) -> io::Result<Self> {
        Self::listen_as(address, identity, None)
    }

    /// A server that has a certificate from an authority too, for clients that know it by name.
    pub fn listen_as(address: SocketAddr, identity: &Identity, named: Option<&Identity>) -> io::Result<Self> {
        let socket = Socket::bind(address, None)?;
        Ok(Self::new(tuning::server_endpoint(identity, named, socket.address()?)?, socket))
    }

    /// A socket from which `server`, and others like it, can be reached.
    pub fn client(server: SocketAddr, impairment: Option<Impairment>) -> io::Result<Self> {
        let local: IpAddr = match (server.is_ipv4(), server.ip().is_loopback()) {
            (true, true) => Ipv4Addr::LOCALHOST.into(),
            (true, false) => Ipv4Addr::UNSPECIFIED.into(),
            (false, true) => Ipv6Addr::LOCALHOST.into(),
            (false, false) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Ok(Self::new(tuning::client_endpoint(), Socket::bind((local, 0).into(), impairment)?))
    }

    fn new(quic: quinn_proto::Endpoint, socket: Socket) -> Self {
        Self {
            quic,
            socket,
            channels: Vec::new(),
            deadlines: Vec::new(),
            to_flush: Vec::new(),
            events: VecDeque::new(),
            arrived: Vec::new(),
            scratch: Vec::new(),
            serial: 0,
            handshakes: 0,
            strangers: None,
        }
    }

    /// The socket's own address.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.address()
    }

    /// Starts a connection to a server. Messages may be queued on it at once.
    pub fn connect(&mut self, server: SocketAddr, trust: impl Into<Trust>) -> io::Result<ConnectionId> {
        self.connect_with_opening(server, trust, &wire::preamble())
    }

    /// As [`Self::connect`], but with `opening` in place of the preamble, as another program might send.
    pub fn connect_with_opening(
        &mut self,
        server: SocketAddr,
        trust: impl Into<Trust>,
        opening: &[u8],
    ) -> io::Result<ConnectionId> {
        if self.quic.open_connections() >= MAX_CONNECTIONS {
            return Err(io::Error::other(format!("one socket holds at most {MAX_CONNECTIONS} connections")));
        }
        let now = Instant::now();
        let trust = trust.into();
        let (config, name) = (tuning::client_connection(&trust)?, trust.server_name()?);
        let (handle, quic) =
            self.quic.connect(now, config, server, &name.to_str()).map_err(io::Error::other)?;
        Ok(self.insert(now, handle, quic, opening))
    }

    fn insert(
        &mut self,
        now: Instant,
        handle: ConnectionHandle,
        quic: Connection,
        opening: &[u8],
    ) -> ConnectionId {
        let slot = handle.0;
        if slot >= self.channels.len() {
            self.channels.resize_with(slot + 1, || None);
            self.deadlines.resize(slot + 1, None);
        }
        self.serial += 1;
        let id = ConnectionId(self.serial << SLOT_BITS | slot as u64);
        self.channels[slot] = Some(Box::new(Channel::new(id, quic, opening, now)));
        self.touch(slot);
        id
    }

    /// The channel in a slot, put on the list to flush.
    fn touch(&mut self, slot: usize) -> Option<&mut Channel> {
        let channel = self.channels.get_mut(slot)?.as_deref_mut()?;
        if !std::mem::replace(&mut channel.listed, true) {
            self.to_flush.push(slot);
        }
        Some(channel)
    }

    fn find(&self, id: ConnectionId) -> Option<&Channel> {
        self.channels.get(slot_of(id))?.as_deref().filter(|channel| channel.id == id)
    }

    fn find_to_write(&mut self, id: ConnectionId) -> Option<&mut Channel> {
        self.touch(slot_of(id)).filter(|channel| channel.id == id)
    }

    /// Reads the socket and runs the timers that are due. What happened comes from [`Self::poll`].
    pub fn receive(&mut self) {
        let now = Instant::now();
        (self.handshakes, self.strangers) = (0, None);
        let mut arrived = std::mem::take(&mut self.arrived);
        for _ in 0..MAX_BATCHES_AT_ONCE {
            let more = self.socket.receive(now, &mut arrived);
            arrived.drain(..).for_each(|(from, packet)| self.take_in(now, from, packet));
            if !more {
                break;
            }
        }
        self.arrived = arrived;
        for slot in 0..self.deadlines.len() {
            if self.deadlines[slot].is_some_and(|due| due <= now) {
                self.run_timers(now, slot);
            }
        }
    }

    fn run_timers(&mut self, now: Instant, slot: usize) {
        self.touch(slot);
        let Some(channel) = &mut self.channels[slot] else { return };
        // A packet just read may have put the deadline off.
        if channel.deadline().is_some_and(|due| due <= now) {
            channel.run_timers(now, &mut self.events);
            channel.read(now, &mut self.events);
        }
    }

    fn take_in(&mut self, now: Instant, from: SocketAddr, packet: BytesMut) {
        self.scratch.clear();
        match self.quic.handle(now, from, None, None, packet, &mut self.scratch) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                let Some(channel) = &mut self.channels[handle.0] else { return };
                channel.quic.handle_event(event);
                if channel.read(now, &mut self.events) {
                    self.touch(handle.0);
                } else {
                    self.deadlines[handle.0] = channel.deadline();
                }
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.admit(now, incoming),
            Some(DatagramEvent::Response(transmit)) => self.respond(now, &transmit),
            None => {}
        }
    }

    fn admit(&mut self, now: Instant, incoming: Incoming) {
        if self.quic.open_connections() >= MAX_CONNECTIONS {
            let refusal = self.quic.refuse(incoming, &mut self.scratch);
            return self.respond(now, &refusal);
        }
        let count = || self.channels.iter().flatten().filter(|channel| !channel.is_greeted()).count();
        let strangers = *self.strangers.get_or_insert_with(count);
        if strangers >= STRANGERS_UNCHALLENGED && incoming.may_retry() {
            return match self.quic.retry(incoming, &mut self.scratch) {
                Ok(challenge) => self.respond(now, &challenge),
                Err(error) => self.quic.ignore(error.into_incoming()),
            };
        }
        if self.handshakes >= MAX_HANDSHAKES_AT_ONCE || strangers >= MAX_STRANGERS {
            return self.quic.ignore(incoming);
        }
        self.handshakes += 1;
        self.strangers = Some(strangers + 1);
        match self.quic.accept(incoming, now, &mut self.scratch, None) {
            Ok((handle, quic)) => _ = self.insert(now, handle, quic, &wire::preamble()),
            Err(error) => error.response.iter().for_each(|refusal| self.respond(now, refusal)),
        }
    }

    fn respond(&mut self, now: Instant, transmit: &Transmit) {
        self.socket.queue(now, transmit.destination, &self.scratch[..transmit.size]);
    }

    /// The next thing that has happened.
    pub fn poll(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Queues an encoded reliable message.
    pub fn send_message(&mut self, id: ConnectionId, message: &[u8]) {
        if let Some(channel) = self.find_to_write(id) {
            channel.queue_message(message);
        }
    }

    /// Queues a datagram. If older ones are still waiting for room on the path, it pushes them out.
    pub fn send_datagram(&mut self, id: ConnectionId, datagram: Bytes) {
        if let Some(channel) = self.find_to_write(id) {
            channel.queue_datagram(datagram);
        }
    }

    /// Ends a connection. What is queued is sent once, and then the reason, at the next flush.
    pub fn close(&mut self, id: ConnectionId, ending: Ending) {
        let now = Instant::now();
        if self.find_to_write(id).is_some()
            && let Some(channel) = &mut self.channels[slot_of(id)]
        {
            channel.write(now, &mut self.socket, &mut self.scratch, &mut self.events);
            channel.close(now, &ending);
        }
    }

    /// Ends every connection and sends the reason.
    pub fn close_all(&mut self, ending: &Ending) {
        let ids: Vec<_> = self.channels.iter().flatten().map(|channel| channel.id).collect();
        ids.into_iter().for_each(|id| self.close(id, ending.clone()));
        self.flush();
    }

    /// Sends everything that is queued, as far as each path allows.
    pub fn flush(&mut self) {
        let now = Instant::now();
        let mut slots = std::mem::take(&mut self.to_flush);
        for slot in slots.drain(..) {
            let Some(channel) = &mut self.channels[slot] else { continue };
            channel.listed = false;
            while let Some(event) = channel.quic.poll_endpoint_events() {
                if let Some(answer) = self.quic.handle_event(ConnectionHandle(slot), event) {
                    channel.quic.handle_event(answer);
                }
            }
            if channel.quic.is_drained() {
                (self.channels[slot], self.deadlines[slot]) = (None, None);
            } else {
                channel.write(now, &mut self.socket, &mut self.scratch, &mut self.events);
                self.deadlines[slot] = channel.deadline();
            }
        }
        self.to_flush = slots;
        self.socket.send(now);
    }

    /// Sleeps until [`Self::receive`] has something to do, or `timeout` has passed.
    pub fn wait(&self, timeout: Duration) {
        let due = self.deadlines.iter().flatten().min();
        let until_due = due.map(|due| due.saturating_duration_since(Instant::now()));
        self.socket.wait(until_due.map_or(timeout, |until_due| until_due.min(timeout)));
    }

    /// What one connection has carried.
    pub fn traffic(&self, id: ConnectionId) -> Option<Traffic> {
        let stats = self.find(id)?.quic.stats();
        Some(Traffic {
            sent_bytes: stats.udp_tx.bytes,
            received_bytes: stats.udp_rx.bytes,
            sent_packets: stats.udp_tx.datagrams,
            received_packets: stats.udp_rx.datagrams,
        })
    }

    /// What the socket has carried, counting packets that an [`Impairment`] went on to lose.
    pub fn total_traffic(&self) -> Traffic {
        self.socket.traffic
    }

    /// The shortest round trip seen on a connection. The usual one includes waiting for a tick at each end.
    pub fn rtt(&self, id: ConnectionId) -> Option<Duration> {
        Some(self.find(id)?.quic.min_rtt())
    }
}

fn slot_of(id: ConnectionId) -> usize {
    (id.0 % (1 << SLOT_BITS)) as usize
}
