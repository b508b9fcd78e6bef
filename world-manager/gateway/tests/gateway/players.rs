//! What a gateway passes between players, rules and zones.

use std::sync::Arc;

use dee_client_protocol::input::InputPacket;
use dee_client_protocol::message::{Credential, FromClient, HeldEntity, ToClient};
use dee_client_protocol::snapshot::{Acks, Snapshot};
use dee_cluster_protocol::message::{
    FieldUpdate, Message, ToConceptual, ToDynamic, ToGateway, ToManager, ZoneState,
};
use dee_cluster_protocol::role::Core;
use dee_gateway::ClientOutput;
use dee_model::ids::{ConnectionId, EntityId, WorldId};
use dee_model::input::{Input, InputNumber, PlayerState};
use dee_model::look::{Playback, VisualState};
use dee_model::time::Time;
use dee_model::timeline::{Step, Timeline};

use crate::harness::{ADDRESS, Harness, RULES, WALKER, WALL, ZONE, catalog};

const MAIN: WorldId = WorldId::MAIN;

#[test]
fn a_password_goes_to_the_rules_once_and_a_remade_link_vouches_for_the_client() {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    harness.link_rules();
    let sent = harness.sent_to_rules();
    let [ToConceptual::Connect(_, first, fresh), ToConceptual::Connect(_, second, known)] = &sent[..] else {
        panic!("{sent:?}")
    };
    assert_eq!((&first.credential, fresh.admitted), (&Credential::Password("hunter2".into()), false));
    assert_eq!((&second.credential, known.admitted), (&Credential::default(), true));
    assert_eq!([fresh.address, known.address], [Some(ADDRESS); 2]);
}

#[test]
fn news_of_others_waits_for_the_round_but_is_never_overtaken() {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    harness.put(1, WALKER, MAIN, [0.0, 0.0]);
    harness.put(2, WALKER, MAIN, [3.0, 0.0]);
    harness.ticks(6);
    harness.sent_to_clients();
    let name = |harness: &mut Harness, name: &str| {
        let visual_state = Arc::new(VisualState { name: Some(name.to_owned()), ..VisualState::default() });
        harness.receive(RULES, ToGateway::VisualState(vec![(EntityId(2), visual_state.clone())]));
        ToClient::VisualState(EntityId(2), visual_state)
    };
    let first = name(&mut harness, "bo");
    assert_eq!(harness.sent_to_clients(), []);
    harness.ticks(3);
    assert_eq!(harness.sent_to_clients(), [first]);

    let second = name(&mut harness, "cy");
    harness.receive(RULES, ToGateway::Client(ConnectionId(1), ToClient::Trusted(true)));
    assert_eq!(harness.sent_to_clients(), [second, ToClient::Trusted(true)]);
}

#[test]
fn a_timeline_is_sent_once_and_its_end_is_no_news() {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    harness.put(1, WALKER, MAIN, [0.0, 0.0]);
    harness.ticks(3);
    harness.sent_to_clients();
    let line = |number: u64| Playback {
        number,
        began: Time(number),
        timeline: Arc::new(Timeline::Step(Step::Say("hello".to_owned()), 4.0)),
    };
    let mut show = |name: Option<&str>, playing: Vec<Playback>| {
        let visual_state =
            Arc::new(VisualState { name: name.map(str::to_owned), playing, ..VisualState::default() });
        harness.receive(RULES, ToGateway::VisualState(vec![(EntityId(1), visual_state)]));
        harness.sent_to_clients()
    };
    assert_eq!(show(None, vec![line(1)]), [ToClient::Play(EntityId(1), vec![line(1)])]);
    assert_eq!(show(None, vec![line(1), line(2)]), [ToClient::Play(EntityId(1), vec![line(2)])]);
    assert_eq!(show(None, vec![line(2)]), []);
    let renamed = show(Some("ada"), vec![line(2), line(3)]);
    assert!(matches!(&renamed[..], [ToClient::VisualState(_, whole)] if whole.playing == [line(2), line(3)]));
}

#[test]
fn what_restarted_rules_do_not_say_again_is_not_left_on_the_client() {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    harness.put(1, WALKER, MAIN, [0.0, 0.0]);
    let (avatar, key) = (EntityId(1), EntityId(9));
    let held = HeldEntity { entity: key, entity_type: WALL, holder: avatar, label: None, fields: Vec::new() };
    harness.receive(RULES, ToGateway::Client(ConnectionId(1), ToClient::Held(held)));
    harness.receive(RULES, ToGateway::Client(ConnectionId(1), ToClient::Trusted(true)));
    let visual_state = Arc::new(VisualState { name: Some("ada".to_owned()), ..VisualState::default() });
    harness.receive(RULES, ToGateway::VisualState(vec![(avatar, visual_state.clone())]));
    harness.ticks(3);
    assert!(harness.sent_to_clients().iter().any(
        |told| matches!(told, ToClient::Show(shown) if shown.visual_state == Some(visual_state.clone()))
    ));

    harness.link_rules();
    harness.receive(RULES, ToGateway::Admit(ConnectionId(1), avatar));
    let nothing = FieldUpdate { entity: avatar, whole: true, ..FieldUpdate::default() };
    harness.receive(RULES, ToGateway::Fields(vec![nothing]));
    let expected =
        [ToClient::Released(key), ToClient::Trusted(false), ToClient::VisualState(avatar, Arc::default())];
    assert_eq!(harness.sent_to_clients()[..3], expected);
}

#[test]
fn a_client_that_is_behind_gets_only_the_last_of_many_looks() {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    harness.put(1, WALKER, MAIN, [0.0, 0.0]);
    harness.ticks(3);
    harness.sent_to_clients();
    harness.gateway.set_backlog(ConnectionId(1), 1 << 20);
    let named =
        |number: u32| Arc::new(VisualState { name: Some(number.to_string()), ..VisualState::default() });
    (0..100).for_each(|number| {
        harness.receive(RULES, ToGateway::VisualState(vec![(EntityId(1), named(number))]))
    });
    harness.gateway.set_backlog(ConnectionId(1), 0);
    harness.ticks(3);
    assert!(
        matches!(&harness.sent_to_clients()[..], [ToClient::Show(shown)] if shown.visual_state == Some(named(99)))
    );
}

#[test]
fn a_mesh_blocks_sight_only_where_it_has_triangles() {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    harness.put(5, WALL, MAIN, [0.0, 0.0]);
    for (x, clear) in [(1.0, false), (-3.0, true)] {
        harness.put(1, WALKER, MAIN, [x, 1.0]);
        harness.put(2, WALKER, MAIN, [x, -1.0]);
        harness.client_sends(1, FromClient::Menu(EntityId(2)));
        let Some(ToConceptual::Menu(_, _, reach_info)) = harness.sent_to_rules().pop() else {
            panic!("no menu")
        };
        let reach = reach_info.reach.unwrap();
        assert_eq!((reach.distance, reach.in_sight), (1.5, clear));
    }
}

#[test]
fn an_actor_strays_once_by_walking_off_or_by_changing_world() {
    for (world, z) in [(MAIN, 3.6), (MAIN.instance(1), 1.0)] {
        let mut harness = Harness::new(catalog());
        harness.join(1);
        harness.put(1, WALKER, MAIN, [0.0, 3.4]);
        harness.put(2, WALKER, MAIN, [0.0, 0.0]);
        harness.sent_to_rules();
        harness.receive(RULES, ToGateway::WatchRange(ConnectionId(1), Some((EntityId(2), 3.0))));
        harness.ticks(100);
        assert!(harness.sent_to_rules().is_empty());
        harness.put(1, WALKER, world, [0.0, z]);
        harness.ticks(100);
        assert!(matches!(
            harness.sent_to_rules()[..],
            [ToConceptual::OutOfRange(ConnectionId(1), EntityId(2))]
        ));
    }
}

#[test]
fn a_player_in_an_instance_loads_and_sees_that_copy_alone() {
    let mut harness = Harness::new(catalog());
    let (mine, other) = (MAIN.instance(1), MAIN.instance(2));
    harness.join(1);
    for (entity, world) in [(1, mine), (2, mine), (3, other), (4, MAIN)] {
        harness.put(entity, WALKER, world, [0.0, 0.0]);
    }
    harness.ticks(3);
    let told = harness.sent_to_clients();
    let shown = told
        .iter()
        .filter_map(|told| if let ToClient::Show(shown) = told { Some(shown.entity.0) } else { None });
    assert_eq!(Vec::from_iter(shown), [1, 2]);
    assert!(told.contains(&ToClient::World(mine)));
    let needed = harness.out.drain().find_map(|(_, message)| match message {
        Message::Manager(ToManager::Need(zones)) => Some(zones),
        _ => None,
    });
    assert!(needed.unwrap().iter().all(|zone| zone.world == mine));
}

#[test]
fn a_client_that_reads_nothing_is_hung_up_on_and_the_rules_keep_its_avatar() {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    harness.gateway.set_backlog(ConnectionId(1), 32 << 20);
    harness.ticks(3);
    assert!(matches!(harness.gateway.drain_clients().last(), Some((_, ClientOutput::HangUp(_)))));
    assert!(matches!(harness.sent_to_rules().last(), Some(ToConceptual::Disconnect { quit: false, .. })));
}

#[test]
fn no_motion_or_input_is_lost_as_the_snapshot_and_input_counters_wrap() {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    harness.put(1, WALKER, MAIN, [0.0, 0.0]);
    harness.put(2, WALKER, MAIN, [0.0, 0.0]);
    let (mut acks, mut applied, mut seen_x, mut wraps) = (None, InputNumber(0), 0.0, 0);
    for round in 0..u32::from(u16::MAX) + 100 {
        // Every third snapshot is lost, and it is the only one to have a new motion.
        let (x, lost) = (f64::from(round / 3 % 16), round % 3 == 0);
        let player_state = vec![(EntityId(1), PlayerState { applied, ..PlayerState::default() })];
        harness.receive(ZONE, ToGateway::State(ZoneState { player_state, ..ZoneState::default() }));
        if lost {
            harness.put(2, WALKER, MAIN, [x, 0.0]);
        }
        harness.ticks(3);
        for (_, output) in harness.gateway.drain_clients().filter(|_| !lost) {
            let ClientOutput::Datagram(datagram) = output else { continue };
            let snapshot = Snapshot::decode(&datagram, harness.now.tick()).unwrap();
            acks = Some(Acks::with(acks, snapshot.sequence));
            wraps += u32::from(snapshot.sequence < 2 && round > 9);
            seen_x = snapshot.motions.last().map_or(seen_x, |(_, motion)| motion.pose.position.x);
        }
        assert!(round % 3 < 2 || seen_x == x, "round {round}");

        harness.out.drain().for_each(drop);
        let inputs = [Input::default(); 3].into_iter().collect();
        let packet = InputPacket { acks, first: applied.plus(1), inputs, claim: None };
        harness.gateway.client_datagram(harness.now, ConnectionId(1), &packet.encode(), &mut harness.out);
        harness.gateway.wake(harness.now, &mut harness.out);
        let sent = Vec::from_iter(harness.out.drain());
        let [(_, Message::Dynamic(ToDynamic::Inputs(runs)))] = &sent[..] else {
            panic!("round {round}: {sent:?}")
        };
        assert_eq!((runs[0].first, runs[0].inputs.len()), (packet.first, 3));
        applied = applied.plus(3);
    }
    assert!(wraps > 0);
}

#[test]
fn a_gateways_own_stalls_do_not_shrink_its_snapshots_but_a_slow_connection_does() {
    for (stalls, expected) in [(true, 40..=40), (false, 1..=9)] {
        let mut harness = Harness::new(catalog());
        harness.join(1);
        let mut motions = 0;
        for round in 0..60 {
            (1..=40).for_each(|entity| harness.put(entity, WALKER, MAIN, [f64::from(round % 2), 0.0]));
            harness.gateway.drain_clients().for_each(drop);
            harness.ticks(3);
            let datagram = harness.gateway.drain_clients().find_map(|(_, output)| match output {
                ClientOutput::Datagram(datagram) => Some(datagram),
                _ => None,
            });
            let Some(snapshot) = datagram.map(|it| Snapshot::decode(&it, harness.now.tick()).unwrap()) else {
                continue;
            };
            motions = snapshot.motions.len();
            // After a good start, each acknowledgement takes 200 ms.
            match (round > 5, stalls) {
                (true, true) => harness.now = (harness.now.tick() + 12).start(),
                (true, false) => harness.ticks(12),
                (false, _) => {}
            }
            let acks = Some(Acks { latest: snapshot.sequence, earlier: u16::MAX });
            let packet = InputPacket { acks, ..InputPacket::default() };
            harness.gateway.client_datagram(harness.now, ConnectionId(1), &packet.encode(), &mut harness.out);
        }
        assert!(expected.contains(&motions), "{motions} motions in a snapshot");
    }
}
