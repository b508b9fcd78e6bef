//! A gateway that is full, or whose rules or zones are.

use dee_client_protocol::message::{Act, FromClient, Hello, Reply, ToClient};
use dee_cluster_protocol::message::{ToConceptual, ToGateway, ZoneState};
use dee_cluster_protocol::role::Core;
use dee_gateway::ClientOutput;
use dee_model::ids::{ConnectionId, EntityId, WorldId};
use dee_model::motion::Motion;
use dee_model::space::Pose;

use crate::harness::{Harness, RULES, WALKER, ZONE, catalog, hello};

const PLAYERS: u64 = 70;

fn with_players() -> Harness {
    let mut harness = Harness::new(catalog());
    for client in 1..=PLAYERS {
        harness.join(client);
        harness.put(client, WALKER, WorldId::MAIN, [0.0, 0.0]);
    }
    run_at(&mut harness, 0.1, 1);
    harness.sent_to_clients();
    harness
}

/// Runs at a load, with rules that admit at once, and returns whom they were asked about.
fn run_at(harness: &mut Harness, load: f32, seconds: usize) -> Vec<u64> {
    let mut admitted = Vec::new();
    for _ in 0..10 * seconds {
        harness.gateway.set_load(harness.now, load);
        harness.ticks(6);
        for message in harness.sent_to_rules() {
            if let ToConceptual::Connect(connection, ..) = message {
                harness.receive(RULES, ToGateway::Admit(connection, EntityId(connection.0)));
                admitted.push(connection.0);
            }
        }
    }
    admitted
}

fn places(harness: &mut Harness) -> Vec<u32> {
    let place = |told| if let ToClient::Queued(place) = told { Some(place) } else { None };
    harness.sent_to_clients().into_iter().filter_map(place).collect()
}

#[test]
fn a_full_gateway_queues_in_order_with_resuming_sessions_first_and_times_nobody_out() {
    let mut harness = with_players();
    run_at(&mut harness, 1.0, 3);
    (101..=103).for_each(|client| harness.connect(client, FromClient::Hello(hello(client))));
    assert_eq!(run_at(&mut harness, 1.0, 30), [0; 0]);
    assert_eq!(places(&mut harness), [1, 2, 3]);
    let report = harness.gateway.report();
    assert_eq!((report.players, report.queued, report.overloaded, report.ready), (PLAYERS, 3, true, true));

    harness.client_sends(101, FromClient::Quit);
    run_at(&mut harness, 1.0, 2);
    assert_eq!(places(&mut harness), [1, 2]);
    harness.connect(104, FromClient::Hello(Hello { resuming: true, ..hello(104) }));
    assert_eq!(run_at(&mut harness, 0.85, 3), [104]);
    assert_eq!(run_at(&mut harness, 0.2, 6), [102, 103]);
    let report = harness.gateway.report();
    assert_eq!((report.players, report.queued, report.overloaded), (PLAYERS + 3, 0, false));
}

#[test]
fn a_client_that_only_claims_to_be_resuming_goes_to_the_back_of_the_queue() {
    let mut harness = with_players();
    run_at(&mut harness, 1.0, 3);
    harness.connect(101, FromClient::Hello(hello(101)));
    run_at(&mut harness, 0.85, 3);
    harness.connect(102, FromClient::Hello(Hello { resuming: true, ..hello(102) }));
    harness.ticks(12);
    harness.gateway.set_load(harness.now, 0.85);
    harness.ticks(1);
    assert!(
        matches!(&harness.sent_to_rules()[..], [ToConceptual::Connect(_, _, origin)] if origin.jumped_queue)
    );
    harness.receive(RULES, ToGateway::NotResuming(ConnectionId(102)));
    assert_eq!(run_at(&mut harness, 0.85, 3), [0; 0]);
    assert_eq!(run_at(&mut harness, 0.2, 6), [101, 102]);
}

#[test]
fn a_long_round_is_served_in_slices_with_verbs_passed_on_between_them() {
    const CROWD: u64 = 400;
    let mut harness = Harness::new(catalog());
    for client in 1..=CROWD {
        harness.join(client);
        harness.put(client, WALKER, WorldId::MAIN, [0.0, 0.0]);
    }
    harness.ticks(30);
    harness.sent_to_rules();
    let moved = Motion::at_rest(harness.now.tick(), Pose::new([1.0, 0.0, 0.0].into(), 0.0));
    while harness.gateway.next_wake().is_some_and(|due| due <= harness.now) {
        harness.gateway.wake(harness.now, &mut harness.out);
    }
    harness.sent_to_clients();
    harness.receive(
        ZONE,
        ToGateway::State(ZoneState { moved: vec![(EntityId(1), moved)], ..ZoneState::default() }),
    );
    harness.now = harness.gateway.next_wake().unwrap();

    let mut slices = Vec::new();
    while harness.gateway.next_wake().is_some_and(|due| due <= harness.now) {
        let act = Act {
            number: slices.len() as u64 + 1,
            target: EntityId(1),
            verb: "wave".to_owned(),
            args: Vec::new(),
        };
        harness.client_sends(1, FromClient::Act(act));
        assert_eq!(harness.sent_to_rules().len(), 1);
        harness.gateway.wake(harness.now, &mut harness.out);
        slices.push(
            harness.gateway.drain_clients().filter(|(_, it)| matches!(it, ClientOutput::Datagram(_))).count(),
        );
    }
    assert!(slices.len() == 3 && slices.iter().sum::<usize>() == CROWD as usize, "{slices:?}");
}

#[test]
fn admission_slows_as_the_load_rises_and_the_queue_is_bounded_and_cheap() {
    let mut harness = with_players();
    run_at(&mut harness, 1.0, 3);
    (101..45_101).for_each(|client| harness.connect(client, FromClient::Hello(hello(client))));
    assert_eq!(harness.gateway.report().queued, 40_000);
    run_at(&mut harness, 0.75, 3);
    places(&mut harness);
    assert!((15..40).contains(&run_at(&mut harness, 0.75, 1).len()));
    assert!((100..=520).contains(&places(&mut harness).len()));
    assert!(run_at(&mut harness, 0.1, 2).len() > 800);
}

#[test]
fn rules_that_answer_nobody_are_asked_about_only_so_many() {
    let mut harness = Harness::new(catalog());
    (1..=500).for_each(|client| harness.connect(client, FromClient::Hello(hello(client))));
    harness.ticks(120);
    assert_eq!((harness.sent_to_rules().len(), harness.gateway.report().queued), (96, 404));
}

#[test]
fn late_verbs_or_an_overloaded_zone_keep_newcomers_waiting() {
    let mut harness = with_players();
    for client in 1..=10 {
        let act = Act { number: 1, target: EntityId(client), verb: "wave".to_owned(), args: Vec::new() };
        harness.client_sends(client, FromClient::Act(act));
    }
    run_at(&mut harness, 0.1, 1);
    harness.connect(101, FromClient::Hello(hello(101)));
    assert_eq!(run_at(&mut harness, 0.1, 2), [0; 0]);
    harness.receive(ZONE, ToGateway::Overloaded(true));
    for client in 1..=10 {
        harness.receive(RULES, ToGateway::Reply(ConnectionId(client), Reply { number: 1, refusal: None }));
    }
    assert_eq!(run_at(&mut harness, 0.1, 2), [0; 0]);
    harness.receive(ZONE, ToGateway::Overloaded(false));
    assert_eq!(run_at(&mut harness, 0.1, 1), [101]);
}
