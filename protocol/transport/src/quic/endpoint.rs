//! One socket and all its connections. Only those with something to do are touched.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use quinn_proto::{Connection, ConnectionHandle};

use super::channel::Channel;
use super::door::Door;
use super::lane::{Lane, LaneName};
use super::socket::{BufferError, Route, Socket};
use super::{Ending, Event, Identity, Impairment, Traffic, Trust, tuning};
use dee_client_protocol::CLIENT_PROTOCOL_VERSION;
use dee_model::ids::ConnectionId;
use dee_model::wire;

/// Connections on one socket. Past it, a new one is refused.
pub(super) const MAX_CONNECTIONS: usize = 20_000;
/// A connection's id is a serial number above this many bits of its slot.
const SLOT_BITS: u32 = 16;
const _: () = assert!(MAX_CONNECTIONS <= 1 << SLOT_BITS);

/// A UDP socket with QUIC connections on it: a gateway's, or those of any number of clients.
///
/// A call that names a connection which has ended does nothing.
pub struct Endpoint {
    pub(super) quic: quinn_proto::Endpoint,
    pub(super) socket: Socket,
    pub(super) door: Door,
    /// By quinn's handle.
    pub(super) channels: Vec<Option<Box<Channel>>>,
    /// These two are kept apart from the channels, so that a datagram or a tick reads little memory.
    pub(super) lanes: Vec<Option<Lane>>,
    pub(super) deadlines: Vec<Option<Instant>>,
    pub(super) lane_slots: HashMap<LaneName, usize>,
    pub(super) events: VecDeque<Event>,
    pub(super) arrived: Vec<(Route, BytesMut)>,
    pub(super) scratch: Vec<u8>,
    /// Whether it has made connections, as against accepting them.
    pub(super) dials: bool,
    to_flush: Vec<usize>,
    serial: u64,
}

impl Endpoint {
    /// A server. Port 0 picks a free port.
    pub fn listen(address: SocketAddr, identity: &Identity) -> io::Result<Self> {
        Self::listen_as(address, identity, None)
    }

    /// A server that has a certificate from an authority too, for clients that know it by name.
    pub fn listen_as(address: SocketAddr, identity: &Identity, named: Option<&Identity>) -> io::Result<Self> {
        let socket = Socket::listen(address)?;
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
            door: Door::default(),
            lanes: Vec::new(),
            lane_slots: HashMap::new(),
            dials: false,
        }
    }

    /// Sets how many connections any one address may have, in place of a large number and no limit for loopback.
    pub fn limit_each_address(&mut self, connections: Option<NonZeroUsize>) {
        self.door.limit = connections;
    }

    /// An address that has been refused for having too many connections since the last call.
    pub fn take_crowded_address(&mut self) -> Option<IpAddr> {
        self.door.crowded.take()
    }

    /// Asks for the socket's buffers to be this large, and says so if they are not.
    pub fn request_buffers(&self, bytes: usize) -> Result<(), BufferError> {
        self.socket.request_buffers(bytes)
    }

    /// The socket's own address.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.address()
    }

    /// Starts a connection to a server. Messages may be queued on it at once.
    pub fn connect(&mut self, server: SocketAddr, trust: impl Into<Trust>) -> io::Result<ConnectionId> {
        self.connect_with_opening(server, trust, &wire::preamble(CLIENT_PROTOCOL_VERSION))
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
        self.dials = true;
        Ok(self.insert(now, handle, quic, opening).id)
    }

    pub(super) fn insert(
        &mut self,
        now: Instant,
        handle: ConnectionHandle,
        quic: Connection,
        opening: &[u8],
    ) -> &mut Channel {
        let slot = handle.0;
        if slot >= self.channels.len() {
            self.channels.resize_with(slot + 1, || None);
            self.lanes.resize_with(slot + 1, || None);
            self.deadlines.resize(slot + 1, None);
        }
        self.serial += 1;
        let id = ConnectionId(self.serial << SLOT_BITS | slot as u64);
        self.channels[slot] = Some(Box::new(Channel::new(id, quic, opening, now)));
        self.touch(slot).expect("it has just been put there")
    }

    /// The channel in a slot, put on the list to flush.
    pub(super) fn touch(&mut self, slot: usize) -> Option<&mut Channel> {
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

    /// Frees the lane and the place at the door of a connection that has ended. QUIC lingers a little longer.
    pub(super) fn let_go_if_ended(&mut self, slot: usize) {
        let Some(channel) = self.channels[slot].as_mut().filter(|channel| channel.has_ended()) else {
            return;
        };
        channel.pass.take().into_iter().for_each(|pass| self.door.release(pass));
        if let Some(lane) = self.lanes[slot].take() {
            self.lane_slots.remove(&lane.name);
        }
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

    /// Queues a datagram. Nothing holds it back, so the caller must not send more than the path will take.
    pub fn send_datagram(&mut self, id: ConnectionId, datagram: Bytes) {
        if let Some(Some(lane)) = self.lanes.get_mut(slot_of(id))
            && lane.id == id
        {
            lane.send(&datagram, &mut self.socket);
        }
    }

    /// Ends a connection. What is queued is sent once, and then the reason, at the next flush.
    pub fn close(&mut self, id: ConnectionId, ending: Ending) {
        let now = Instant::now();
        if self.find_to_write(id).is_some()
            && let Some(channel) = &mut self.channels[slot_of(id)]
        {
            channel.write(now, false, &mut self.socket, &mut self.scratch, &mut self.events);
            channel.close(now, &ending);
            self.let_go_if_ended(slot_of(id));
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
            let lossy = self.lanes[slot].as_ref().is_some_and(Lane::is_lossy);
            channel.write(now, lossy, &mut self.socket, &mut self.scratch, &mut self.events);
            self.deadlines[slot] = channel.deadline();
            let drained = channel.quic.is_drained();
            self.let_go_if_ended(slot);
            if drained {
                (self.channels[slot], self.deadlines[slot]) = (None, None);
            }
        }
        self.to_flush = slots;
        self.socket.send(now);
    }

    /// Sleeps until [`Self::receive`] has something to do, or `timeout` has passed.
    pub fn wait(&self, timeout: Duration) {
        let probes = self.lanes.iter().flatten().filter_map(Lane::probe_at);
        let handshakes = (!self.door.queue.is_empty()).then(Instant::now);
        let due = self.deadlines.iter().flatten().copied().chain(probes).chain(handshakes).min();
        let until_due = due.map(|due| due.saturating_duration_since(Instant::now()));
        self.socket.wait(until_due.map_or(timeout, |until_due| until_due.min(timeout)));
    }

    /// Where the other end of a connection is, once it has connected.
    pub fn peer(&self, id: ConnectionId) -> Option<SocketAddr> {
        self.lanes.get(slot_of(id))?.as_ref().filter(|lane| lane.id == id).map(Lane::peer)
    }

    /// What one connection has carried.
    pub fn traffic(&self, id: ConnectionId) -> Option<Traffic> {
        let stats = self.find(id)?.quic.stats();
        let lane = self.lanes[slot_of(id)].as_ref().map(|lane| lane.traffic).unwrap_or_default();
        Some(Traffic {
            sent_bytes: stats.udp_tx.bytes + lane.sent_bytes,
            received_bytes: stats.udp_rx.bytes + lane.received_bytes,
            sent_packets: stats.udp_tx.datagrams + lane.sent_packets,
            received_packets: stats.udp_rx.datagrams + lane.received_packets,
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
