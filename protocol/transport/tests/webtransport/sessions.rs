//! Our own client, which behaves as a browser does.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use dee_client_protocol::CLIENT_PROTOCOL;
use dee_client_protocol::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES};
use dee_model::ids::ConnectionId;
use dee_model::limits::CONNECTION_TIMEOUT;
use dee_transport::{CloseReason, Endpoint, Event, Identity, Impairment};

use crate::raw::{ALLOWED_ORIGIN, certificates, listen, seed};
use crate::support::{Pair, messages};

impl Pair {
    fn new(impairment: Option<Impairment>) -> Self {
        Self::around(listen("127.0.0.1:0"), impairment)
    }

    fn wait_for(&mut self, done: impl Fn(&Self) -> bool) {
        self.until(|pair| done(pair).then_some(()));
    }

    fn dial(&mut self, origin: Option<&str>) -> ConnectionId {
        let hashes = certificates().hashes(SystemTime::now());
        self.client.connect_webtransport(self.address, &hashes, origin).unwrap()
    }

    fn dial_natively(&mut self) -> ConnectionId {
        let pinned = Identity::from_seed(&seed()).unwrap().fingerprint();
        self.client.connect(self.address, pinned).unwrap()
    }

    fn connect(&mut self) -> (ConnectionId, ConnectionId) {
        let near = self.dial(Some(ALLOWED_ORIGIN));
        (near, self.accept(near))
    }

    /// Swaps the server for an endpoint that is not listening.
    fn take_server(&mut self) -> Endpoint {
        let other = Endpoint::client(CLIENT_PROTOCOL, self.address, None).unwrap();
        std::mem::replace(&mut self.server, other)
    }
}

#[test]
fn one_port_reports_the_same_events_for_native_clients_and_browsers() {
    let mut pair = Pair::new(None);
    for near in [|pair: &mut Pair| pair.dial(None), Pair::dial_natively] {
        let near = near(&mut pair);
        let far = pair.accept(near);
        assert_eq!(pair.server.peer(far), pair.client.address().ok());
        assert!(pair.server.rtt(far).is_some() && pair.server.traffic(far).unwrap().received_bytes > 0);
        let largest = Bytes::from(vec![9; MAX_DATAGRAM_BYTES]);
        pair.client.send_message(near, b"hello");
        pair.wait_for(|pair| pair.at_server.len() == 2);
        pair.client.send_datagram(near, largest.clone());
        pair.server.send_datagram(far, largest.clone());
        pair.wait_for(|pair| {
            pair.at_server.len() == 3 && pair.at_client.contains(&Event::Datagram(near, largest.clone()))
        });
        pair.client.close(near, CloseReason::Refused("goodbye".into()));
        pair.wait_for(|pair| pair.at_server.len() == 4);
        let expected = [
            Event::Connected(far),
            Event::Message(far, "hello".into()),
            Event::Datagram(far, largest),
            Event::Closed(far, CloseReason::Refused("goodbye".into())),
        ];
        assert_eq!(std::mem::take(&mut pair.at_server), expected);
        assert_eq!(pair.server.peer(far), None);
    }
}

#[test]
fn messages_arrive_once_and_in_order_over_a_lossy_path() {
    let mut pair = Pair::new(Some(Impairment { loss: 0.05, delay: Duration::from_millis(2), seed: 7 }));
    let (near, far) = pair.connect();
    let sent: Vec<Bytes> = (0..100u8).map(|number| vec![number; 20 * usize::from(number)].into()).collect();
    for message in &sent {
        pair.server.send_message(far, message);
        pair.client.send_message(near, message);
    }
    pair.wait_for(|pair| {
        [&pair.at_client, &pair.at_server].map(|events| messages(events).len()) == [sent.len(); 2]
    });
    assert!(messages(&pair.at_client) == sent && messages(&pair.at_server) == sent);
    assert!(pair.at_server.iter().any(|event| matches!(event, Event::Backlog(_, 1..))));
}

#[test]
fn the_last_message_and_the_reason_reach_the_client() {
    let mut pair = Pair::new(None);
    for reason in
        [CloseReason::Refused("you have signed in elsewhere".into()), CloseReason::Lost("moving".into())]
    {
        let (near, far) = pair.connect();
        pair.server.send_message(far, b"farewell");
        pair.server.close(far, reason.clone());
        assert_eq!(pair.ending(near), reason);
        assert!(pair.at_client.contains(&Event::Message(near, "farewell".into())));
    }
}

#[test]
fn a_reason_is_cut_to_fit_and_gets_through_a_full_window_and_a_lost_packet() {
    let mut pair = Pair::new(Some(Impairment { loss: 0.1, delay: Duration::from_millis(1), seed: 2 }));
    let (near, far) = pair.connect();
    pair.server.send_message(far, &vec![0; 1 << 20]);
    pair.server.close(far, CloseReason::Refused("€".repeat(400)));
    assert_eq!(pair.ending(near), CloseReason::Refused("€".repeat(341)));
}

#[test]
fn what_is_too_large_is_refused_as_on_a_native_connection() {
    let mut pair = Pair::new(None);
    let (near, _) = pair.connect();
    pair.client.send_message(near, &vec![0; MAX_CLIENT_MESSAGE_BYTES + 1]);
    assert_eq!(
        pair.ending(near),
        CloseReason::Refused("a message of 16385 bytes is over the limit of 16384".into())
    );
    let (near, _) = pair.connect();
    pair.client.send_datagram(near, vec![0; MAX_DATAGRAM_BYTES + 1].into());
    assert_eq!(
        pair.ending(near),
        CloseReason::Refused("a datagram of 1101 bytes is over the limit of 1100".into())
    );
}

#[test]
fn another_site_and_another_certificate_are_refused() {
    let mut pair = Pair::new(None);
    let near = pair.dial(Some("https://other.example"));
    assert!(pair.ending(near).to_string().ends_with("status 403"));
    let stale = certificates().hashes(SystemTime::now() - Duration::from_secs(14 * 24 * 60 * 60));
    let near = pair.client.connect_webtransport(pair.address, &stale, None).unwrap();
    assert!(pair.ending(near).to_string().contains(&stale[0].to_string()));
    assert_eq!(pair.at_server, []);
}

#[test]
fn browsers_and_native_clients_share_the_limit_on_one_address() {
    let mut pair = Pair::new(None);
    pair.server.limit_each_address(NonZeroUsize::new(2));
    let native = pair.dial_natively();
    pair.accept(native);
    let ((first, far), third) = (pair.connect(), pair.dial(None));
    let refusal = "127.0.0.1 has as many connections as this server allows one address: 2";
    assert_eq!(pair.ending(third), CloseReason::Refused(refusal.into()));
    assert_eq!(pair.at_server.len(), 2);

    pair.client.close(first, CloseReason::Lost(String::new()));
    pair.wait_for(|pair| pair.at_server.contains(&Event::Closed(far, CloseReason::Lost(String::new()))));
    pair.connect();
}

#[test]
fn a_client_learns_of_a_restart_at_its_next_ping_and_the_same_hashes_work_again() {
    let mut pair = Pair::new(None);
    let (near, _) = pair.connect();
    drop(pair.take_server());
    pair.server = listen(&pair.address.to_string());
    assert_eq!(pair.ending(near), CloseReason::Lost("the server has restarted".into()));
    pair.connect();
}

#[test]
fn a_client_gives_up_on_a_silent_server_long_before_quic_would() {
    let mut pair = Pair::new(None);
    let (near, _) = pair.connect();
    let _frozen = pair.take_server();
    let CloseReason::Lost(reason) = pair.ending(near) else { panic!("another gateway is worth trying") };
    assert!(reason.starts_with("no answer") && !reason.ends_with(" 10 s"), "{reason}");
}

#[test]
fn pings_keep_a_quiet_session_open_and_are_not_reported() {
    let mut pair = Pair::new(None);
    let (near, far) = pair.connect();
    let quiet_until = Instant::now() + CONNECTION_TIMEOUT + Duration::from_secs(1);
    pair.wait_for(|_| Instant::now() > quiet_until);
    assert_eq!((pair.at_client, pair.at_server), (vec![Event::Connected(near)], vec![Event::Connected(far)]));
}
