//! An endpoint's connections. Only those with something to do are touched.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use dee_model::ids::ConnectionId;
use dee_model::protocol::ConnectionProtocol;
use quinn_proto::{ConnectionEvent, ConnectionHandle};
use rustc_hash::FxHashMap;

use super::connection::{Application, Connection};
use super::datagram::{self, ChannelId, DatagramChannel, Outcome};
use super::handshake_gate::{HandshakeGate, Permit};
use super::packet::Traffic;
use super::socket::Socket;
use crate::event::{CloseReason, Event};
use crate::message_stream::check_datagram;

/// Connections on one socket. Past it, a new one is refused.
pub(super) const MAX_CONNECTIONS: usize = 50_000;
/// A connection's id is a serial number above this many bits of its index.
const INDEX_BITS: u32 = 16;
const _: () = assert!(MAX_CONNECTIONS <= 1 << INDEX_BITS);

struct Slot {
    connection: Connection,
    /// Whether it is in `to_flush`.
    is_dirty: bool,
    /// Only an accepted connection has one.
    permit: Option<Permit>,
}

pub(super) struct ConnectionTable {
    protocol: ConnectionProtocol,
    /// Indexed by quinn's handle.
    slots: Vec<Option<Box<Slot>>>,
    /// These three are kept apart from the slots, so that a datagram or a tick reads little memory.
    channels: Vec<Option<DatagramChannel>>,
    deadlines: Vec<Option<Instant>>,
    channel_deadlines: Vec<Option<Instant>>,
    /// The ids are drawn from TLS secrets, so no client can make them collide.
    index_by_channel: FxHashMap<ChannelId, usize>,
    to_flush: Vec<usize>,
    /// Channels that have messages to send, or need a new deadline.
    channels_to_flush: Vec<usize>,
    events: VecDeque<Event>,
    scratch: Vec<u8>,
    serial: u64,
}

impl ConnectionTable {
    pub(super) fn new(protocol: ConnectionProtocol) -> Self {
        Self {
            protocol,
            slots: Vec::new(),
            channels: Vec::new(),
            deadlines: Vec::new(),
            channel_deadlines: Vec::new(),
            index_by_channel: FxHashMap::default(),
            to_flush: Vec::new(),
            channels_to_flush: Vec::new(),
            events: VecDeque::new(),
            scratch: Vec::new(),
            serial: 0,
        }
    }

    /// Adds a connection, whose stream will begin with `opening`.
    pub(super) fn insert(
        &mut self,
        now: Instant,
        (ConnectionHandle(index), quic): (ConnectionHandle, quinn_proto::Connection),
        application: Application,
        opening: &[u8],
        permit: Option<Permit>,
    ) -> ConnectionId {
        if index >= self.slots.len() {
            self.slots.resize_with(index + 1, || None);
            self.channels.resize_with(index + 1, || None);
            self.deadlines.resize(index + 1, None);
            self.channel_deadlines.resize(index + 1, None);
        }
        self.serial += 1;
        let id = ConnectionId(self.serial << INDEX_BITS | index as u64);
        let connection = Connection::new(id, quic, self.protocol, application, opening, now);
        self.slots[index] = Some(Box::new(Slot { connection, is_dirty: false, permit }));
        self.mark_dirty(index);
        id
    }

    /// Reads what the packets that began a connection have brought, so that its first answer can be complete.
    pub(super) fn read_first_packets(&mut self, now: Instant, id: ConnectionId, gate: &mut HandshakeGate) {
        self.read(now, index_of(id), gate);
    }

    pub(super) fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    pub(super) fn receive_quic(
        &mut self,
        now: Instant,
        ConnectionHandle(index): ConnectionHandle,
        event: ConnectionEvent,
        gate: &mut HandshakeGate,
    ) {
        let Some(connection) = self.mark_dirty(index) else { return };
        connection.handle(event);
        self.channels[index].iter_mut().for_each(|channel| channel.note_received(now));
        self.read(now, index, gate);
    }

    pub(super) fn receive_datagram(
        &mut self,
        now: Instant,
        from: SocketAddr,
        packet: BytesMut,
        socket: &mut Socket,
        gate: &mut HandshakeGate,
    ) {
        let Some(&index) = datagram::channel_id_of(&packet).and_then(|id| self.index_by_channel.get(id))
        else {
            return;
        };
        let Some(channel) = &mut self.channels[index] else { return };
        let outcome = channel.receive(now, from, packet, socket);
        self.apply(now, index, outcome, gate);
    }

    pub(super) fn run_timers(&mut self, now: Instant, socket: &mut Socket, gate: &mut HandshakeGate) {
        for index in 0..self.deadlines.len() {
            if self.deadlines[index].is_some_and(|due| due <= now) {
                self.run_timers_of(now, index, gate);
            }
            if self.channel_deadlines[index].take_if(|due| *due <= now).is_some() {
                self.run_channel_timers(now, index, socket, gate);
            }
        }
    }

    /// When [`Self::run_timers`] next has something to do.
    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.deadlines.iter().chain(&self.channel_deadlines).flatten().copied().min()
    }

    pub(super) fn send_message(&mut self, id: ConnectionId, message: &[u8]) {
        let index = index_of(id);
        if let Some(channel) = channel_of(&mut self.channels, id) {
            let is_listed = channel.sender().unsent_bytes() > 0;
            if channel.try_queue_message(message) {
                self.channels_to_flush.extend((!is_listed).then_some(index));
            } else if let Some(slot) = &mut self.slots[index] {
                channel.sender().send_on_stream(message, slot.connection.messages_mut());
                self.mark_dirty(index);
            }
        } else if let Some(connection) = self.mark_dirty(index).filter(|connection| connection.id() == id) {
            connection.queue_message(message);
        }
    }

    pub(super) fn send_datagram(&mut self, id: ConnectionId, datagram: &[u8], socket: &mut Socket) {
        if let Some(channel) = channel_of(&mut self.channels, id) {
            channel.send(datagram, socket);
        } else if let Some(connection) = self.mark_dirty(index_of(id)).filter(|found| found.id() == id) {
            connection.queue_datagram(Instant::now(), datagram);
        }
    }

    pub(super) fn set_patient(&mut self, id: ConnectionId, is_patient: bool) {
        if let Some(channel) = channel_of(&mut self.channels, id) {
            channel.set_patient(Instant::now(), is_patient);
            self.channel_deadlines[index_of(id)] = channel.deadline();
        }
    }

    pub(super) fn close(
        &mut self,
        id: ConnectionId,
        reason: &CloseReason,
        socket: &mut Socket,
        gate: &mut HandshakeGate,
    ) {
        let (now, index) = (Instant::now(), index_of(id));
        if self.mark_dirty(index).is_some_and(|connection| connection.id() == id)
            && let Some(slot) = &mut self.slots[index]
        {
            if let Some(channel) = &mut self.channels[index] {
                channel.sender().move_to_stream(slot.connection.messages_mut());
            }
            slot.connection.write(now, false, socket, &mut self.scratch, &mut self.events);
            slot.connection.close(now, reason);
            self.release_if_ended(index, gate);
        }
    }

    /// Queues on the socket what each dirty connection has to send, and removes those that QUIC has finished with.
    pub(super) fn flush(
        &mut self,
        now: Instant,
        quic: &mut quinn_proto::Endpoint,
        socket: &mut Socket,
        gate: &mut HandshakeGate,
    ) {
        let mut dirty = std::mem::take(&mut self.to_flush);
        for index in dirty.drain(..) {
            let Some(Slot { connection, is_dirty, .. }) = self.slots[index].as_deref_mut() else { continue };
            *is_dirty = false;
            connection.exchange_events(quic, ConnectionHandle(index));
            let lossy = self.channels[index].as_ref().is_some_and(DatagramChannel::is_lossy);
            connection.write(now, lossy, socket, &mut self.scratch, &mut self.events);
            self.deadlines[index] = connection.deadline();
            let drained = connection.quic().is_drained();
            self.release_if_ended(index, gate);
            if drained {
                (self.slots[index], self.deadlines[index]) = (None, None);
            }
        }
        self.to_flush = dirty;
        for index in self.channels_to_flush.drain(..) {
            let Some(channel) = &mut self.channels[index] else { continue };
            channel.flush(now, socket);
            self.channel_deadlines[index] = channel.deadline();
        }
    }

    pub(super) fn ids(&self) -> Vec<ConnectionId> {
        self.slots.iter().flatten().map(|slot| slot.connection.id()).collect()
    }

    pub(super) fn peer(&self, id: ConnectionId) -> Option<SocketAddr> {
        let connection = self.get(id).filter(|found| found.is_established() && !found.has_ended())?;
        let channel = self.channels[index_of(id)].as_ref();
        Some(channel.map_or_else(|| connection.quic().remote_address(), DatagramChannel::peer))
    }

    pub(super) fn traffic(&self, id: ConnectionId) -> Option<Traffic> {
        let stats = self.get(id)?.quic().stats();
        let datagrams =
            self.channels[index_of(id)].as_ref().map(DatagramChannel::traffic).unwrap_or_default();
        Some(Traffic {
            sent_bytes: stats.udp_tx.bytes + datagrams.sent_bytes,
            received_bytes: stats.udp_rx.bytes + datagrams.received_bytes,
            sent_packets: stats.udp_tx.datagrams + datagrams.sent_packets,
            received_packets: stats.udp_rx.datagrams + datagrams.received_packets,
        })
    }

    pub(super) fn min_rtt(&self, id: ConnectionId) -> Option<Duration> {
        Some(self.get(id)?.quic().min_rtt())
    }

    fn get(&self, id: ConnectionId) -> Option<&Connection> {
        Some(&self.slots.get(index_of(id))?.as_ref()?.connection).filter(|connection| connection.id() == id)
    }

    /// Puts a connection on the list to flush, and returns it.
    fn mark_dirty(&mut self, index: usize) -> Option<&mut Connection> {
        let slot = self.slots.get_mut(index)?.as_deref_mut()?;
        if !std::mem::replace(&mut slot.is_dirty, true) {
            self.to_flush.push(index);
        }
        Some(&mut slot.connection)
    }

    fn apply(&mut self, now: Instant, index: usize, outcome: Outcome, gate: &mut HandshakeGate) {
        match outcome {
            Outcome::Nothing => {}
            Outcome::Datagram(datagram) => {
                if let Err(error) = check_datagram(&self.protocol, &datagram) {
                    self.fail(now, index, CloseReason::Refused(error.to_string()), gate);
                } else if let Some(channel) = &self.channels[index] {
                    self.events.push_back(Event::Datagram(channel.connection(), datagram.freeze()));
                }
            }
            Outcome::Packed(payload) => {
                let (Some(channel), Some(slot)) = (&mut self.channels[index], &mut self.slots[index]) else {
                    return;
                };
                let unpacked = channel.unpack(now, payload, slot.connection.messages_mut(), &mut self.events);
                self.channel_deadlines[index] = channel.deadline();
                let outcome = match unpacked {
                    Ok(datagram) => datagram.map_or(Outcome::Nothing, Outcome::Datagram),
                    Err(error) => Outcome::Closed(CloseReason::Refused(error.to_string())),
                };
                self.apply(now, index, outcome, gate);
            }
            Outcome::PingQuic => self.mark_dirty(index).into_iter().for_each(Connection::ping),
            Outcome::Closed(reason) => self.fail(now, index, reason, gate),
        }
    }

    fn fail(&mut self, now: Instant, index: usize, reason: CloseReason, gate: &mut HandshakeGate) {
        self.mark_dirty(index);
        if let Some(slot) = &mut self.slots[index] {
            slot.connection.fail(now, reason, &mut self.events);
        }
        self.release_if_ended(index, gate);
    }

    fn run_timers_of(&mut self, now: Instant, index: usize, gate: &mut HandshakeGate) {
        self.mark_dirty(index);
        let Some(slot) = &mut self.slots[index] else { return };
        // A packet just read may have put the deadline off.
        if slot.connection.deadline().is_some_and(|due| due <= now) {
            slot.connection.run_timers(now, &mut self.events);
            self.read(now, index, gate);
        }
    }

    /// A channel's deadline is not put off as packets arrive, so there may be nothing to do.
    fn run_channel_timers(
        &mut self,
        now: Instant,
        index: usize,
        socket: &mut Socket,
        gate: &mut HandshakeGate,
    ) {
        let (Some(channel), Some(slot)) = (&mut self.channels[index], &mut self.slots[index]) else { return };
        self.channels_to_flush.push(index);
        let outcome = channel.probe(now, socket);
        if channel.sender().timeout_at().is_some_and(|due| due <= now) {
            channel.sender().time_out(now, slot.connection.quic().rtt(), slot.connection.messages_mut());
            self.mark_dirty(index);
        }
        self.apply(now, index, outcome, gate);
    }

    /// Turns what a connection has received into events. One that has just been established is closed if its
    /// address is over the limit. Otherwise, if it is native, it gets its datagram channel.
    fn read(&mut self, now: Instant, index: usize, gate: &mut HandshakeGate) {
        let Some(Slot { connection, permit, .. }) = self.slots[index].as_deref_mut() else { return };
        let (was_established, events_before) = (connection.is_established(), self.events.len());
        connection.read(now, &mut self.events);
        if !was_established && connection.is_established() && !connection.has_ended() {
            if let Some(Err(error)) = permit.as_mut().map(|permit| gate.establish(permit)) {
                self.events.truncate(events_before);
                connection.close(now, &CloseReason::Refused(error.to_string()));
            } else if !connection.is_webtransport() {
                let channel =
                    DatagramChannel::new(now, connection.id(), connection.quic(), connection.messages());
                if let Entry::Vacant(entry) = self.index_by_channel.entry(channel.id()) {
                    self.channel_deadlines[index] = channel.deadline();
                    self.channels[*entry.insert(index)] = Some(channel);
                } else {
                    let reason = CloseReason::Lost("two connections drew one name".to_owned());
                    connection.fail(now, reason, &mut self.events);
                }
            }
        }
        if let Some(channel) = self.channels[index].as_mut().filter(|_| self.events.len() > events_before) {
            channel.note_delivered(connection.messages());
        }
        self.release_if_ended(index, gate);
    }

    /// Frees the datagram channel and the permit of a connection that has ended. QUIC keeps it a little longer.
    fn release_if_ended(&mut self, index: usize, gate: &mut HandshakeGate) {
        let Some(slot) = self.slots[index].as_mut().filter(|slot| slot.connection.has_ended()) else {
            return;
        };
        slot.permit.take().into_iter().for_each(|permit| gate.release(permit));
        if let Some(channel) = self.channels[index].take() {
            self.index_by_channel.remove(&channel.id());
        }
    }
}

fn channel_of(channels: &mut [Option<DatagramChannel>], id: ConnectionId) -> Option<&mut DatagramChannel> {
    channels.get_mut(index_of(id))?.as_mut().filter(|channel| channel.connection() == id)
}

fn index_of(id: ConnectionId) -> usize {
    (id.0 % (1 << INDEX_BITS)) as usize
}
