//! A UDP socket read and written many packets to a system call.
//!
//! quinn-udp also keeps track of local addresses, but it makes a system call for each packet to a different peer.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::ops::Range;
use std::time::{Duration, Instant};

use bytes::BytesMut;

use super::impairment::{DelayQueue, Impairment};
use super::packet::{Route, Traffic, is_datagram};

/// The buffers that every endpoint asks for. The default ones lose input between two ticks.
pub const BUFFER_BYTES: usize = 4 << 20;
const BATCH_PACKETS: usize = 64;
const MAX_PACKET_BYTES: usize = 1472;
/// Datagrams are dropped soon, so they share allocations of this size. QUIC may keep a packet, so each of those has its
/// own.
const SHARED_BYTES: usize = 32 << 10;

/// Why a socket's buffers are smaller than was asked.
#[derive(Debug, thiserror::Error)]
pub enum BufferError {
    #[error(
        "the system caps UDP buffers at {receive} bytes for receiving and {send} for sending, so a busy gateway \
         will lose packets; raise that with `sysctl -w net.core.rmem_max={wanted} net.core.wmem_max={wanted}`"
    )]
    Capped { wanted: usize, receive: usize, send: usize },
    #[error("cannot enlarge the UDP buffers: {0}")]
    Failed(#[from] io::Error),
}

pub(super) struct Socket {
    socket: UdpSocket,
    incoming: Box<[[u8; MAX_PACKET_BYTES]]>,
    outgoing: Vec<u8>,
    packets: Vec<(Route, Range<usize>)>,
    /// Datagrams, which go after QUIC's packets so as not to overtake the messages that they refer to.
    datagrams: Vec<(Route, Range<usize>)>,
    shared: BytesMut,
    delay_queues: Option<[DelayQueue; 2]>,
    traffic: Traffic,
}

impl Socket {
    pub(super) fn bind(address: SocketAddr, impairment: Option<Impairment>) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        dee_os::request_buffers(&socket, BUFFER_BYTES)?;
        Ok(Self {
            socket,
            incoming: vec![[0; MAX_PACKET_BYTES]; BATCH_PACKETS].into(),
            outgoing: Vec::new(),
            packets: Vec::new(),
            datagrams: Vec::new(),
            shared: BytesMut::new(),
            delay_queues: impairment.map(DelayQueue::pair),
            traffic: Traffic::default(),
        })
    }

    /// A server's socket. One that is bound to a single address has no need to ask where each packet was sent.
    pub(super) fn listen(address: SocketAddr) -> io::Result<Self> {
        let listener = Self::bind(address, None)?;
        if address.ip().to_canonical().is_unspecified() {
            dee_os::report_destinations(&listener.socket)?;
        }
        Ok(listener)
    }

    pub(super) fn request_buffers(&self, wanted: usize) -> Result<(), BufferError> {
        let [receive, send] = dee_os::request_buffers(&self.socket, wanted)?;
        if receive.min(send) < wanted { Err(BufferError::Capped { wanted, receive, send }) } else { Ok(()) }
    }

    pub(super) fn traffic(&self) -> Traffic {
        self.traffic
    }

    pub(super) fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Appends a batch of packets to `arrived`, and says whether more may be waiting.
    pub(super) fn receive(&mut self, now: Instant, arrived: &mut Vec<(Route, BytesMut)>) -> bool {
        let before = arrived.len();
        let mut count = 0;
        dee_os::receive_batch(&self.socket, &mut self.incoming, |from, local, packet| {
            count += 1;
            self.traffic.received_packets += 1;
            self.traffic.received_bytes += packet.len() as u64;
            if let Some(peer) = from.filter(|_| !packet.is_empty()) {
                arrived.push((
                    Route { peer, local },
                    if is_datagram(packet) {
                        copy_to_shared(&mut self.shared, packet)
                    } else {
                        packet.into()
                    },
                ));
            }
        });
        if let Some([inward, _]) = &mut self.delay_queues {
            arrived.drain(before..).for_each(|(from, packet)| inward.put(now, from, packet));
            arrived.extend(std::iter::from_fn(|| inward.take_due(now)));
        }
        count == BATCH_PACKETS
    }

    pub(super) fn queue(&mut self, now: Instant, to: Route, packet: &[u8]) {
        self.traffic.sent_packets += 1;
        self.traffic.sent_bytes += packet.len() as u64;
        match &mut self.delay_queues {
            Some([_, outward]) => outward.put(now, to, packet.into()),
            None => self.append(to, packet),
        }
    }

    /// Queues the packet that `write` appends to a buffer.
    pub(super) fn queue_datagram(&mut self, to: Route, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.outgoing.len();
        write(&mut self.outgoing);
        self.traffic.sent_packets += 1;
        self.traffic.sent_bytes += (self.outgoing.len() - start) as u64;
        self.datagrams.push((to, start..self.outgoing.len()));
    }

    fn append(&mut self, to: Route, packet: &[u8]) {
        let start = self.outgoing.len();
        self.outgoing.extend_from_slice(packet);
        self.packets.push((to, start..self.outgoing.len()));
    }

    /// Sends what is queued. What the kernel will not take is lost, as it might be on the way.
    pub(super) fn send(&mut self, now: Instant) {
        match &mut self.delay_queues {
            Some([_, outward]) => {
                self.datagrams.drain(..).for_each(|(to, at)| outward.put(now, to, self.outgoing[at].into()))
            }
            None => self.packets.append(&mut self.datagrams),
        }
        while let Some((to, packet)) =
            self.delay_queues.as_mut().and_then(|[_, outward]| outward.take_due(now))
        {
            self.append(to, &packet);
        }
        // One call has one local address. The sort is stable, so each peer's packets stay in order.
        self.packets.sort_by_key(|(route, _)| route.local);
        let mut sent = 0;
        while sent < self.packets.len() {
            let local = self.packets[sent].0.local;
            let batch = &self.packets[sent..self.packets.len().min(sent + BATCH_PACKETS)];
            let batch = &batch[..batch.partition_point(|(route, _)| route.local == local)];
            let batch = batch.iter().map(|(route, at)| (route.peer, &self.outgoing[at.clone()]));
            match dee_os::send_batch(&self.socket, local, batch).map_err(|error| error.kind()) {
                Ok(count) => sent += count,
                Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock) => break,
                // One unreachable address must not hold up the packets behind it.
                Err(_) => sent += 1,
            }
        }
        self.outgoing.clear();
        self.packets.clear();
    }

    /// Sleeps until there is a packet to read, a held one is due, a signal comes or `timeout` has passed.
    pub(super) fn wait(&self, timeout: Duration) {
        let due = self.delay_queues.iter().flatten().filter_map(DelayQueue::next_due).min();
        let timeout = due.map_or(timeout, |due| timeout.min(due.saturating_duration_since(Instant::now())));
        dee_os::wait_for_packet(&self.socket, timeout);
    }
}

fn copy_to_shared(shared: &mut BytesMut, packet: &[u8]) -> BytesMut {
    if shared.capacity() < packet.len() {
        shared.reserve(SHARED_BYTES);
    }
    shared.extend_from_slice(packet);
    shared.split()
}
