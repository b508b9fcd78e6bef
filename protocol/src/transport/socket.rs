//! A UDP socket read and written many packets to a system call.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::ops::Range;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use socket2::SockRef;

use super::Traffic;
use super::impairment::{DelayLine, Impairment};
use super::lane::is_for_a_lane;

/// The default buffers lose input between two ticks. The kernel grants up to `net.core.rmem_max`.
const BUFFER_BYTES: usize = 4 << 20;
const BATCH_PACKETS: usize = 64;
const MAX_PACKET_BYTES: usize = 1472;
/// Datagrams are soon dropped, so they share allocations of this size. QUIC may keep a packet, which has its own.
const SHARED_BYTES: usize = 32 << 10;

pub(super) struct Socket {
    socket: UdpSocket,
    incoming: Box<[[u8; MAX_PACKET_BYTES]]>,
    outgoing: Vec<u8>,
    packets: Vec<(SocketAddr, Range<usize>)>,
    /// Datagrams, which go after QUIC's packets so as not to overtake the messages that they refer to.
    last: Vec<(SocketAddr, Range<usize>)>,
    shared: BytesMut,
    lines: Option<[DelayLine; 2]>,
    pub(super) traffic: Traffic,
}

impl Socket {
    pub(super) fn bind(address: SocketAddr, impairment: Option<Impairment>) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        SockRef::from(&socket).set_recv_buffer_size(BUFFER_BYTES)?;
        SockRef::from(&socket).set_send_buffer_size(BUFFER_BYTES)?;
        Ok(Self {
            socket,
            incoming: vec![[0; MAX_PACKET_BYTES]; BATCH_PACKETS].into(),
            outgoing: Vec::new(),
            packets: Vec::new(),
            last: Vec::new(),
            shared: BytesMut::new(),
            lines: impairment.map(DelayLine::pair),
            traffic: Traffic::default(),
        })
    }

    pub(super) fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Appends a batch of packets to `arrived`, and says whether more may be waiting.
    pub(super) fn receive(&mut self, now: Instant, arrived: &mut Vec<(SocketAddr, BytesMut)>) -> bool {
        let before = arrived.len();
        let mut count = 0;
        dee_os::receive_batch(&self.socket, &mut self.incoming, |from, packet| {
            count += 1;
            self.traffic.received_packets += 1;
            self.traffic.received_bytes += packet.len() as u64;
            if let Some(from) = from.filter(|_| !packet.is_empty()) {
                arrived.push((
                    from,
                    if is_for_a_lane(packet) { share(&mut self.shared, packet) } else { packet.into() },
                ));
            }
        });
        if let Some([inward, _]) = &mut self.lines {
            arrived.drain(before..).for_each(|(from, packet)| inward.put(now, from, packet));
            arrived.extend(std::iter::from_fn(|| inward.take_due(now)));
        }
        count == BATCH_PACKETS
    }

    pub(super) fn queue(&mut self, now: Instant, to: SocketAddr, packet: &[u8]) {
        self.traffic.sent_packets += 1;
        self.traffic.sent_bytes += packet.len() as u64;
        match &mut self.lines {
            Some([_, outward]) => outward.put(now, to, packet.into()),
            None => self.append(to, packet),
        }
    }

    /// Queues the packet that `write` appends to a buffer.
    pub(super) fn queue_last(&mut self, to: SocketAddr, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.outgoing.len();
        write(&mut self.outgoing);
        self.traffic.sent_packets += 1;
        self.traffic.sent_bytes += (self.outgoing.len() - start) as u64;
        self.last.push((to, start..self.outgoing.len()));
    }

    fn append(&mut self, to: SocketAddr, packet: &[u8]) {
        let start = self.outgoing.len();
        self.outgoing.extend_from_slice(packet);
        self.packets.push((to, start..self.outgoing.len()));
    }

    /// Sends what is queued. What the kernel will not take is lost, as it might be on the way.
    pub(super) fn send(&mut self, now: Instant) {
        match &mut self.lines {
            Some([_, outward]) => {
                self.last.drain(..).for_each(|(to, at)| outward.put(now, to, self.outgoing[at].into()))
            }
            None => self.packets.append(&mut self.last),
        }
        while let Some((to, packet)) = self.lines.as_mut().and_then(|[_, outward]| outward.take_due(now)) {
            self.append(to, &packet);
        }
        let mut sent = 0;
        while sent < self.packets.len() {
            let batch = &self.packets[sent..self.packets.len().min(sent + BATCH_PACKETS)];
            match dee_os::send_batch(&self.socket, &self.outgoing, batch).map_err(|error| error.kind()) {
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
        let due = self.lines.iter().flatten().filter_map(DelayLine::next_due).min();
        let timeout = due.map_or(timeout, |due| timeout.min(due.saturating_duration_since(Instant::now())));
        dee_os::await_packet(&self.socket, timeout);
    }
}

fn share(shared: &mut BytesMut, packet: &[u8]) -> BytesMut {
    if shared.capacity() < packet.len() {
        shared.reserve(SHARED_BYTES);
    }
    shared.extend_from_slice(packet);
    shared.split()
}
