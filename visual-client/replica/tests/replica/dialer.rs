//! Choosing a gateway, backing off and giving up, on a virtual clock.

use std::sync::Arc;
use std::time::Duration;

use dee_client_protocol::message::ToClient;
use dee_model::ids::SessionId;
use dee_model::time::Time;
use dee_model::wire;
use dee_replica::{ConnectionState, Detail, Dialer, Disconnect, Replica, TransportEvent};

use crate::rig::AVATAR;

fn at(millis: u64) -> Time {
    Time::default() + Duration::from_millis(millis)
}

fn replica() -> Replica {
    Replica::new("ada", SessionId(7), Detail::Full)
}

fn connect(dialer: &mut Dialer, replica: &mut Replica) {
    assert_eq!(dialer.poll_dial(at(0), replica), Some(0));
    assert_eq!(dialer.handle_event(at(0), replica, TransportEvent::Connected), None);
}

/// The millisecond and the gateway of each dial in a span of time in which no gateway says anything.
fn dials(dialer: &mut Dialer, replica: &mut Replica, until_millis: u64) -> Vec<(u64, usize)> {
    let step = |millis| {
        _ = dialer.handle_tick(at(millis), replica);
        Some((millis, dialer.poll_dial(at(millis), replica)?))
    };
    (0..until_millis).step_by(100).filter_map(step).collect()
}

#[test]
fn silent_gateways_are_tried_in_turn_and_then_with_pauses() {
    let mut dialer = Dialer::new(3, 1);
    assert_eq!(
        dials(&mut dialer, &mut replica(), 12_000),
        [(0, 1), (1000, 2), (2000, 0), (6500, 1), (11_000, 2)]
    );
    assert!(dialer.is_unanswered());
}

#[test]
fn a_lost_player_dials_another_gateway_at_once_and_the_same_one_after_a_pause() {
    for (gateways, expected) in [(2, (0, 1)), (1, (500, 0))] {
        let (mut dialer, mut replica) = (Dialer::new(gateways, 0), replica());
        connect(&mut dialer, &mut replica);
        let welcome =
            wire::encode(&ToClient::Welcome { avatar: AVATAR, catalog: Arc::default(), now: at(0) });
        for event in
            [TransportEvent::Message(&welcome), TransportEvent::Closed(Disconnect::Lost(String::new()))]
        {
            assert_eq!(dialer.handle_event(at(0), &mut replica, event), None);
        }
        assert_eq!(dialer.state(&replica), ConnectionState::Reconnecting);
        assert_eq!(dials(&mut dialer, &mut replica, 900), [expected]);
    }
}

#[test]
fn a_gateway_that_sends_no_welcome_is_left_only_if_there_is_another() {
    for (gateways, expected) in [(2, vec![(10_600, 1)]), (1, vec![])] {
        let (mut dialer, mut replica) = (Dialer::new(gateways, 0), replica());
        connect(&mut dialer, &mut replica);
        assert_eq!(dials(&mut dialer, &mut replica, 11_000), expected);
    }
}

#[test]
fn a_malformed_message_ends_the_connection_for_good() {
    let (mut dialer, mut replica) = (Dialer::new(2, 0), replica());
    connect(&mut dialer, &mut replica);
    let closed = dialer.handle_event(at(0), &mut replica, TransportEvent::Message(&[]));
    assert!(matches!(closed, Some(Disconnect::Refused(reason)) if reason.contains("cannot be understood")));
    assert_eq!(dials(&mut dialer, &mut replica, 5000), []);
}
