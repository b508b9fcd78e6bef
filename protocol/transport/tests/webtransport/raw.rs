//! A server, and a bare QUIC client that can send it what no browser would. The fuzzer uses them too.

use std::net::UdpSocket;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant, SystemTime};

use dee_client_protocol::{CLIENT_PROTOCOL, CLIENT_PROTOCOL_VERSION};
use dee_model::fingerprint::Fingerprint;
use dee_model::wire::preamble;
use dee_transport::webtransport::{Certificates, Options};
use dee_transport::{Endpoint, Event, Identity, KeySeed, Trust};
use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{ClientConfig, ConnectionHandle, DatagramEvent, Dir, EndpointConfig, Side, StreamId};
use wtransport_proto::qpack::Encoder;

const TIMEOUT: Duration = Duration::from_secs(60);
pub(crate) const ALLOWED_ORIGIN: &str = "https://game.example";

pub(crate) fn seed() -> KeySeed {
    KeySeed::derive("secret", "players")
}

pub(crate) fn certificates() -> Certificates {
    static SHARED: LazyLock<Certificates> = LazyLock::new(|| Certificates::new(&seed()));
    SHARED.clone()
}

/// A certificate is shown from two days after it becomes valid.
fn shown_hash() -> Fingerprint {
    let two_days_ago = SystemTime::now() - Duration::from_secs(2 * 24 * 60 * 60);
    certificates().hashes(two_days_ago).pop().unwrap()
}

pub(crate) fn listen(address: &str) -> Endpoint {
    let allows_origin =
        Arc::new(|origin: &str, dialled: &str| origin == ALLOWED_ORIGIN && dialled.starts_with("127.0.0.1:"));
    let options = Options { certificates: certificates(), allows_origin };
    let identity = Identity::from_seed(&seed()).unwrap();
    Endpoint::listen_as(CLIENT_PROTOCOL, address.parse().unwrap(), &identity, None, Some(options)).unwrap()
}

/// An HTTP/3 frame or a capsule.
pub(crate) fn frame(kind: u16, payload: &[u8]) -> Vec<u8> {
    let two_byte_varint = |number: u16| (0x4000 | number).to_be_bytes();
    [&two_byte_varint(kind)[..], &two_byte_varint(payload.len() as u16), payload].concat()
}

pub(crate) fn request(method: &str, origin: &str) -> Vec<u8> {
    let fixed = [(":protocol", "webtransport"), (":path", "/"), (":authority", "127.0.0.1:1")];
    frame(1, &Encoder::encode(fixed.into_iter().chain([(":method", method), ("origin", origin)])))
}

pub(crate) fn close_capsule(code: u32, reason: &[u8]) -> Vec<u8> {
    frame(0x2843, &[&code.to_be_bytes(), reason].concat())
}

/// The start of a message stream.
pub(crate) fn opening() -> Vec<u8> {
    [&[0x40, 0x41, 0][..], &preamble(CLIENT_PROTOCOL_VERSION)].concat()
}

pub(crate) fn request_stream() -> StreamId {
    StreamId::new(Side::Client, Dir::Bi, 0)
}

pub(crate) fn message_stream() -> StreamId {
    StreamId::new(Side::Client, Dir::Bi, 1)
}

pub(crate) struct Raw {
    pub(crate) server: Endpoint,
    pub(crate) at_server: Vec<Event>,
    pub(crate) quic: quinn_proto::Connection,
    /// Why the client's QUIC connection ended.
    pub(crate) ending: Option<String>,
    endpoint: quinn_proto::Endpoint,
    handle: ConnectionHandle,
    socket: UdpSocket,
}

impl Raw {
    /// Completes a handshake for this application protocol, and opens both bidirectional streams.
    pub(crate) fn connect(protocol: &str) -> Self {
        let server = listen("127.0.0.1:0");
        let pinned = match protocol {
            "h3" => shown_hash(),
            _ => Identity::from_seed(&seed()).unwrap().fingerprint(),
        };
        let mut tls = Trust::Pinned(pinned).client_tls().unwrap();
        tls.alpn_protocols = vec![protocol.into()];
        let config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
        let mut endpoint = quinn_proto::Endpoint::new(Arc::new(EndpointConfig::default()), None, false, None);
        let (handle, quic) =
            endpoint.connect(Instant::now(), config, server.address().unwrap(), "pinned.invalid").unwrap();
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        let mut raw = Self { server, at_server: Vec::new(), quic, ending: None, endpoint, handle, socket };
        raw.until(|raw| (!raw.quic.is_handshaking()).then_some(()));
        assert_eq!(
            [(); 2].map(|()| raw.quic.streams().open(Dir::Bi).unwrap()),
            [request_stream(), message_stream()]
        );
        raw
    }

    /// Writes as much as flow control allows, and says how much that was.
    pub(crate) fn write(&mut self, stream: StreamId, bytes: &[u8]) -> usize {
        self.quic.send_stream(stream).write(bytes).unwrap_or(0)
    }

    pub(crate) fn until<T>(&mut self, mut found: impl FnMut(&mut Self) -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            self.exchange();
            if let Some(found) = found(self) {
                return found;
            }
            assert!(started.elapsed() < TIMEOUT, "{:?}\n{:?}", self.at_server, self.ending);
            self.server.wait(Duration::from_micros(100));
        }
    }

    /// Lets the client send, and the server answer.
    pub(crate) fn exchange(&mut self) {
        let (now, mut buffer) = (Instant::now(), Vec::new());
        self.quic.handle_timeout(now);
        while let Some(transmit) = self.quic.poll_transmit(now, 1, &mut buffer) {
            self.socket.send_to(&buffer[..transmit.size], transmit.destination).unwrap();
            buffer.clear();
        }
        self.server.receive();
        self.server.flush();
        self.at_server.extend(std::iter::from_fn(|| self.server.poll()));
        let mut packet = [0; 1500];
        while let Ok((bytes, from)) = self.socket.recv_from(&mut packet) {
            let event =
                self.endpoint.handle(Instant::now(), from, None, None, packet[..bytes].into(), &mut buffer);
            if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
                self.quic.handle_event(event);
            }
        }
        while let Some(event) = self.quic.poll_endpoint_events() {
            self.endpoint
                .handle_event(self.handle, event)
                .into_iter()
                .for_each(|answer| self.quic.handle_event(answer));
        }
        while let Some(event) = self.quic.poll() {
            if let quinn_proto::Event::ConnectionLost { reason } = event {
                self.ending = Some(reason.to_string());
            }
        }
    }
}
