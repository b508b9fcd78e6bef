//! Players who move from one gateway to another.

use std::net::SocketAddr;

use dee_client_protocol::message::{FromClient, ToClient};
use dee_cluster_protocol::message::{Message, ToDynamic, ToGateway, ZoneState};
use dee_cluster_protocol::regions::Region;
use dee_gateway::ClientOutput;
use dee_model::ids::{ConnectionId, ContentVersion, EntityId, NodeId, WorldId};
use dee_model::input::PlayerState;

use crate::harness::{Harness, MANAGER, RULES, WALKER, ZONE, catalog, hello};

const WEST: &str = "10.0.0.1:7777";
const EAST: &str = "10.0.0.2:7777";

/// The western of two gateways whose border is at x = 0, with a player who has dialled this address.
fn with_player(dialled: &str) -> Harness {
    let mut harness = Harness::new(catalog());
    let [west, east] = [WEST, EAST].map(|it| it.parse::<SocketAddr>().unwrap());
    harness.gateway.set_address(west);
    let all = Region { gateway: NodeId(8), address: west, min: [i64::MIN; 3], max: [i64::MAX; 3] };
    let eastern = Region { gateway: NodeId(9), address: east, min: [i64::MIN, 0, i64::MIN], ..all };
    harness
        .receive(MANAGER, ToGateway::Regions(vec![Region { max: [i64::MAX, -1, i64::MAX], ..all }, eastern]));
    harness.join(1);
    harness.client_sends(1, FromClient::CanMove(dialled.to_owned()));
    harness
}

fn offers_at(harness: &mut Harness, x: f64, seconds: usize) -> usize {
    harness.put(1, WALKER, WorldId::MAIN, [x, 0.0]);
    harness.ticks(60 * seconds);
    harness.sent_to_clients().iter().filter(|told| **told == ToClient::Move(EAST.to_owned())).count()
}

fn is_hung_up_on(harness: &mut Harness) -> bool {
    harness.gateway.drain_clients().any(|(_, output)| matches!(output, ClientOutput::HangUp(_)))
}

#[test]
fn a_player_is_moved_only_when_well_inside_another_region_and_only_if_it_can_be() {
    let mut harness = with_player(WEST);
    assert_eq!(offers_at(&mut harness, 20.0, 5), 0);
    assert_eq!(offers_at(&mut harness, 30.0, 5), 1);
    // It never goes, so it is asked a few times more, ever more seldom.
    assert_eq!(offers_at(&mut harness, 30.0, 600), 3);
    assert_eq!(offers_at(&mut with_player("198.51.100.1:7777"), 30.0, 5), 0);
}

#[test]
fn a_moving_player_is_served_until_it_leaves_or_has_taken_too_long() {
    let mut harness = with_player(WEST);
    assert_eq!(offers_at(&mut harness, 30.0, 1), 1);
    harness.receive(RULES, ToGateway::Supersede(ConnectionId(1)));
    harness.ticks(120);
    assert!(!is_hung_up_on(&mut harness));
    harness.ticks(180);
    assert!(is_hung_up_on(&mut harness));
    assert!(
        harness.out.drain().any(|(_, it)| matches!(it, Message::Dynamic(ToDynamic::Unfollow(EntityId(1)))))
    );
}

#[test]
fn an_arrival_is_sent_no_catalog_and_no_snapshot_until_its_view_is_whole() {
    let mut harness = Harness::new(catalog());
    harness.connect(1, FromClient::Arrive(hello(1), ContentVersion::default()));
    harness.receive(RULES, ToGateway::Admit(ConnectionId(1), EntityId(1)));
    harness.put(1, WALKER, WorldId::MAIN, [0.0, 0.0]);
    harness.ticks(30);
    assert!(matches!(harness.sent_to_clients()[..], [ToClient::World(_), ToClient::Show(_)]));
    let player_state = vec![(EntityId(1), PlayerState::default())];
    harness.receive(ZONE, ToGateway::State(ZoneState { player_state, ..ZoneState::default() }));
    harness.ticks(12);
    let sent = Vec::from_iter(harness.gateway.drain_clients().map(|(_, output)| output));
    assert!(
        matches!(&sent[..], [ClientOutput::Message(it), ClientOutput::Datagram(_)] if *it == dee_model::wire::encode(&ToClient::Arrived))
    );

    for _ in 0..20 {
        harness.ticks(6);
        harness.gateway.set_load(harness.now, 1.0);
    }
    harness.connect(2, FromClient::Arrive(hello(2), ContentVersion::default()));
    assert!(is_hung_up_on(&mut harness));
}
