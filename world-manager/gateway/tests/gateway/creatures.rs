//! Creatures as the clients of a brain node's gateway.

use dee_client_protocol::message::{Act, FromClient, ToClient};
use dee_cluster_protocol::message::{FieldUpdate, Message, ToConceptual, ToDynamic, ToGateway, ZoneState};
use dee_gateway::CreatureEvent;
use dee_model::ids::{ConnectionId, EntityId, WorldId};
use dee_model::input::{Input, PlayerState};
use dee_model::space::Vector;
use dee_model::value::Value;
use dee_model::weapon::{Signal, SignalKind};

use crate::harness::{Harness, RULES, WALKER, ZONE, catalog};

/// Creatures 1, 2 and so on, standing at these places along x.
fn with_creatures(places: &[f64]) -> Harness {
    let mut harness = Harness::new(catalog());
    for (number, &x) in (1..).zip(places) {
        harness
            .receive(RULES, ToGateway::Creatures(vec![(EntityId(number), WorldId::MAIN, Vector::x() * x)]));
        harness.put(number, WALKER, WorldId::MAIN, [x, 0.0]);
        let player_state = vec![(EntityId(number), PlayerState::default())];
        harness.receive(ZONE, ToGateway::State(ZoneState { player_state, ..ZoneState::default() }));
    }
    harness.ticks(3);
    assert_eq!(
        harness.gateway.drain_creatures().filter(|(_, event)| *event == CreatureEvent::Joined).count(),
        places.len()
    );
    harness.sent_to_rules();
    harness
}

#[test]
fn a_standing_creature_sends_nothing_and_a_walking_one_an_input_a_tick_until_its_zone_falls_behind() {
    let mut harness = with_creatures(&[0.0, 5.0]);
    harness.ticks(60);
    assert_eq!((harness.out.drain().count(), harness.gateway.drain_clients().count()), (0, 0));
    harness.gateway.set_input(EntityId(1), Input::toward(Vector::x(), 1.0));
    let mut inputs_in = |ticks| {
        harness.ticks(ticks);
        let runs = harness.out.drain().flat_map(|(_, message)| match message {
            Message::Dynamic(ToDynamic::Inputs(runs)) => runs,
            _ => Vec::new(),
        });
        runs.map(|run| run.inputs.len()).sum::<usize>()
    };
    assert_eq!([inputs_in(6), inputs_in(60)], [6, 6]);
    let ahead = harness.gateway.creature_view(harness.now).creature(EntityId(1)).unwrap().pose.position;
    assert!((ahead.x - 1.2).abs() < 1e-6, "twelve steps at 6 m/s lead to {ahead:?}");
}

#[test]
fn a_creature_sees_and_reaches_only_what_a_player_there_would() {
    let mut harness = with_creatures(&[0.0, 5.0, 70.0]);
    let (me, near, far) = (EntityId(1), EntityId(2), EntityId(3));
    let field = |name: &str| vec![(name.to_owned(), Value::Integer(1))];
    let own = |entity| FieldUpdate {
        entity,
        owner: Some(entity),
        whole: true,
        public: field("size"),
        private: field("hunger"),
        ..FieldUpdate::default()
    };
    harness.receive(RULES, ToGateway::Fields(vec![own(me), own(near)]));
    let sight = harness.gateway.creature_view(harness.now);
    let names = |entity| Some(Vec::from_iter(sight.get(me, entity)?.fields().map(|(name, _)| name)));
    assert_eq!([me, near, far].map(names), [Some(vec!["size", "hunger"]), Some(vec!["size"]), None]);

    let act = Act { number: 1, target: near, verb: "nudge".to_owned(), args: Vec::new() };
    harness.gateway.creature_message(harness.now, me, FromClient::Act(act), &mut harness.out);
    assert!(
        matches!(&harness.sent_to_rules()[..], [ToConceptual::Act(ConnectionId(1), _, it)] if it.reach.unwrap().distance == 4.5)
    );
}

#[test]
fn a_noise_is_heard_within_its_loudness_by_all_but_its_maker() {
    let mut harness = with_creatures(&[0.0, 9.0, 11.0]);
    let kind = SignalKind::Noise("shot".to_owned(), 10.0);
    let noise = Signal {
        source: EntityId(1),
        world: WorldId::MAIN,
        position: Vector::zeros(),
        time: harness.now,
        kind,
    };
    harness
        .receive(ZONE, ToGateway::State(ZoneState { signals: vec![noise.clone()], ..ZoneState::default() }));
    assert_eq!(
        Vec::from_iter(harness.gateway.drain_creatures()),
        [(EntityId(2), CreatureEvent::Message(ToClient::Signal(noise)))]
    );
}

#[test]
fn creatures_leave_when_retired_and_when_the_rules_go() {
    let mut harness = with_creatures(&[0.0, 5.0]);
    assert_eq!(harness.gateway.report().players, 0);
    harness.receive(RULES, ToGateway::Retired(vec![EntityId(2)]));
    harness.link_rules();
    assert_eq!(
        Vec::from_iter(harness.gateway.drain_creatures()),
        [2, 1].map(|id| (EntityId(id), CreatureEvent::Left))
    );
    assert!(harness.sent_to_rules().is_empty());
}
