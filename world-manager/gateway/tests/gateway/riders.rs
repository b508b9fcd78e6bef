//! Riders and their carriers in a client's view.

use dee_client_protocol::message::ToClient;
use dee_cluster_protocol::message::{
    AppearedBody, Departure, Message, ToConceptual, ToGateway, ToManager, ZoneState,
};
use dee_model::body::Medium;
use dee_model::catalog::{BodyKind, Dynamic, EntityType, Shape};
use dee_model::ids::{ConnectionId, EntityId, TypeId, WorldId};
use dee_model::mount::{Mount, MountPoint};
use dee_model::space::Vector;

use crate::harness::{Harness, RULES, WALKER, ZONE, catalog};

const MAIN: WorldId = WorldId::MAIN;

fn seat_on(carrier: u64) -> Option<Box<Mount>> {
    Some(Box::new(Mount { carrier: EntityId(carrier), point: MountPoint::Seat("top".to_owned()) }))
}

fn with_player() -> Harness {
    let mut harness = Harness::new(catalog());
    harness.join(1);
    harness.put(1, WALKER, MAIN, [0.0, 0.0]);
    harness.ticks(3);
    harness.sent_to_clients();
    harness.sent_to_rules();
    harness
}

/// Who is shown (true) and hidden (false) in the next half second, in order of id.
fn view_changes(harness: &mut Harness) -> Vec<(u64, bool)> {
    harness.ticks(30);
    let change = |told| match told {
        ToClient::Show(shown) => Some((shown.entity.0, true)),
        ToClient::Hide(entity) => Some((entity.0, false)),
        _ => None,
    };
    let mut changes = Vec::from_iter(harness.sent_to_clients().into_iter().filter_map(change));
    changes.sort_unstable();
    changes
}

#[test]
fn a_riders_carriers_are_in_view_for_as_long_as_it_is() {
    let mut harness = with_player();
    harness.put(4, WALKER, MAIN, [58.0, 0.0]);
    harness.offer(AppearedBody { mount: seat_on(4), ..harness.body(3, WALKER, [55.0, 0.0, 0.0]) });
    harness.put(2, WALKER, MAIN, [49.0, 0.0]);
    assert_eq!(view_changes(&mut harness), [(2, true)]);
    harness.offer(AppearedBody { mount: seat_on(3), ..harness.body(2, WALKER, [49.0, 0.0, 0.0]) });
    assert_eq!(view_changes(&mut harness), [(2, true), (3, true), (4, true)]);
    harness.put(2, WALKER, MAIN, [49.0, 0.0]);
    assert_eq!(view_changes(&mut harness), [(2, true), (3, false), (4, false)]);
}

#[test]
fn a_client_that_is_behind_still_hears_at_once_that_its_avatar_has_sat_down() {
    let mut harness = with_player();
    harness.gateway.set_backlog(ConnectionId(1), 1 << 20);
    harness.offer(AppearedBody { mount: seat_on(2), ..harness.body(1, WALKER, [0.0; 3]) });
    assert!(matches!(&harness.sent_to_clients()[..], [ToClient::Show(shown)] if shown.mount == seat_on(2)));
}

#[test]
fn a_rider_that_is_released_is_looked_for_until_it_turns_up_in_another_world() {
    let mut harness = with_player();
    let vanished = vec![(EntityId(1), Departure::HandedOff)];
    harness.receive(ZONE, ToGateway::State(ZoneState { vanished, ..ZoneState::default() }));
    let (elsewhere, far) = (MAIN.instance(1), Vector::new(9000.0, 0.0, 0.0));
    for (world, position) in [(MAIN, Vector::zeros()), (elsewhere, far)] {
        harness.ticks(66);
        assert!(matches!(harness.sent_to_rules()[..], [ToConceptual::Locate(ConnectionId(1))]));
        harness.receive(RULES, ToGateway::AvatarLocation(EntityId(1), world, position));
    }
    harness.sent_to_clients();
    harness.offer(AppearedBody {
        world: elsewhere,
        mount: seat_on(2),
        ..harness.body(1, WALKER, far.into())
    });
    harness.ticks(200);
    let told = harness.sent_to_clients();
    assert!(
        matches!(&told[..], [ToClient::World(world), ToClient::Show(_)] if *world == elsewhere),
        "{told:?}"
    );
    assert!(harness.sent_to_rules().is_empty());
}

#[test]
fn the_zones_ahead_of_a_fast_avatar_are_asked_for_before_it_sees_into_them() {
    for (speed_m_s, furthest_zone) in [(5.0, 1), (80.0, 2)] {
        let mut harness = with_player();
        let mut body = harness.body(1, WALKER, [10.0, 0.0, 0.0]);
        (body.motion.resting, body.motion.velocity) = (false, Vector::x() * speed_m_s);
        harness.offer(body);
        harness.ticks(3);
        let needed = harness.out.drain().flat_map(|(_, message)| match message {
            Message::Manager(ToManager::Need(zones)) => zones,
            _ => Vec::new(),
        });
        assert_eq!(needed.map(|zone| zone.x).max(), Some(furthest_zone));
    }
}

#[test]
fn a_fast_avatar_sees_further_ahead_and_as_far_behind() {
    let mut harness = with_player();
    let mut body = harness.body(1, WALKER, [0.0; 3]);
    (body.motion.resting, body.motion.velocity) = (false, Vector::x() * 70.0);
    harness.offer(body);
    for (entity, x) in [(2, -40.0), (3, 70.0), (4, 85.0)] {
        harness.put(entity, WALKER, MAIN, [x, 0.0]);
    }
    harness.ticks(3);
    let shown = |told| if let ToClient::Show(shown) = told { Some(shown.entity.0) } else { None };
    assert_eq!(Vec::from_iter(harness.sent_to_clients().into_iter().filter_map(shown)), [2, 3]);
}

#[test]
fn a_lake_with_no_visual_is_shown_from_its_shore() {
    let mut lake = Dynamic::new(BodyKind::Sensor, Shape::Box { size: Vector::new(400.0, 4.0, 400.0) });
    lake.effect.medium = Some(Medium::Water);
    let mut catalog = catalog();
    catalog.types.insert(TypeId(9), EntityType { dynamic: Some(lake), ..EntityType::default() });
    let mut harness = Harness::new(catalog);
    harness.join(1);
    harness.put(1, WALKER, MAIN, [0.0, 0.0]);
    harness.put(2, TypeId(9), MAIN, [240.0, 0.0]);
    assert_eq!(view_changes(&mut harness), [(1, true), (2, true)]);
}
