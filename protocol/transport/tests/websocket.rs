//! A WebSocket endpoint over the loopback interface, against tungstenite's own client.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use dee_client_protocol::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES};
use dee_client_protocol::{CLIENT_PROTOCOL, CLIENT_PROTOCOL_VERSION};
use dee_model::ids::ConnectionId;
use dee_model::wire;
use dee_transport::{
    AddressLimit, CloseReason, Endpoint, Event, Identity, UpgradedSocket, WebSocketEndpoint,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

const TIMEOUT: Duration = Duration::from_secs(60);
const STREAM: u8 = 0;
const DATAGRAM: u8 = 1;
const REFUSED: u8 = 2;

struct Server {
    listener: TcpListener,
    endpoint: WebSocketEndpoint,
    events: Vec<Event>,
}

impl Server {
    fn new(limit: AddressLimit) -> Self {
        let endpoint = WebSocketEndpoint::new(CLIENT_PROTOCOL, limit).unwrap();
        Self { listener: TcpListener::bind("127.0.0.1:0").unwrap(), endpoint, events: Vec::new() }
    }

    fn tick(&mut self) {
        self.endpoint.wait(Duration::from_millis(1));
        self.endpoint.receive();
        self.endpoint.flush();
        self.events.extend(std::iter::from_fn(|| self.endpoint.poll()));
    }

    fn until<T>(&mut self, mut found: impl FnMut(&mut Self) -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            self.tick();
            if let Some(found) = found(self) {
                return found;
            }
            assert!(started.elapsed() < TIMEOUT, "{:?}", self.events);
        }
    }

    fn open(&mut self) -> Page {
        let near = TcpStream::connect(self.listener.local_addr().unwrap()).unwrap();
        let (stream, peer) = self.listener.accept().unwrap();
        self.endpoint.acceptor().accept(UpgradedSocket { stream, tls: None, read_ahead: Vec::new(), peer });
        near.set_read_timeout(Some(Duration::from_millis(1))).unwrap();
        near.set_nodelay(true).unwrap();
        Page { socket: WebSocket::from_raw_socket(near, Role::Client, None), received: Vec::new() }
    }

    fn connect(&mut self) -> (Page, ConnectionId) {
        let mut page = self.open();
        page.send(STREAM, &wire::preamble(CLIENT_PROTOCOL_VERSION));
        self.events.clear();
        let connected = |event: &Event| if let Event::Connected(id) = event { Some(*id) } else { None };
        (page, self.until(|server| server.events.iter().find_map(connected)))
    }

    fn refusal_for(&mut self, page: &mut Page) -> String {
        String::from_utf8(self.until(|_| page.read(REFUSED).pop()).into()).unwrap()
    }
}

struct Page {
    socket: WebSocket<TcpStream>,
    received: Vec<Bytes>,
}

impl Page {
    fn send(&mut self, tag: u8, payload: &[u8]) {
        self.socket.send(Message::binary([&[tag], payload].concat())).unwrap();
    }

    /// Every payload with this tag so far. Reading also answers the server's pings.
    fn read(&mut self, tag: u8) -> Vec<Bytes> {
        while let Ok(message) = self.socket.read() {
            self.received.extend(message.is_binary().then(|| message.into_data()));
        }
        self.received.iter().filter(|message| message[0] == tag).map(|message| message.slice(1..)).collect()
    }
}

fn framed(messages: &[Bytes]) -> BytesMut {
    let mut stream = BytesMut::new();
    messages.iter().for_each(|message| wire::put_frame(&mut stream, message));
    stream
}

#[test]
fn messages_of_any_size_arrive_in_order_however_they_are_split() {
    let mut server = Server::new(AddressLimit::default());
    let (mut page, id) = server.connect();
    let up = Vec::from_iter([0, 1, 700, MAX_CLIENT_MESSAGE_BYTES].map(|bytes| Bytes::from(vec![7; bytes])));
    framed(&up).chunks(333).for_each(|chunk| page.send(STREAM, chunk));
    page.send(DATAGRAM, b"input");
    server.until(|server| server.events.contains(&Event::Datagram(id, "input".into())).then_some(()));
    let message =
        |event: &Event| if let Event::Message(_, bytes) = event { Some(bytes.clone()) } else { None };
    assert_eq!(Vec::from_iter(server.events.iter().filter_map(message)), up);

    let down = Vec::from_iter((0..40u8).map(|number| Bytes::from(vec![number; 997 * usize::from(number)])));
    down.iter().for_each(|message| server.endpoint.send_message(id, message));
    let expected = [&wire::preamble(CLIENT_PROTOCOL_VERSION)[..], &framed(&down)].concat();
    let arrived = server.until(|_| Some(page.read(STREAM).concat()).filter(|it| it.len() >= expected.len()));
    assert!(arrived == expected);
    assert_eq!(server.events.last(), Some(&Event::Backlog(id, 0)));
}

#[test]
fn a_page_that_stalls_gets_the_latest_snapshot_and_not_those_that_it_missed() {
    let mut server = Server::new(AddressLimit::default());
    let (mut page, id) = server.connect();
    // The page reads nothing, so no ping is answered, and from some point the socket is given nothing more.
    let mut last = 0u32;
    server.until(|server| {
        let before = server.endpoint.traffic(id).unwrap();
        last += 1;
        server.endpoint.send_datagram(id, last.to_be_bytes().to_vec().into());
        server.endpoint.flush();
        (server.endpoint.traffic(id) == Some(before)).then_some(())
    });
    let first_held = last;
    for _ in 0..100 {
        last += 1;
        server.endpoint.send_datagram(id, last.to_be_bytes().to_vec().into());
        server.tick();
    }
    let numbers = server.until(|_| {
        let number = |datagram: Bytes| u32::from_be_bytes(*datagram.first_chunk().unwrap());
        Some(Vec::from_iter(page.read(DATAGRAM).into_iter().map(number))).filter(|it| it.contains(&last))
    });
    assert_eq!(numbers, Vec::from_iter((1..first_held).chain([last])));
}

#[test]
fn what_a_page_does_not_read_is_reported_as_a_backlog() {
    let mut server = Server::new(AddressLimit::default());
    let (_page, id) = server.connect();
    server.endpoint.send_message(id, &vec![0; 200 << 10]);
    server.tick();
    assert!(matches!(server.events.last(), Some(&Event::Backlog(_, bytes)) if bytes > 150 << 10));
}

#[test]
fn a_long_reason_arrives_whole_after_the_last_message() {
    let mut server = Server::new(AddressLimit::default());
    let (mut page, id) = server.connect();
    let reason = "Du är avstängd. ".repeat(40);
    page.send(DATAGRAM, b"unread");
    server.endpoint.send_message(id, b"last");
    server.endpoint.close(id, CloseReason::Refused(reason.clone()));
    assert_eq!(server.refusal_for(&mut page), reason);
    assert!(page.read(STREAM).concat().ends_with(b"last"));
    assert_eq!((server.endpoint.peer(id), &server.events[1..]), (None, &[][..]));
}

#[test]
fn bad_input_is_refused_by_name() {
    let mut server = Server::new(AddressLimit::default());
    for (opening, cause) in [(wire::preamble(999), "version 999"), (*b"GET / HT", "not DEE")] {
        let mut page = server.open();
        page.send(STREAM, &opening);
        assert!(server.refusal_for(&mut page).contains(cause), "{cause}");
    }
    assert_eq!(server.events, []);
    let too_long = (MAX_CLIENT_MESSAGE_BYTES as u32 + 1).to_be_bytes().to_vec();
    for (tag, payload, cause) in [
        (STREAM, too_long, "over the limit"),
        (STREAM, vec![0; 65 << 10], "too long"),
        (DATAGRAM, vec![0; MAX_DATAGRAM_BYTES + 1], "malformed"),
        (9, Vec::new(), "malformed"),
    ] {
        let (mut page, id) = server.connect();
        page.send(tag, &payload);
        let reason = server.refusal_for(&mut page);
        assert!(reason.contains(cause), "{reason}");
        assert_eq!(server.events.last(), Some(&Event::Closed(id, CloseReason::Refused(reason))));
    }
}

#[test]
fn an_address_has_one_limit_over_both_transports() {
    let identity = Identity::from_pem(&Identity::generate_pem().unwrap()).unwrap();
    let mut udp = Endpoint::listen(CLIENT_PROTOCOL, "127.0.0.1:0".parse().unwrap(), &identity).unwrap();
    udp.limit_each_address(NonZeroUsize::new(1));
    let mut server = Server::new(udp.address_limit());
    let (page, id) = server.connect();
    let mut second = server.open();
    assert!(server.refusal_for(&mut second).contains("as many connections"));

    let mut native = Endpoint::client(CLIENT_PROTOCOL, udp.address().unwrap(), None).unwrap();
    native.connect(udp.address().unwrap(), identity.fingerprint()).unwrap();
    let reason = server.until(|_| {
        for end in [&mut native, &mut udp] {
            end.receive();
            end.flush();
        }
        if let Event::Closed(_, reason) = native.poll()? { Some(reason.to_string()) } else { None }
    });
    assert!(reason.contains("as many connections"), "{reason}");

    drop(page);
    server.until(|it| {
        matches!(it.events.last(), Some(Event::Closed(lost, CloseReason::Lost(_))) if *lost == id)
            .then_some(())
    });
    assert_ne!(server.connect().1, id);
}

#[test]
fn random_messages_and_bytes_cost_only_their_senders_connection() {
    let mut server = Server::new(AddressLimit::default());
    let (mut bystander, id) = server.connect();
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..300 {
        let (mut page, _) = server.connect();
        for _ in 0..random.random_range(1..6) {
            let length = random.random_range(0..40);
            let bytes =
                Vec::from_iter((0..length).map(|_| random.random::<u8>() >> random.random_range(0..8)));
            if random.random_bool(0.2) {
                page.socket.get_mut().write_all(&bytes).unwrap();
            } else {
                page.send(random.random_range(0..7), &bytes);
            }
        }
        bystander.send(DATAGRAM, b"here");
        server.until(|server| server.events.contains(&Event::Datagram(id, "here".into())).then_some(()));
    }
}
