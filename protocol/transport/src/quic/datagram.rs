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
//! The kind is below 64, and a QUIC packet's first byte never is (RFC 9443).

use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use bytes::{Buf, BytesMut};
use dee_model::ids::ConnectionId;
use quinn_proto::{Connection, Side};
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use super::packet::{Route, Traffic};
use super::socket::Socket;
use crate::event::CloseReason;
use crate::probe::ServerProbe;

const HEADER_BYTES: usize = 1 + CHANNEL_ID_BYTES + size_of::<u16>();
const CHANNEL_ID_BYTES: usize = 4;
const KEY_BYTES: usize = 16;
/// What one key may seal (RFC 9001, appendix B.1.1), which is five months of play. The client then dials again.
const MAX_PACKETS: u32 = 1 << 28;
/// After this many unanswered pings, a client pings over QUIC too, which a restarted server answers with a reset.
const PROBES_BEFORE_QUIC: u32 = 2;
/// A path counts as lossy for this many packets after one is missed: ten seconds of play.
const LOSSY_FOR_PACKETS: u32 = 200;

const DATA: u8 = 0;
const PING: u8 = 1;
const PONG: u8 = 2;

/// Both ends derive it from the TLS session.
pub(super) type ChannelId = [u8; CHANNEL_ID_BYTES];

pub(super) fn channel_id_of(packet: &[u8]) -> Option<&ChannelId> {
    packet.get(1..)?.first_chunk()
}

/// What the caller must do after a packet or a probe.
pub(super) enum Outcome {
    Nothing,
    Datagram(BytesMut),
    /// QUIC's path may have changed or gone, which it finds out by sending something.
    PingQuic,
    Closed(CloseReason),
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
    pub(super) fn new(now: Instant, connection: ConnectionId, quic: &Connection) -> Self {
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

    pub(super) fn send(&mut self, datagram: &[u8], socket: &mut Socket) {
        self.seal(DATA, datagram, self.peer, socket);
    }

    fn seal(&mut self, kind: u8, payload: &[u8], to: SocketAddr, socket: &mut Socket) {
        if self.sent == MAX_PACKETS {
            return;
        }
        self.sent += 1;
        self.traffic.sent_packets += 1;
        self.traffic.sent_bytes += (HEADER_BYTES + payload.len() + AES_128_GCM.tag_len()) as u64;
        socket.queue_datagram(Route { peer: to, local: self.local }, |buffer| {
            let start = buffer.len();
            buffer.push(kind);
            buffer.extend_from_slice(&self.channel_id);
            buffer.extend_from_slice(&(self.sent as u16).to_be_bytes());
            buffer.extend_from_slice(payload);
            let (header, payload) = buffer[start..].split_at_mut(HEADER_BYTES);
            let tag = self.keys[0].seal_in_place_separate_tag(nonce(self.sent), Aad::from(header), payload);
            buffer.extend_from_slice(tag.expect("a datagram is not too long to seal").as_ref());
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
            DATA => Outcome::Datagram(payload),
            PING if self.probe.is_some() => {
                self.seal(PONG, &payload, self.peer, socket);
                Outcome::PingQuic
            }
            PING => {
                self.seal(PONG, &[], self.peer, socket);
                Outcome::Nothing
            }
            _ => Outcome::Nothing,
        }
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

    /// When [`Self::probe`] next has something to do.
    pub(super) fn probe_at(&self) -> Option<Instant> {
        Some(self.probe.as_ref()?.due())
    }

    /// Pings a silent server, or gives up on it.
    pub(super) fn probe(&mut self, now: Instant, socket: &mut Socket) -> Outcome {
        if self.sent.max(self.received.latest) >= MAX_PACKETS - u64::BITS {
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
