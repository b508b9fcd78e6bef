//! QUIC endpoints talking over the loopback interface.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use bytes::Bytes;
use dee_protocol::ids::ConnectionId;
use dee_protocol::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES};
use dee_protocol::transport::{Ending, Endpoint, Event, Identity, Impairment};
use dee_protocol::wire::{PROTOCOL_VERSION, preamble};

const PATIENCE: Duration = Duration::from_secs(60);

fn identity() -> Identity {
    Identity::from_pem(&Identity::generate_pem().unwrap()).unwrap()
}

/// A server and a client socket, with everything that each has heard.
struct Pair {
    identity: Identity,
    address: SocketAddr,
    server: Endpoint,
    client: Endpoint,
    at_server: Vec<Event>,
    at_client: Vec<Event>,
}

impl Pair {
    fn new(impairment: Option<Impairment>) -> Self {
        let identity = identity();
        let server = Endpoint::listen("127.0.0.1:0".parse().unwrap(), &identity).unwrap();
        let address = server.address().unwrap();
        let client = Endpoint::client(address, impairment).unwrap();
        Self { identity, address, server, client, at_server: Vec::new(), at_client: Vec::new() }
    }

    fn until<T>(&mut self, found: impl Fn(&Self) -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            for (end, heard) in
                [(&mut self.client, &mut self.at_client), (&mut self.server, &mut self.at_server)]
            {
                end.flush();
                end.wait(Duration::from_millis(1));
                end.receive();
                heard.extend(std::iter::from_fn(|| end.poll()));
            }
            if let Some(found) = found(self) {
                return found;
            }
            assert!(started.elapsed() < PATIENCE, "{:?}\n{:?}", self.at_server, self.at_client);
        }
    }

    /// A new connection, as the client and the server know it.
    fn connect(&mut self) -> (ConnectionId, ConnectionId) {
        let near = self.client.connect(self.address, self.identity.fingerprint()).unwrap();
        self.until(|pair| pair.at_client.contains(&Event::Connected(near)).then_some(()));
        let far = self.at_server.iter().rev().find_map(|event| match event {
            Event::Connected(id) => Some(*id),
            _ => None,
        });
        (near, far.unwrap())
    }

    fn ending(&mut self, near: ConnectionId) -> Ending {
        self.until(|pair| {
            pair.at_client.iter().find_map(|event| match event {
                Event::Closed(id, ending) if *id == near => Some(ending.clone()),
                _ => None,
            })
        })
    }

    fn refusal_of(&mut self, opening: &[u8]) -> String {
        let near = self.client.connect_with_opening(self.address, self.identity.fingerprint(), opening);
        match self.ending(near.unwrap()) {
            Ending::Refused(reason) => reason,
            lost => panic!("{lost:?}"),
        }
    }
}

fn messages(events: &[Event]) -> Vec<Bytes> {
    let message =
        |event: &Event| if let Event::Message(_, bytes) = event { Some(bytes.clone()) } else { None };
    events.iter().filter_map(message).collect()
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
    assert!(version.contains(&format!("version 999 and the server version {PROTOCOL_VERSION}")), "{version}");
    assert_eq!(pair.refusal_of(b"GET / HTTP/1.1"), "the other end is not DEE");
    let oversized = pair.refusal_of(&[&preamble()[..], &[0xff; 4]].concat());
    assert!(oversized.contains(&format!("over the limit of {MAX_CLIENT_MESSAGE_BYTES}")), "{oversized}");
    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
    for length in [0, 1, 40, 1200, 9000] {
        stranger.send_to(&vec![0xc7; length], pair.address).unwrap();
    }

    pair.client.send_message(good, b"still here");
    pair.until(|pair| pair.at_server.contains(&Event::Message(far, "still here".into())).then_some(()));
}

#[test]
fn a_server_with_another_certificate_is_refused() {
    let mut pair = Pair::new(None);
    let near = pair.client.connect(pair.address, identity().fingerprint()).unwrap();
    let Ending::Refused(reason) = pair.ending(near) else { panic!("a wrong certificate is final") };
    assert!(reason.contains(&pair.identity.fingerprint().to_string()), "{reason}");
    assert_eq!(pair.at_server, []);
}

#[test]
fn a_secret_gives_the_same_certificate_in_every_release() {
    let of = |secret, purpose| Identity::from_secret(secret, purpose).unwrap().fingerprint().to_string();
    assert_eq!(of("secret", "players"), "b56820dcaa5c922b4d0b7bed7e02afa2fb6733569df3b098344d83b636ee7310");
    assert_ne!(of("secret", "players"), of("secret", "links"));
    assert_ne!(of("secret", "players"), of("secreT", "players"));
}

#[test]
fn a_crowd_that_never_finishes_its_handshakes_keeps_nobody_out() {
    let mut pair = Pair::new(None);
    let mut deaf = Endpoint::client(pair.address, None).unwrap();
    for _ in 0..60 {
        (0..40).for_each(|_| _ = deaf.connect(pair.address, pair.identity.fingerprint()).unwrap());
        deaf.flush();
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
    pair.server.close(far, Ending::Refused("you have signed in elsewhere".into()));
    assert_eq!(pair.ending(near), Ending::Refused("you have signed in elsewhere".into()));
    assert_eq!(messages(&pair.at_client), ["farewell"]);
}

#[test]
fn a_client_learns_of_a_restart_without_waiting_for_the_timeout() {
    let mut pair = Pair::new(None);
    let (near, _) = pair.connect();
    pair.server = Endpoint::client(pair.address, None).unwrap();
    pair.server = Endpoint::listen(pair.address, &pair.identity).unwrap();
    pair.client.send_datagram(near, vec![0; 8].into());
    assert_eq!(pair.ending(near), Ending::Lost("the server has restarted".into()));
}
