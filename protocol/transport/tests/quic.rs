//! QUIC endpoints talking over the loopback interface.

mod support;

use std::cell::RefCell;
use std::net::{SocketAddr, UdpSocket};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use bytes::Bytes;
use dee_client_protocol::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES};
use dee_client_protocol::{CLIENT_PROTOCOL, CLIENT_PROTOCOL_VERSION};
use dee_model::ids::ConnectionId;
use dee_model::limits::CONNECTION_TIMEOUT;
use dee_model::wire::preamble;
use dee_transport::{CloseReason, Endpoint, Event, Identity, Impairment, KeySeed};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use self::support::{Pair, TIMEOUT, messages};

/// Too long for a datagram, so QUIC carries it.
static LONG_MESSAGE: [u8; 2000] = [7; 2000];

/// Whether a packet is one of our datagrams, and no ping or pong.
fn is_data(packet: &[u8]) -> bool {
    packet[0] < 64 && packet[0].is_multiple_of(4)
}

fn identity() -> Identity {
    Identity::from_seed(&KeySeed::derive("secret", "players")).unwrap()
}

impl Pair {
    fn new(impairment: Option<Impairment>) -> Self {
        Self::around(
            Endpoint::listen(CLIENT_PROTOCOL, "127.0.0.1:0".parse().unwrap(), &identity()).unwrap(),
            impairment,
        )
    }

    /// A new connection, as the client and the server know it.
    fn connect(&mut self) -> (ConnectionId, ConnectionId) {
        let near = self.client.connect(self.address, identity().fingerprint()).unwrap();
        (near, self.accept(near))
    }

    fn refusal_of(&mut self, opening: &[u8]) -> String {
        let near = self.client.connect_with_opening(self.address, identity().fingerprint(), opening);
        match self.ending(near.unwrap()) {
            CloseReason::Refused(reason) => reason,
            lost => panic!("{lost:?}"),
        }
    }
}

#[test]
fn messages_arrive_once_and_in_order_over_a_lossy_path() {
    let mut pair = Pair::new(Some(Impairment { loss: 0.05, delay: Duration::from_millis(2), seed: 7 }));
    let (_, far) = pair.connect();
    let sent: Vec<Bytes> = (0..100u8).map(|number| vec![number; 20 * usize::from(number)].into()).collect();
    sent.iter().for_each(|message| pair.server.send_message(far, message));
    pair.until(|pair| (messages(&pair.at_client).len() >= sent.len()).then_some(()));
    assert_eq!(messages(&pair.at_client), sent);
    let backlogs = pair.at_server.iter().filter_map(|event| match event {
        Event::Backlog(_, bytes) => Some(*bytes),
        _ => None,
    });
    let backlogs: Vec<_> = backlogs.collect();
    assert!(backlogs[0] > 0 && backlogs.last() == Some(&0), "{backlogs:?}");
}

#[test]
fn messages_of_every_size_arrive_once_and_in_order_whichever_way_each_goes() {
    for (seed, loss) in [(1, 0.0), (2, 0.004), (3, 0.01), (4, 0.1)] {
        let mut pair = Pair::new(Some(Impairment { loss, delay: Duration::from_millis(1), seed }));
        let (near, far) = pair.connect();
        let (mut random, mut sent) = (StdRng::seed_from_u64(seed), Vec::<Bytes>::new());
        for turn in 0..250u32 {
            for _ in 0..random.random_range(0..4) {
                let longest = if random.random_ratio(1, 30) { 3000 } else { 70 };
                let message = Bytes::from(vec![sent.len() as u8; random.random_range(0..longest)]);
                pair.server.send_message(far, &message);
                pair.client.send_message(near, &message);
                sent.push(message);
            }
            if turn.is_multiple_of(3) {
                let datagram = Bytes::from(vec![0; random.random_range(0..=MAX_DATAGRAM_BYTES)]);
                pair.server.send_datagram(far, datagram.clone());
                pair.client.send_datagram(near, datagram);
            }
            pair.until(|_| Some(()));
        }
        let has_all = |events: &[Event]| messages(events).len() >= sent.len();
        pair.until(|pair| (has_all(&pair.at_client) && has_all(&pair.at_server)).then_some(()));
        assert!(messages(&pair.at_client) == sent && messages(&pair.at_server) == sent, "seed {seed}");
    }
}

#[test]
fn a_small_message_shares_the_packet_of_a_datagram_and_is_sent_again_if_that_is_lost() {
    let mut pair = Pair::new(None);
    let (router, near, far) = Router::connected(&mut pair);
    pair.client.send_message(near, b"first");
    pair.client.send_datagram(near, "walk".into());
    pair.client.flush();
    let mut lost = [0; 1500];
    let bytes = loop {
        match router.inner.recv(&mut lost) {
            Ok(bytes) if is_data(&lost) => break bytes,
            Ok(bytes) => _ = router.outer.send_to(&lost[..bytes], pair.address).unwrap(),
            Err(_) => {}
        }
    };
    // The packet's own bytes, an acknowledgement, and the message's number, count and length.
    assert_eq!(bytes, 23 + 3 + 5 + "first".len() + "walk".len());

    pair.client.send_message(near, b"second");
    router.until(&mut pair, |pair| messages(&pair.at_server).len() == 2);
    // The first packet turns up after all.
    router.outer.send_to(&lost[..bytes], pair.address).unwrap();
    router.until(&mut pair, |pair| pair.at_server.contains(&Event::Datagram(far, "walk".into())));
    assert_eq!(messages(&pair.at_server), ["first", "second"]);
}

#[test]
fn the_largest_datagram_fits_either_way() {
    let mut pair = Pair::new(None);
    let (near, far) = pair.connect();
    let datagram = Bytes::from(vec![9; MAX_DATAGRAM_BYTES]);
    pair.client.send_datagram(near, datagram.clone());
    pair.server.send_datagram(far, datagram.clone());
    pair.until(|pair| pair.at_server.contains(&Event::Datagram(far, datagram.clone())).then_some(()));
    pair.until(|pair| pair.at_client.contains(&Event::Datagram(near, datagram.clone())).then_some(()));
}

#[test]
fn a_bad_client_loses_only_its_own_connection() {
    let mut pair = Pair::new(None);
    let (good, far) = pair.connect();

    let version = pair.refusal_of(b"DEE\0\0\0\x03\xe7");
    assert!(
        version.contains(&format!("version 999 and the server version {CLIENT_PROTOCOL_VERSION}")),
        "{version}"
    );
    assert_eq!(pair.refusal_of(b"GET / HTTP/1.1"), "the other end is not DEE");
    let oversized = pair.refusal_of(&[&preamble(CLIENT_PROTOCOL_VERSION)[..], &[0xff; 4]].concat());
    assert!(oversized.contains(&format!("over the limit of {MAX_CLIENT_MESSAGE_BYTES}")), "{oversized}");
    let skipping = pair.refusal_of(&[&preamble(CLIENT_PROTOCOL_VERSION)[..], &[0xfe, 0, 0, 1]].concat());
    assert_eq!(skipping, "the stream has skipped some messages");
    let unrelated = UdpSocket::bind("127.0.0.1:0").unwrap();
    for length in [0, 1, 40, 1200, 9000] {
        unrelated.send_to(&vec![0xc7; length], pair.address).unwrap();
    }

    pair.client.send_message(good, b"still here");
    pair.until(|pair| pair.at_server.contains(&Event::Message(far, "still here".into())).then_some(()));
}

#[test]
fn a_server_with_another_certificate_is_refused() {
    let mut pair = Pair::new(None);
    let other = Identity::from_pem(&Identity::generate_pem().unwrap()).unwrap();
    let near = pair.client.connect(pair.address, other.fingerprint()).unwrap();
    let CloseReason::Refused(reason) = pair.ending(near) else { panic!("a wrong certificate is final") };
    assert!(reason.contains(&identity().fingerprint().to_string()), "{reason}");
    assert_eq!(pair.at_server, []);
}

#[test]
fn a_secret_gives_the_same_certificate_in_every_release() {
    let of = |secret, purpose| {
        Identity::from_seed(&KeySeed::derive(secret, purpose)).unwrap().fingerprint().to_string()
    };
    assert_eq!(of("secret", "players"), "b56820dcaa5c922b4d0b7bed7e02afa2fb6733569df3b098344d83b636ee7310");
    assert_ne!(of("secret", "players"), of("secret", "links"));
    assert_ne!(of("secret", "players"), of("secreT", "players"));
}

#[test]
fn a_crowd_that_never_finishes_its_handshakes_keeps_nobody_out() {
    let mut pair = Pair::new(None);
    let mut unresponsive = Endpoint::client(CLIENT_PROTOCOL, pair.address, None).unwrap();
    for _ in 0..60 {
        (0..40).for_each(|_| _ = unresponsive.connect(pair.address, identity().fingerprint()).unwrap());
        unresponsive.flush();
        pair.server.receive();
        pair.server.flush();
    }
    // The server has answered most of them with no more than a small challenge.
    let traffic = pair.server.total_traffic();
    assert!(traffic.sent_bytes < traffic.received_bytes / 2, "{traffic:?}");
    let (near, far) = pair.connect();
    pair.client.send_message(near, b"in");
    pair.until(|pair| pair.at_server.contains(&Event::Message(far, "in".into())).then_some(()));
}

#[test]
fn the_last_message_and_the_reason_for_closing_reach_the_player() {
    let mut pair = Pair::new(None);
    let (near, far) = pair.connect();
    pair.server.send_message(far, b"farewell");
    pair.server.close(far, CloseReason::Refused("you have signed in elsewhere".into()));
    assert_eq!(pair.ending(near), CloseReason::Refused("you have signed in elsewhere".into()));
    assert_eq!(messages(&pair.at_client), ["farewell"]);
}

#[test]
fn a_client_learns_of_a_restart_without_waiting_for_the_timeout() {
    let mut pair = Pair::new(None);
    let (near, _) = pair.connect();
    pair.server = Endpoint::client(CLIENT_PROTOCOL, pair.address, None).unwrap();
    pair.server = Endpoint::listen(CLIENT_PROTOCOL, pair.address, &identity()).unwrap();
    pair.client.send_datagram(near, vec![0; 8].into());
    assert_eq!(pair.ending(near), CloseReason::Lost("the server has restarted".into()));
}

#[test]
fn a_client_gives_up_on_a_silent_server_long_before_quic_would() {
    let mut pair = Pair::new(None);
    let (near, _) = pair.connect();
    // It keeps its port and reads nothing, as a host does that has been cut off.
    let _frozen =
        std::mem::replace(&mut pair.server, Endpoint::client(CLIENT_PROTOCOL, pair.address, None).unwrap());
    let CloseReason::Lost(reason) = pair.ending(near) else { panic!("another gateway is worth trying") };
    assert!(reason.starts_with(&format!("no answer from {}", pair.address)), "{reason}");
    assert!(!reason.ends_with(&format!(" {} s", CONNECTION_TIMEOUT.as_secs())), "{reason}");
}

#[test]
fn a_quiet_server_on_a_lossy_path_is_not_taken_for_a_lost_one() {
    let mut pair = Pair::new(Some(Impairment { loss: 0.2, delay: Duration::from_millis(1), seed: 3 }));
    let (near, _) = pair.connect();
    let answers =
        |pair: &Pair| pair.client.traffic(near).map_or(u64::MAX, |traffic| traffic.received_packets);
    let (before, quiet_until) = (answers(&pair), Instant::now() + Duration::from_millis(2500));
    pair.until(|pair| (Instant::now() > quiet_until && answers(pair) > before + 2).then_some(()));
    assert_eq!(pair.at_client, [Event::Connected(near)]);
}

#[test]
fn an_address_past_its_limit_is_told_so_and_has_a_place_again_when_one_leaves() {
    let mut pair = Pair::new(None);
    pair.server.limit_each_address(NonZeroUsize::new(2));
    let [(first, far), _] = [pair.connect(), pair.connect()];
    let reason = pair.refusal_of(&preamble(CLIENT_PROTOCOL_VERSION));
    assert_eq!(reason, "127.0.0.1 has as many connections as this server allows one address: 2");
    assert_eq!(pair.server.take_address_over_limit(), Some(pair.address.ip()));
    assert_eq!(pair.at_server.len(), 2, "the gateway never hears of it");

    pair.client.close(first, CloseReason::Refused(String::new()));
    pair.until(|pair| {
        pair.at_server.contains(&Event::Closed(far, CloseReason::Refused(String::new()))).then_some(())
    });
    let (_, third) = pair.connect();
    assert_eq!(pair.server.peer(third), pair.client.address().ok());
}

/// A router between a client and its server, whose outer port can change as a NAT's does.
struct Router {
    inner: UdpSocket,
    outer: UdpSocket,
    client: SocketAddr,
    server: SocketAddr,
    /// Every packet from the client.
    up: RefCell<Vec<Vec<u8>>>,
}

fn loopback_socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

impl Router {
    /// A router with a connection through it, as the client and the server know that.
    fn connected(pair: &mut Pair) -> (Self, ConnectionId, ConnectionId) {
        let (inner, outer, client) = (loopback_socket(), loopback_socket(), pair.client.address().unwrap());
        let near = pair.client.connect(inner.local_addr().unwrap(), identity().fingerprint()).unwrap();
        let router = Self { inner, outer, client, server: pair.address, up: RefCell::default() };
        router.until(pair, |pair| pair.at_client.contains(&Event::Connected(near)));
        let Event::Connected(far) = pair.at_server[0] else { panic!("{:?}", pair.at_server) };
        (router, near, far)
    }

    fn until(&self, pair: &mut Pair, done: impl Fn(&Pair) -> bool) {
        pair.until(|pair| {
            let mut packet = [0; 1500];
            while let Ok(bytes) = self.inner.recv(&mut packet) {
                self.outer.send_to(&packet[..bytes], self.server).unwrap();
                self.up.borrow_mut().push(packet[..bytes].to_vec());
            }
            while let Ok(bytes) = self.outer.recv(&mut packet) {
                self.inner.send_to(&packet[..bytes], self.client).unwrap();
            }
            done(pair).then_some(())
        });
    }
}

#[test]
fn a_datagram_is_unreadable_on_the_way_and_one_that_is_replayed_or_altered_is_dropped() {
    let mut pair = Pair::new(None);
    let (router, near, far) = Router::connected(&mut pair);
    let received = |text: &'static str| Event::Datagram(far, text.into());
    pair.client.send_datagram(near, "walk north".into());
    router.until(&mut pair, |pair| pair.at_server.contains(&received("walk north")));
    let packet = router.up.take().into_iter().rfind(|packet| is_data(packet)).unwrap();
    assert!(packet.len() > 10 && !packet.windows(5).any(|bytes| bytes == b"north"));

    router.outer.send_to(&packet, pair.address).unwrap();
    for index in 0..packet.len() {
        let mut altered = packet.clone();
        altered[index] ^= 0x10;
        router.outer.send_to(&altered, pair.address).unwrap();
        router.outer.send_to(&packet[..index], pair.address).unwrap();
    }
    pair.client.send_datagram(near, "stop".into());
    router.until(&mut pair, |pair| pair.at_server.contains(&received("stop")));
    assert_eq!(pair.at_server[1..], [received("walk north"), received("stop")]);
}

#[test]
fn a_small_message_goes_twice_only_while_the_path_is_losing_packets() {
    let mut pair = Pair::new(None);
    let (router, near, far) = Router::connected(&mut pair);
    let copies_of = |pair: &mut Pair, message: &[u8]| {
        router.up.take();
        pair.at_server.clear();
        pair.client.send_message(near, message);
        router.until(pair, |pair| !messages(&pair.at_server).is_empty());
        // By then a copy is due, and the two turns after it carry it.
        std::thread::sleep(Duration::from_millis(30));
        (0..2).for_each(|_| router.until(pair, |_| true));
        assert_eq!(messages(&pair.at_server), [message]);
        let up = router.up.take();
        up.iter().enumerate().filter(|(index, packet)| up[..*index].contains(packet)).count()
    };
    let receive = |pair: &mut Pair, count| {
        for _ in 0..count {
            pair.at_client.clear();
            pair.server.send_datagram(far, "news".into());
            router.until(pair, |pair| pair.at_client.contains(&Event::Datagram(near, "news".into())));
        }
    };
    receive(&mut pair, 3);
    assert_eq!(copies_of(&mut pair, b"open"), 0);

    pair.server.send_datagram(far, "lost".into());
    pair.server.flush();
    let mut lost = [0; 1500];
    while !router.outer.recv(&mut lost).is_ok_and(|_| is_data(&lost)) {}
    receive(&mut pair, 1);
    assert!(copies_of(&mut pair, b"open") > 0);
    assert_eq!(copies_of(&mut pair, &[7; 600]), 0);

    receive(&mut pair, 200);
    assert_eq!(copies_of(&mut pair, b"open"), 0);
}

#[test]
fn a_client_whose_port_changes_is_followed_but_only_once_it_has_answered_there() {
    let mut pair = Pair::new(None);
    let (mut router, near, far) = Router::connected(&mut pair);
    let (old, unresponsive) = (router.outer.local_addr().ok(), loopback_socket());
    pair.client.send_datagram(near, "from elsewhere".into());
    pair.until(|pair| {
        let mut packet = [0; 1500];
        if let Ok(bytes @ 1..) = router.inner.recv(&mut packet) {
            unresponsive.send_to(&packet[..bytes], pair.address).unwrap();
        }
        pair.at_server.contains(&Event::Datagram(far, "from elsewhere".into())).then_some(())
    });
    assert_eq!(pair.server.peer(far), old);

    router.outer = loopback_socket();
    pair.client.send_datagram(near, "moved".into());
    router.until(&mut pair, |pair| pair.server.peer(far) == router.outer.local_addr().ok());
    pair.server.send_datagram(far, "found you".into());
    pair.server.send_message(far, &LONG_MESSAGE);
    let received = [Event::Datagram(near, "found you".into()), Event::Message(near, LONG_MESSAGE[..].into())];
    router.until(&mut pair, |pair| received.iter().all(|event| pair.at_client.contains(event)));
}

#[test]
fn a_server_on_every_address_answers_each_client_from_the_one_that_it_dialled() {
    for (every, hosts) in [("0.0.0.0:0", ["127.0.0.2", "127.0.0.3"]), ("[::]:0", ["127.0.0.2", "[::1]"])] {
        let mut pair = Pair::new(None);
        pair.server = Endpoint::listen(CLIENT_PROTOCOL, every.parse().unwrap(), &identity()).unwrap();
        let port = pair.server.address().unwrap().port();
        let addresses = hosts.map(|host| format!("{host}:{port}").parse::<SocketAddr>().unwrap());
        let ids = addresses.map(|address| {
            pair.address = strict_relay(address);
            pair.connect()
        });
        // One flush has datagrams for both addresses, in turn.
        for number in 0..10u8 {
            ids.iter().for_each(|(_, far)| pair.server.send_datagram(*far, vec![number].into()));
        }
        let datagrams = |pair: &Pair, near| {
            let received = pair.at_client.iter().filter_map(|event| match event {
                Event::Datagram(id, bytes) if *id == near => Some(bytes[0]),
                _ => None,
            });
            Vec::from_iter(received)
        };
        pair.until(|pair| ids.iter().all(|(near, _)| datagrams(pair, *near).len() == 10).then_some(()));
        ids.iter().for_each(|(near, _)| assert_eq!(datagrams(&pair, *near), Vec::from_iter(0..10)));
    }
}

/// Passes one client's packets to a server and, as a NAT does, takes replies only from the address dialled.
fn strict_relay(server: SocketAddr) -> SocketAddr {
    let near = UdpSocket::bind("127.0.0.1:0").unwrap();
    let far = UdpSocket::bind(if server.is_ipv4() { "127.0.0.1:0" } else { "[::1]:0" }).unwrap();
    far.connect(server).unwrap();
    let address = near.local_addr().unwrap();
    std::thread::spawn(move || {
        near.connect(near.peek_from(&mut [0]).unwrap().1).unwrap();
        for (from, to) in [(&near, &far), (&far, &near)] {
            let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            from.set_read_timeout(Some(TIMEOUT)).unwrap();
            std::thread::spawn(move || {
                let mut packet = [0; 2048];
                while let Ok(length) = from.recv(&mut packet) {
                    _ = to.send(&packet[..length]);
                }
            });
        }
    });
    address
}

#[test]
fn a_buffer_that_the_system_caps_is_reported_with_the_setting_to_raise() {
    let server = Pair::new(None).server;
    server.request_buffers(64 << 10).unwrap();
    let error = server.request_buffers(i32::MAX as usize).unwrap_err().to_string();
    assert!(error.contains("net.core.rmem_max=2147483647"), "{error}");
}
