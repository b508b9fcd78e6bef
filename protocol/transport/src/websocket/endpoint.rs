//! Any number of WebSockets behind one poller. Only those with something to do are touched.

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use bytes::Bytes;
use dee_model::ids::ConnectionId;
use dee_model::protocol::ConnectionProtocol;
use dee_model::rate::AddressPrefix;
use mio::{Events, Interest, Poll, Token};
use quinn_proto::Side;
use rustls::ServerConnection;
use slab::Slab;

use super::connection::Connection;
use super::socket::Socket;
use crate::address_limit::AddressLimit;
use crate::event::{CloseReason, Event};
use crate::quic::Traffic;

/// As many as a QUIC endpoint holds. Past it, a new one is told that the server is full.
const MAX_CONNECTIONS: usize = 20_000;
/// Open files that are left for the process's HTTP connections and links.
const RESERVED_FILES: u64 = 768;
/// Sockets that may wait for the next tick, and refused ones that may linger. Further ones are dropped.
const MAX_EXTRA_SOCKETS: usize = 128;
/// A connection's id is this bit, which no QUIC connection's has, and a serial number above its index.
const ID_MARK: u64 = 1 << 63;
const INDEX_BITS: u32 = 16;
const _: () = assert!(MAX_CONNECTIONS + MAX_EXTRA_SOCKETS <= 1 << INDEX_BITS);
const TIMER_INTERVAL: Duration = Duration::from_millis(250);
const DIAL_TIMEOUT: Duration = Duration::from_secs(2);
const FULL: &str = "This server is full. Try again later.";

/// A socket whose WebSocket handshake has been answered.
pub struct UpgradedSocket {
    pub stream: TcpStream,
    pub tls: Option<Box<ServerConnection>>,
    /// What was read from it beyond the handshake.
    pub read_ahead: Vec<u8>,
    /// The client's address, which behind a proxy is not the socket's.
    pub peer: SocketAddr,
}

/// Hands sockets to a [`WebSocketEndpoint`], from any thread.
#[derive(Clone)]
pub struct WebSocketAcceptor(SyncSender<UpgradedSocket>);

impl WebSocketAcceptor {
    /// If the endpoint is too far behind, the socket is closed and its client dials again.
    pub fn accept(&self, socket: UpgradedSocket) {
        _ = self.0.try_send(socket);
    }
}

struct Slot {
    connection: Connection,
    peer: SocketAddr,
    /// Whether it counts against its address's limit.
    is_counted: bool,
    is_in_to_read: bool,
    is_in_to_flush: bool,
}

/// A gateway's WebSockets, or those of any number of bots.
///
/// A call that names a connection which has ended does nothing.
pub struct WebSocketEndpoint {
    protocol: ConnectionProtocol,
    capacity: usize,
    address_limit: AddressLimit,
    acceptor: WebSocketAcceptor,
    arrivals: Receiver<UpgradedSocket>,
    poll: Poll,
    readiness: Events,
    slots: Slab<Slot>,
    serial: u64,
    to_read: Vec<usize>,
    to_flush: Vec<usize>,
    timers_due: Instant,
    events: VecDeque<Event>,
    /// What connections that have gone carried.
    past_traffic: Traffic,
}

impl WebSocketEndpoint {
    /// This raises the process's limit on open files, since each connection is one.
    pub fn new(protocol: ConnectionProtocol, address_limit: AddressLimit) -> io::Result<Self> {
        let files = dee_os::raise_open_file_limit()?.saturating_sub(RESERVED_FILES);
        let (sender, arrivals) = mpsc::sync_channel(MAX_EXTRA_SOCKETS);
        Ok(Self {
            protocol,
            capacity: files.min(MAX_CONNECTIONS as u64) as usize,
            address_limit,
            acceptor: WebSocketAcceptor(sender),
            arrivals,
            poll: Poll::new()?,
            readiness: Events::with_capacity(MAX_CONNECTIONS),
            slots: Slab::new(),
            serial: 0,
            to_read: Vec::new(),
            to_flush: Vec::new(),
            timers_due: Instant::now(),
            events: VecDeque::new(),
            past_traffic: Traffic::default(),
        })
    }

    pub fn acceptor(&self) -> WebSocketAcceptor {
        self.acceptor.clone()
    }

    /// Whether an id is a WebSocket's, and so not a QUIC connection's.
    pub fn owns(id: ConnectionId) -> bool {
        id.0 & ID_MARK != 0
    }

    /// Connects to a gateway's plain HTTP port, and waits for the handshake. It is for bots and tests.
    pub fn connect(&mut self, server: SocketAddr) -> io::Result<ConnectionId> {
        let stream = TcpStream::connect_timeout(&server, DIAL_TIMEOUT)?;
        stream.set_read_timeout(Some(DIAL_TIMEOUT))?;
        // A server says nothing until it has heard the client's preamble, so nothing is read ahead.
        tungstenite::client(format!("ws://{server}/connect"), &stream)
            .map_err(|error| io::Error::other(error.to_string()))?;
        let socket = UpgradedSocket { stream, tls: None, read_ahead: Vec::new(), peer: server };
        let index = self.insert(Instant::now(), socket, Side::Client)?;
        Ok(self.slots[index].connection.id())
    }

    /// Takes new sockets, reads those that are ready and runs the timers. [`Self::poll`] returns the resulting events.
    pub fn receive(&mut self) {
        let now = Instant::now();
        for socket in Vec::from_iter(self.arrivals.try_iter().take(MAX_EXTRA_SOCKETS)) {
            self.admit(now, socket);
        }
        if self.slots.is_empty() {
            return;
        }
        self.wait(Duration::ZERO);
        for index in std::mem::take(&mut self.to_read) {
            let Some(slot) = self.slots.get_mut(index) else { continue };
            slot.connection.read(now, &mut self.events);
            slot.is_in_to_read = slot.connection.socket().is_readable();
            self.to_read.extend(slot.is_in_to_read.then_some(index));
            self.mark_for_flush(index);
        }
        if now >= self.timers_due {
            self.timers_due = now + TIMER_INTERVAL;
            for index in Vec::from_iter(self.slots.iter().map(|(index, _)| index)) {
                self.slots[index].connection.run_timers(now, &mut self.events);
                self.mark_for_flush(index);
            }
        }
    }

    /// Sleeps until a socket is ready, or `timeout` has passed.
    pub fn wait(&mut self, timeout: Duration) {
        // Only a signal makes this fail, and the next call then reports the same sockets.
        _ = self.poll.poll(&mut self.readiness, Some(timeout));
        for readiness in &self.readiness {
            let Some(slot) = self.slots.get_mut(readiness.token().0) else { continue };
            slot.connection.socket_mut().note_readiness(readiness);
            if !std::mem::replace(&mut slot.is_in_to_read, true) {
                self.to_read.push(readiness.token().0);
            }
        }
    }

    pub fn poll(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Queues an encoded reliable message.
    pub fn send_message(&mut self, id: ConnectionId, message: &[u8]) {
        if let Some(connection) = self.open_for_sending(id) {
            connection.queue_message(message);
        }
    }

    /// Queues a datagram, in place of any that has yet to go.
    pub fn send_datagram(&mut self, id: ConnectionId, datagram: Bytes) {
        if let Some(connection) = self.open_for_sending(id) {
            connection.queue_datagram(datagram);
        }
    }

    /// Ends a connection. What is queued is sent, and then the reason.
    pub fn close(&mut self, id: ConnectionId, reason: CloseReason) {
        if let Some(connection) = self.open_for_sending(id) {
            connection.close(Instant::now(), reason);
        }
    }

    /// Ends every connection and sends the reason.
    pub fn close_all(&mut self, reason: &CloseReason) {
        for id in Vec::from_iter(self.slots.iter().map(|(_, slot)| slot.connection.id())) {
            self.close(id, reason.clone());
        }
        self.flush();
    }

    /// Sends everything that is queued, as far as each path allows.
    pub fn flush(&mut self) {
        let now = Instant::now();
        for index in std::mem::take(&mut self.to_flush) {
            let slot = &mut self.slots[index];
            slot.is_in_to_flush = slot.connection.write(now, &mut self.events);
            if !slot.connection.is_open() && std::mem::take(&mut slot.is_counted) {
                self.address_limit.release(AddressPrefix::of(slot.peer.ip()));
            }
            if slot.connection.is_finished() {
                self.past_traffic += self.slots.remove(index).connection.socket().traffic();
                self.to_read.retain(|other| *other != index);
            } else if slot.is_in_to_flush {
                self.to_flush.push(index);
            }
        }
    }

    pub fn peer(&self, id: ConnectionId) -> Option<SocketAddr> {
        Some(self.slot(id)?.peer)
    }

    pub fn traffic(&self, id: ConnectionId) -> Option<Traffic> {
        Some(self.slot(id)?.connection.socket().traffic())
    }

    pub fn total_traffic(&self) -> Traffic {
        let mut total = self.past_traffic;
        self.slots.iter().for_each(|(_, slot)| total += slot.connection.socket().traffic());
        total
    }

    /// The shortest recent round trip on a connection.
    pub fn rtt(&self, id: ConnectionId) -> Option<Duration> {
        self.slot(id)?.connection.min_rtt()
    }

    fn admit(&mut self, now: Instant, socket: UpgradedSocket) {
        let (others, prefix) = (self.slots.len(), AddressPrefix::of(socket.peer.ip()));
        if others >= self.capacity + MAX_EXTRA_SOCKETS {
            return;
        }
        let Ok(index) = self.insert(now, socket, Side::Server) else { return };
        let refusal = if others >= self.capacity {
            Some(FULL.to_owned())
        } else {
            self.address_limit.acquire(prefix).err().map(|error| error.to_string())
        };
        let slot = &mut self.slots[index];
        slot.is_counted = refusal.is_none();
        refusal.into_iter().for_each(|reason| slot.connection.close(now, CloseReason::Refused(reason)));
    }

    fn insert(&mut self, now: Instant, socket: UpgradedSocket, side: Side) -> io::Result<usize> {
        let UpgradedSocket { stream, tls, read_ahead, peer } = socket;
        stream.set_nonblocking(true)?;
        stream.set_nodelay(true)?;
        let (mut stream, index) = (mio::net::TcpStream::from_std(stream), self.slots.vacant_key());
        self.poll.registry().register(&mut stream, Token(index), Interest::READABLE)?;
        self.serial += 1;
        let id = ConnectionId(ID_MARK | self.serial << INDEX_BITS | index as u64);
        let connection =
            Connection::new(id, self.protocol, side, (Socket::new(stream, tls), read_ahead), now);
        self.slots.insert(Slot {
            connection,
            peer,
            is_counted: false,
            is_in_to_read: true,
            is_in_to_flush: false,
        });
        self.to_read.push(index);
        self.mark_for_flush(index);
        Ok(index)
    }

    fn slot(&self, id: ConnectionId) -> Option<&Slot> {
        self.slots.get(index_of(id)).filter(|slot| slot.connection.id() == id && slot.connection.is_open())
    }

    fn open_for_sending(&mut self, id: ConnectionId) -> Option<&mut Connection> {
        self.slot(id)?;
        self.mark_for_flush(index_of(id));
        Some(&mut self.slots[index_of(id)].connection)
    }

    fn mark_for_flush(&mut self, index: usize) {
        if !std::mem::replace(&mut self.slots[index].is_in_to_flush, true) {
            self.to_flush.push(index);
        }
    }
}

fn index_of(id: ConnectionId) -> usize {
    (id.0 % (1 << INDEX_BITS)) as usize
}
