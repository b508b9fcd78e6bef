//! A connection's datagrams, which travel beside its QUIC packets on the same port, as SRTP does beside DTLS.
//!
//! Snapshots and inputs have their own acknowledgements and their own pace, so QUIC's bookkeeping would only repeat
//! that work, at several times the cost of sending the packet. The keys come from the connection's TLS session
//! (RFC 8446, section 7.5), one for each direction, and the cipher is AES-128-GCM.
//!
//! ```text
//! kind: 8   channel: 32   number: 16  in the clear, and authenticated; they are the low bits of the nonce
//! payload, tag: 128                   encrypted
//! ```
//!
//! The kind is below 64, and a QUIC packet's first byte never is (RFC 9443). Unless it is a ping or a pong, it is a set of
//! flags, which say whether the payload has an acknowledgement and [messages](super::piggyback) before its datagram.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use bytes::{Buf, BytesMut};
use dee_model::ids::ConnectionId;
use quinn_proto::{Connection, Side};
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use super::packet::{Route, Traffic};
use super::piggyback::{PiggybackReceiver, PiggybackSender};
use super::socket::Socket;
use crate::event::{CloseReason, Event};
use crate::message_stream::{MessageError, MessageNumber, MessageStream};
use crate::probe::ServerProbe;

const HEADER_BYTES: usize = 1 + CHANNEL_ID_BYTES + size_of::<u16>();
const CHANNEL_ID_BYTES: usize = 4;
const KEY_BYTES: usize = 16;
/// What one key may seal (RFC 9001, appendix B.1.1), which is five months of play. The client then dials again.
const MAX_PACKETS: u32 = 1 << 28;
/// Far more than are sent between two probes, which is when a client looks.
const SPARE_PACKETS: u32 = 1 << 16;
/// After this many unanswered pings, a client pings over QUIC too, which a restarted server answers with a reset.
const PROBES_BEFORE_QUIC: u32 = 2;
/// A path counts as lossy for this many packets after one is missed: ten seconds of play.
const LOSSY_FOR_PACKETS: u32 = 200;

/// Messages share a packet with a datagram only if the two are no longer than this, which any path takes.
const MAX_PAYLOAD_BYTES: usize = 1150;

const PING: u8 = 1;
const PONG: u8 = 2;
const HAS_ACK: u8 = 4;
const HAS_MESSAGES: u8 = 8;
const LACKS_DATAGRAM: u8 = 16;

/// Both ends derive it from the TLS session.
pub(super) type ChannelId = [u8; CHANNEL_ID_BYTES];

pub(super) fn channel_id_of(packet: &[u8]) -> Option<&ChannelId> {
    packet.get(1..)?.first_chunk()
}

/// What the caller must do after a packet or a probe.
pub(super) enum Outcome {
    Nothing,
    Datagram(BytesMut),
    /// Give this to [`DatagramChannel::unpack`].
    Packed(PackedPayload),
    /// QUIC's path may have changed or gone, which it finds out by sending something.
    PingQuic,
    Closed(CloseReason),
}

/// A payload that has more than a datagram.
pub(super) struct PackedPayload {
    flags: u8,
    bytes: BytesMut,
}

pub(super) struct DatagramChannel {
    connection: ConnectionId,
    channel_id: ChannelId,
    /// The other end's validated address.
    peer: SocketAddr,
    /// A new address that it has sent from, and the challenge that it must echo from there.
    candidate: Option<(SocketAddr, [u8; 8])>,
    /// The address of ours that the other end dialled, if we listen on several.
    local: Option<IpAddr>,
    /// Only a client has one, and only a server follows the other end to a new address.
    probe: Option<ServerProbe>,
    traffic: Traffic,
    sent: u32,
    received: ReplayWindow,
    sender: PiggybackSender,
    receiver: PiggybackReceiver,
    /// For sealing and for opening.
    keys: Box<[LessSafeKey; 2]>,
}

/// The packet numbers already received, so that a replayed packet is dropped.
#[derive(Default)]
struct ReplayWindow {
    latest: u32,
    /// Bit n is set if packet `latest - n` has been received.
    seen: u64,
    /// The latest packet that arrived after a gap in the numbers.
    after_gap: Option<u32>,
}

impl ReplayWindow {
    /// The number nearest to the latest that has these low bits.
    fn expand(&self, low_bits: u16) -> u32 {
        self.latest.saturating_add_signed(low_bits.wrapping_sub(self.latest as u16).cast_signed().into())
    }

    fn accept(&mut self, number: u32) -> bool {
        if number > self.latest {
            if number - self.latest > 1 {
                self.after_gap = Some(number);
            }
            self.seen = self.seen.checked_shl(number - self.latest).unwrap_or(0);
            self.latest = number;
        }
        let fresh = 1u64.checked_shl(self.latest - number).unwrap_or(0) & !self.seen;
        self.seen |= fresh;
        fresh != 0
    }
}

impl DatagramChannel {
    /// The connection's handshake must be complete.
    pub(super) fn new(
        now: Instant,
        connection: ConnectionId,
        quic: &Connection,
        stream: &MessageStream,
    ) -> Self {
        fn export<const BYTES: usize>(quic: &Connection, purpose: &[u8]) -> [u8; BYTES] {
            let mut secret = [0; BYTES];
            let exported =
                quic.crypto_session().export_keying_material(&mut secret, b"EXPERIMENTAL-dee-lane", purpose);
            exported.map(|()| secret).expect("TLS exports a few bytes once its handshake is over")
        }
        let key = |sender: Side| {
            let secret: [u8; KEY_BYTES] =
                export(quic, if sender.is_client() { b"client" } else { b"server" });
            LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &secret).expect("the key has the cipher's length"))
        };
        Self {
            connection,
            channel_id: export(quic, b"name"),
            peer: quic.remote_address(),
            local: quic.local_ip(),
            candidate: None,
            probe: quic.side().is_client().then(|| ServerProbe::new(now, quic.min_rtt())),
            traffic: Traffic::default(),
            sent: 0,
            received: ReplayWindow::default(),
            sender: PiggybackSender::new(stream, quic.min_rtt()),
            receiver: PiggybackReceiver::default(),
            keys: [key(quic.side()), key(!quic.side())].into(),
        }
    }

    pub(super) fn connection(&self) -> ConnectionId {
        self.connection
    }

    pub(super) fn id(&self) -> ChannelId {
        self.channel_id
    }

    pub(super) fn traffic(&self) -> Traffic {
        self.traffic
    }

    pub(super) fn peer(&self) -> SocketAddr {
        self.peer
    }

    /// Whether packets have lately gone missing on the way here, and so may on the way back.
    pub(super) fn is_lossy(&self) -> bool {
        self.received.after_gap.is_some_and(|number| self.received.latest - number < LOSSY_FOR_PACKETS)
    }

    pub(super) fn sender(&mut self) -> &mut PiggybackSender {
        &mut self.sender
    }

    /// Keeps a message for the next datagram, unless it is better left to QUIC.
    pub(super) fn try_queue_message(&mut self, message: &[u8]) -> bool {
        !self.is_lossy() && self.sender.try_queue(message)
    }

    /// Has the next datagram acknowledge what the stream has delivered.
    pub(super) fn note_delivered(&mut self, stream: &MessageStream) {
        self.receiver.delivered(stream.next_to_deliver());
    }

    pub(super) fn send(&mut self, datagram: &[u8], socket: &mut Socket) {
        if self.sender.unsent_bytes() + datagram.len() > MAX_PAYLOAD_BYTES {
            self.send_packed(None, socket);
        }
        self.send_packed(Some(datagram), socket);
    }

    /// Sends the messages that no datagram has taken, and an acknowledgement that has waited long enough.
    pub(super) fn flush(&mut self, now: Instant, socket: &mut Socket) {
        if self.sender.unsent_bytes() > 0 || self.receiver.ack_at().is_some_and(|due| due <= now) {
            self.send_packed(None, socket);
        }
        self.sender.start_timer(now);
    }

    /// When a probe is next due, or an acknowledgement from either end.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let probe = self.probe.as_ref().map(ServerProbe::due);
        [probe, self.sender.timeout_at(), self.receiver.ack_at()].into_iter().flatten().min()
    }

    fn send_packed(&mut self, datagram: Option<&[u8]>, socket: &mut Socket) {
        let (ack, has_messages) = (self.receiver.take_ack(), self.sender.unsent_bytes() > 0);
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        let flags = flag(ack.is_some(), HAS_ACK)
            | flag(has_messages, HAS_MESSAGES)
            | flag(datagram.is_none(), LACKS_DATAGRAM);
        self.seal_with(flags, self.peer, socket, |sender, payload| {
            ack.into_iter().for_each(|ack| ack.write(payload));
            if has_messages {
                sender.write(payload);
            }
            payload.extend_from_slice(datagram.unwrap_or_default());
        });
    }

    fn seal(&mut self, kind: u8, payload: &[u8], to: SocketAddr, socket: &mut Socket) {
        self.seal_with(kind, to, socket, |_, buffer| buffer.extend_from_slice(payload));
    }

    fn seal_with(
        &mut self,
        kind: u8,
        to: SocketAddr,
        socket: &mut Socket,
        write_payload: impl FnOnce(&mut PiggybackSender, &mut Vec<u8>),
    ) {
        if self.sent == MAX_PACKETS {
            return;
        }
        self.sent += 1;
        socket.queue_datagram(Route { peer: to, local: self.local }, |buffer| {
            let start = buffer.len();
            buffer.push(kind);
            buffer.extend_from_slice(&self.channel_id);
            buffer.extend_from_slice(&(self.sent as u16).to_be_bytes());
            write_payload(&mut self.sender, buffer);
            let (header, payload) = buffer[start..].split_at_mut(HEADER_BYTES);
            let tag = self.keys[0].seal_in_place_separate_tag(nonce(self.sent), Aad::from(header), payload);
            buffer.extend_from_slice(tag.expect("a datagram is not too long to seal").as_ref());
            self.traffic.sent_packets += 1;
            self.traffic.sent_bytes += (buffer.len() - start) as u64;
        });
    }

    /// The kind and payload of a packet that the other end sealed, and that has not come before.
    fn open(&mut self, mut packet: BytesMut) -> Option<(u8, BytesMut)> {
        let (header, sealed) = packet.split_first_chunk_mut::<HEADER_BYTES>()?;
        let (kind, number) = (header[0], self.received.expand(u16::from_be_bytes(*header.last_chunk()?)));
        let length = self.keys[1].open_in_place(nonce(number), Aad::from(header), sealed).ok()?.len();
        self.traffic.received_packets += 1;
        self.traffic.received_bytes += packet.len() as u64;
        packet.advance(HEADER_BYTES);
        packet.truncate(length);
        self.received.accept(number).then_some((kind, packet))
    }

    pub(super) fn receive(
        &mut self,
        now: Instant,
        from: SocketAddr,
        packet: BytesMut,
        socket: &mut Socket,
    ) -> Outcome {
        let Some((kind, payload)) = self.open(packet) else { return Outcome::Nothing };
        self.note_received(now);
        if from != self.peer && self.probe.is_none() {
            self.validate_new_address(from, (kind == PONG).then_some(&payload), socket);
        }
        match kind {
            0 => Outcome::Datagram(payload),
            PING if self.probe.is_some() => {
                self.seal(PONG, &payload, self.peer, socket);
                Outcome::PingQuic
            }
            PING => {
                self.seal(PONG, &[], self.peer, socket);
                Outcome::Nothing
            }
            PONG => Outcome::Nothing,
            flags => Outcome::Packed(PackedPayload { flags, bytes: payload }),
        }
    }

    /// Takes a payload's acknowledgement, delivers its messages, and returns its datagram.
    pub(super) fn unpack(
        &mut self,
        now: Instant,
        PackedPayload { flags, mut bytes }: PackedPayload,
        stream: &mut MessageStream,
        events: &mut VecDeque<Event>,
    ) -> Result<Option<BytesMut>, MessageError> {
        if flags & HAS_ACK != 0 {
            self.sender.acknowledged(now, MessageNumber::read(&mut bytes)?);
        }
        if flags & HAS_MESSAGES != 0 {
            let deliver = |number, message: BytesMut| stream.deliver(number, message.freeze(), events);
            self.receiver.read(now, &mut bytes, deliver)?;
            self.note_delivered(stream);
        }
        Ok((flags & LACKS_DATAGRAM == 0).then_some(bytes))
    }

    /// Moves to a client's new address once it has answered there, so that it cannot aim snapshots at another's.
    fn validate_new_address(&mut self, from: SocketAddr, echo: Option<&BytesMut>, socket: &mut Socket) {
        let known = self.candidate.filter(|(address, _)| *address == from);
        let (_, challenge) = *self.candidate.insert(known.unwrap_or_else(|| (from, rand::random())));
        if echo.is_some_and(|echo| echo[..] == challenge) {
            (self.peer, self.candidate) = (from, None);
        } else {
            self.seal(PING, &challenge, from, socket);
        }
    }

    pub(super) fn note_received(&mut self, now: Instant) {
        if let Some(probe) = &mut self.probe {
            probe.note_received(now);
        }
    }

    pub(super) fn set_patient(&mut self, now: Instant, is_patient: bool) {
        self.probe.iter_mut().for_each(|probe| probe.set_patient(now, is_patient));
    }

    /// Pings a silent server, or gives up on it.
    pub(super) fn probe(&mut self, now: Instant, socket: &mut Socket) -> Outcome {
        if self.sent.max(self.received.latest) >= MAX_PACKETS - SPARE_PACKETS {
            return Outcome::Closed(CloseReason::Lost("the connection's keys have been used up".to_owned()));
        }
        match self.probe.as_mut().map(|probe| probe.poll(now, self.peer)) {
            None | Some(Ok(None)) => Outcome::Nothing,
            Some(Ok(Some(probes))) => {
                self.seal(PING, &[], self.peer, socket);
                if probes > PROBES_BEFORE_QUIC { Outcome::PingQuic } else { Outcome::Nothing }
            }
            Some(Err(reason)) => Outcome::Closed(reason),
        }
    }
}

fn nonce(number: u32) -> Nonce {
    let mut nonce = [0; NONCE_LEN];
    nonce[NONCE_LEN - size_of::<u32>()..].copy_from_slice(&number.to_be_bytes());
    Nonce::assume_unique_for_key(nonce)
}

#[cfg(test)]
mod tests {
    use super::ReplayWindow;

    #[test]
    fn numbers_are_recovered_from_their_low_bits_as_those_wrap() {
        let mut window = ReplayWindow::default();
        for number in (1..200_000).step_by(7).flat_map(|number: u32| [number + 1, number]) {
            assert_eq!(window.expand(number as u16), number);
            assert!(window.accept(number) && !window.accept(number));
        }
    }
}
