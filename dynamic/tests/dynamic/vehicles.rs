//! Driving and riding: prediction across borders, impacts, and requests.

use dee_cluster_protocol::record::{Action, Event};
use dee_geometry::vehicle::{self, Vehicle};
use dee_geometry::{Solid, SpatialIndex};
use dee_model::body::VolumeEffect;
use dee_model::catalog::{BodyKind, Dynamic, Setting};
use dee_model::ids::WorldId;
use dee_model::input::{Control, Input};
use dee_model::space::{Vector, yaw_of};

use crate::cluster::{assert_near, v};
use crate::outdoors::{BACK, DRIVER, cart, loaded, on_land, seat, steer, volume, with_seats};
use crate::scenes::{block, cube, exactly, fixed, person, slider};

#[test]
fn a_cart_crosses_borders_at_full_speed_with_everyone_aboard_exactly_as_its_driver_predicts() {
    let mut cluster = on_land(2, |x, z| 10.0 + (x / 9.0).sin() + (z / 13.0).sin(), None);
    let (cart_id, driver) = cluster.driven(&cart(), v(9.0, 13.0, 56.0));
    let passenger = cluster.spawn(&person(), v(14.0, 14.0, 56.0));
    cluster.tell(passenger, seat(cart_id, "back"));
    let start = cluster.player_state(driver);
    assert_eq!(start.control, Control::Steers(cart_id));
    let (world, mut index) = (cluster.rules.catalog.worlds[&WorldId::MAIN].clone(), SpatialIndex::default());
    index.set_land(Some(cluster.rules.land()));
    let vehicle = Vehicle::new(cart_id, Solid::new(&cart().shape), &cart()).expect("it is one");
    let mut predicted = vec![start.movement];
    for tick in 0..480 {
        let (input, mut next) = (steer(1.0, if tick % 100 < 10 { 0.3 } else { 0.0 }), predicted[tick]);
        vehicle::step(&mut next, input.unwrap_or_default(), &vehicle, &world, &index);
        predicted.push(next);
        cluster.gateway.press(driver, input);
        cluster.run_ticks(1);
        let state = cluster.player_state(driver);
        assert_eq!((state.control, state.relocations), (start.control, start.relocations));
        assert_eq!(state.movement, predicted[usize::from(state.applied.0)]);
        assert!(tick < usize::from(state.applied.0) + 20, "it has been held");
        if cluster.owner(cart_id).is_some() {
            assert!(
                cluster.is_aboard(driver, cart_id, DRIVER) && cluster.is_aboard(passenger, cart_id, BACK)
            );
        }
    }
    assert!(cluster.handoffs(cart_id) >= 3 && cluster.velocity(cart_id).norm() > 13.0);
    assert_eq!(cluster.gateway.gone, []);
    cluster.gateway.press(driver, None);
    cluster.run_until(15.0, |cluster| cluster.all_asleep(&[cart_id, driver, passenger]));
}

#[test]
fn a_fast_vehicle_loads_the_zones_ahead_of_it_in_time() {
    let mut cluster = loaded(2);
    let (cart, driver) = cluster.driven(&cart(), v(9.0, 0.7, 9.0));
    cluster.tell(cart, Action::Set(vec![Setting::Speed(50.0), Setting::Acceleration(25.0)]));
    cluster.gateway.press(driver, steer(1.0, 0.0));
    for _ in 0..600 {
        cluster.watch();
        cluster.run_ticks(1);
        assert!(cluster.gateway.players[&driver].unapplied.len() < 20);
    }
    assert!(cluster.position(cart).z < -420.0, "{:?}", cluster.position(cart));
}

#[test]
fn a_cart_knocks_crates_and_people_aside_and_reports_it_on_either_side_of_a_border() {
    for (z, dynamic, height) in [(9.0, cube(), 0.5), (-1.0, cube(), 0.5), (-1.0, person(), 0.9)] {
        let mut cluster = loaded(2);
        let dynamic = match dynamic.kind {
            BodyKind::Character { speed, jump, .. } => {
                Dynamic { kind: BodyKind::Character { speed, jump, solid: true }, ..dynamic }
            }
            _ => dynamic,
        };
        let struck = cluster.listener(&dynamic, v(9.0, height, z));
        let (cart, driver) = cluster.driven(&cart(), v(9.0, 0.7, z + 20.0));
        cluster.gateway.press(driver, steer(1.0, 0.0));
        cluster.run_until(4.0, |cluster| cluster.position(struck).z < z - 2.0);
        assert!(cluster.velocity(cart).z < -6.0, "{:?}", cluster.velocity(cart));
        assert!(cluster.velocity(struck).norm() < 30.0, "{:?}", cluster.velocity(struck));
        let hard =
            |event: &Event| matches!(event, Event::Touched(it) if it.other == Some(cart) && it.speed > 10.0);
        assert_eq!(cluster.count_events(struck, hard), 1, "{:?}", cluster.rules.events_of(struck));
    }
}

#[test]
fn one_cart_shunts_another_alike_within_a_site_and_across_a_border() {
    let speeds = [9.0, -1.5].map(|z| {
        let mut cluster = loaded(2);
        let parked = cluster.spawn(&cart(), v(9.0, 0.7, z));
        let (moving, driver) = cluster.driven(&cart(), v(9.0, 0.7, z + 15.0));
        cluster.gateway.press(driver, steer(1.0, 0.0));
        cluster.run_until(4.0, |cluster| cluster.velocity(parked).z < -1.0);
        cluster.run_ticks(3);
        assert!(cluster.position(moving).z - cluster.position(parked).z > 2.9);
        v(-cluster.velocity(moving).z, -cluster.velocity(parked).z, 0.0)
    });
    assert!((10.5..13.0).contains(&speeds[0].sum()) && speeds[0].y > speeds[0].x, "{speeds:?}");
    assert_near(speeds[1], speeds[0], 1.0);
}

#[test]
fn a_vehicle_takes_requests_and_enters_sensors() {
    let mut cluster = loaded(2);
    let gate = cluster.listener(&volume(block(6.0, 4.0, 1.0), VolumeEffect::default()), v(9.0, 2.0, 15.0));
    let (cart, driver) = cluster.driven(&cart(), v(9.0, 0.7, 20.0));
    cluster.tell(cart, Action::Impulse(v(0.0, 0.0, -600.0 * 14.0)));
    cluster.run(0.1);
    cluster.run_until(10.0, |cluster| cluster.all_asleep(&[cart]));
    for body in [cart, driver] {
        assert_eq!(cluster.count_events(body, |event| *event == Event::Entered(gate)), 1);
    }
    let relocations = cluster.player_state(driver).relocations;
    cluster.tell(cart, Action::MoveTo(exactly(v(20.0, 9.0, 20.0))));
    cluster.tell(cart, Action::SetSpin(v(0.0, 2.0, 0.0)));
    cluster.run(0.3);
    assert!(yaw_of(cluster.live(cart).pose.rotation) > 0.1 && cluster.is_aboard(driver, cart, DRIVER));
    assert_ne!(cluster.player_state(driver).relocations, relocations);
}

#[test]
fn a_mount_obeys_its_rider_and_then_its_own_client_again() {
    let mut cluster = loaded(2);
    let (horse, rider) = cluster.driven(&with_seats(person()), v(-4.0, 0.9, 9.0));
    cluster.gateway.press(horse, Some(Input::toward(-Vector::x(), 1.0)));
    cluster.gateway.press(rider, Some(Input::toward(Vector::x(), 1.0)));
    cluster.run(3.0);
    assert!(cluster.position(horse).x > 7.0 && cluster.is_aboard(rider, horse, DRIVER));
    assert_eq!(cluster.player_state(rider).control, Control::Steers(horse));
    assert!(cluster.gateway.players[&horse].unapplied.len() < 15, "its own inputs count as applied");
    cluster.tell(rider, Action::Dismount(None));
    cluster.run(1.0);
    assert!(cluster.position(horse).x < 5.0 && cluster.position(rider).x > 10.0);
    assert_eq!(cluster.player_state(rider).control, Control::Itself);
}

#[test]
fn crates_that_are_pinned_against_a_thin_wall_stop_a_cart() {
    for count in [1, 2] {
        let mut cluster = loaded(1);
        cluster.spawn(&fixed(block(20.0, 4.0, 0.1)), v(9.0, 2.0, 5.0));
        let crates: Vec<_> =
            (0..count).map(|row| cluster.spawn(&cube(), v(9.0, 0.5, 5.56 + f64::from(row)))).collect();
        let (cart, driver) = cluster.driven(&cart(), v(9.0, 0.7, 15.0));
        cluster.gateway.press(driver, steer(1.0, 0.0));
        cluster.run(5.0);
        assert!(cluster.positions(&crates).iter().all(|it| it.z > 5.45), "{:?}", cluster.positions(&crates));
        assert!(cluster.position(cart).z < 9.0);
    }
}

#[test]
fn a_ferry_carries_a_sleeping_cart_and_one_whose_inputs_are_late() {
    for late in [false, true] {
        let mut cluster = loaded(2);
        let ferry = cluster.spawn(&slider(block(10.0, 0.4, 10.0), Vector::x()), v(-12.0, 0.2, 9.0));
        let (cart, driver) = cluster.driven(&cart(), v(-12.0, 1.2, 9.0));
        cluster.tell(ferry, Action::Drive { target: 24.0, seconds: 8.0 });
        for tick in 0..600 {
            cluster.gateway.press(driver, (late && tick % 20 < 10).then(Input::default));
            cluster.run_ticks(1);
        }
        assert_near(cluster.position(cart), v(12.0, 1.1, 9.0), 0.8);
    }
}
