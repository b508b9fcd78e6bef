//! Thousands of bodies at one point must not make a step's cost grow with their square.

mod load;

use dee_cluster_protocol::record::{Action, Event, Place};
use dee_model::catalog::{BodyKind, Dynamic, Layers};
use dee_model::ids::EntityId;
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{ball, block, cube, exactly, fixed, mobile, person};

fn small_crate() -> Dynamic {
    mobile(block(0.5, 0.5, 0.5), 1.0)
}

/// The most bodies that are within a distance, along every axis, of any one.
fn densest(cluster: &Cluster, bodies: &[EntityId], within_m: f64) -> usize {
    let places = cluster.positions(bodies);
    let near = |place: &Vector| places.iter().filter(|other| (*other - place).amax() < within_m).count();
    places.iter().map(near).max().unwrap_or(0)
}

/// How many contacts the nodes have, by their reports of work.
fn work(cluster: &Cluster) -> f32 {
    cluster.rules.workload.values().flatten().map(|load| load.work).sum()
}

fn arrive(cluster: &mut Cluster, bodies: &[EntityId]) {
    let asked: Vec<_> = bodies.iter().map(|body| cluster.rules.request(*body, Action::Locate)).collect();
    let applied =
        |cluster: &Cluster, (body, number): (&EntityId, &u64)| cluster.rules.record(*body).applied >= *number;
    cluster.run_until(10.0, |cluster| bodies.iter().zip(&asked).all(|it| applied(cluster, it)));
}

#[test]
fn crates_that_are_spawned_or_loaded_at_one_point_are_spread_out() {
    for (nodes, point) in [(1, v(20.0, 1.0, 20.0)), (4, v(0.0, 1.0, 0.0))] {
        let mut cluster = Cluster::new(nodes);
        let crates: Vec<_> = (0..1000).map(|_| cluster.spawn(&small_crate(), point)).collect();
        arrive(&mut cluster, &crates);
        assert!(densest(&cluster, &crates, 0.25) <= 16);
        assert!(cluster.positions(&crates).iter().all(|at| (at - point).norm() < 20.0));
    }
}

#[test]
fn crates_that_are_all_sent_to_one_point_are_refused_or_spread_out() {
    for nearest_free in [false, true] {
        let mut cluster = Cluster::new(1);
        let at = |n: u32| v(f64::from(n % 20), 0.25, f64::from(n / 20));
        let crates: Vec<_> = (0..400).map(|n| cluster.spawn(&small_crate(), at(n))).collect();
        let place = Place { nearest_free, ..exactly(v(60.0, 1.0, 9.0)) };
        crates.iter().for_each(|body| _ = cluster.rules.request(*body, Action::MoveTo(place)));
        arrive(&mut cluster, &crates);
        assert_eq!(densest(&cluster, &crates, 0.4), 1);
        let moved = cluster.positions(&crates).iter().filter(|at| at.x > 40.0).count();
        assert_eq!(moved, if nearest_free { 400 } else { 1 });
    }
}

#[test]
fn tiny_bodies_solid_characters_and_bodies_that_ignore_each_other_are_spread_out_too() {
    let solid = Dynamic { kind: BodyKind::Character { speed: 4.0, jump: 5.0, solid: true }, ..person() };
    let debris = Dynamic { layers: Layers { layer: 1, ignores: 1 << 1 }, ..small_crate() };
    for (body, count, most) in [(ball(0.002, 1.0), 200, 16), (solid, 200, 16), (debris, 700, 512)] {
        let mut cluster = Cluster::new(1);
        let bodies: Vec<_> = (0..count).map(|_| cluster.spawn(&body, v(16.0, 1.0, 16.0))).collect();
        arrive(&mut cluster, &bodies);
        assert!(densest(&cluster, &bodies, 0.001) <= most, "{body:?}");
    }
}

#[test]
fn bodies_that_have_no_room_cost_nothing_and_a_smaller_type_brings_them_back() {
    let mut cluster = Cluster::new(1);
    cluster.room(v(16.0, 0.0, 16.0), 6.0, 4.0);
    let huge = mobile(block(3.5, 3.5, 3.5), 1.0);
    let crates: Vec<_> = (0..200).map(|_| cluster.spawn_near(&huge, v(16.0, 2.0, 16.0))).collect();
    cluster.run(3.0);
    assert_eq!(cluster.nodes[0].report().awake, 0);
    cluster.redefine(&huge, small_crate());
    cluster.run(2.0);
    assert_eq!(densest(&cluster, &crates, 0.3), 1);

    cluster.redefine(&small_crate(), huge);
    cluster.run(1.5);
    assert!(cluster.nodes[0].report().awake < 60 && work(&cluster) < 2000.0, "{}", work(&cluster));
}

#[test]
fn a_crate_touches_few_of_the_rocks_or_characters_at_one_point_and_the_last_rock_still_holds_it() {
    let mut cluster = Cluster::new(1);
    cluster.preload(Vector::zeros());
    let mut rocks: Vec<_> =
        (0..500).map(|_| cluster.spawn(&fixed(block(2.0, 2.0, 2.0)), v(9.0, 1.0, 9.0))).collect();
    (0..500).for_each(|_| _ = cluster.spawn(&person(), v(10.4, 0.9, 9.0)));
    let cargo = cluster.spawn(&cube(), v(9.8, 2.5, 9.0));
    let mut most = 0.0_f32;
    for _ in 0..20 {
        cluster.tell(cargo, Action::SetVelocity(v(0.0, -0.3, 0.0)));
        cluster.run(0.1);
        most = most.max(work(&cluster));
    }
    assert!((1.0..200.0).contains(&most), "{most}");
    rocks.pop();
    rocks.into_iter().for_each(|rock| cluster.rules.destroy(rock));
    cluster.run(2.0);
    assert_near(cluster.position(cargo), v(9.8, 2.5, 9.0), 0.05);
}

#[test]
fn a_body_is_inside_a_limited_number_of_sensors_at_once() {
    let mut cluster = Cluster::new(1);
    let sensor = Dynamic::new(BodyKind::Sensor, block(4.0, 4.0, 4.0));
    let sensors: Vec<_> = (0..300).map(|_| cluster.listener(&sensor, v(9.0, 1.0, 9.0))).collect();
    let body = cluster.spawn(&cube(), v(9.0, 0.5, 9.0));
    let entries = |cluster: &Cluster| cluster.count_events(body, |event| matches!(event, Event::Entered(_)));
    cluster.run(1.0);
    assert_eq!(entries(&cluster), 256);
    sensors[..100].iter().for_each(|sensor| cluster.rules.destroy(*sensor));
    cluster.run(0.2);
    assert_eq!(entries(&cluster), 300);
}
