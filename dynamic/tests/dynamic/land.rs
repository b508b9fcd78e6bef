//! Bodies on terrain, and what sculpting and reloading do to them.

use dee_cluster_protocol::record::{Action, Place, Probe, SpatialQuery};
use dee_geometry::terrain::Stroke;
use dee_model::catalog::Shape;
use dee_model::input::Input;
use dee_model::space::{Angles, Vector};

use crate::cluster::{Cluster, assert_near, v, zone};
use crate::outdoors::{cart, on_land};
use crate::scenes::{ball, block, cube, exactly, fixed, mobile, person};

fn level(nodes: usize) -> Cluster {
    on_land(nodes, |_, _| 10.0, None)
}

fn slope(x: f64, _: f64) -> f64 {
    (20.0 + 0.3 * x).clamp(0.0, 60.0)
}

#[test]
fn a_ball_rolls_over_the_seams_of_the_land_without_a_hop() {
    for (nodes, velocity) in [(1, v(8.0, 0.0, 0.0)), (1, v(6.0, 0.0, 6.0)), (2, v(8.0, 0.0, 0.3))] {
        let mut cluster = level(nodes);
        let ball = cluster.throw(&ball(0.5, 1.0), v(-20.0, 10.5, -20.0), velocity);
        cluster.run(1.0);
        let speed = cluster.velocity(ball).norm();
        for _ in 0..420 {
            cluster.run_ticks(1);
            assert!((cluster.position(ball).y - 10.5).abs() < 0.006, "{:?}", cluster.position(ball));
        }
        assert!(cluster.position(ball).x > 10.0 && cluster.velocity(ball).norm() > 0.97 * speed);
    }
}

#[test]
fn nothing_is_thrown_through_the_land() {
    let mut cluster = on_land(2, |x, z| 20.0 + 6.0 * (x / 7.0).sin() * (z / 5.0).cos(), None);
    let throw = |number: u32| {
        let (shape, turn) = ([ball(0.05, 1.0), cube()][number as usize % 2].clone(), f64::from(number));
        let (at, velocity) =
            (v(3.0 * turn - 24.0, 40.0, 2.0 * turn - 16.0), v(9.0 * turn.cos(), -150.0, 9.0 * turn.sin()));
        cluster.throw(&shape, at, velocity)
    };
    let (thrown, land) = ((0..16).map(throw).collect::<Vec<_>>(), cluster.rules.land());
    for _ in 0..90 {
        cluster.run_ticks(1);
        for position in cluster.positions(&thrown) {
            assert!(position.y > land.height(position.x, position.z) - 0.01, "{position:?}");
        }
    }
}

#[test]
fn only_land_near_a_rigid_body_has_colliders() {
    let mut cluster = level(1);
    let walker = cluster.player(v(8.0, 10.0, 8.0));
    cluster.gateway.press(walker, Some(Input::toward(Vector::x(), 0.2)));
    cluster.run(1.0);
    assert_eq!(cluster.nodes[0].land_usage(), (0, 0));
    let ball = cluster.throw(&ball(0.5, 1.0), v(-56.0, 10.5, -24.0), v(15.0, 0.0, 0.0));
    cluster.run(8.0);
    assert!(cluster.position(ball).x > 20.0 && (1..=4).contains(&cluster.nodes[0].land_usage().0));
    cluster.rules.destroy(ball);
    cluster.run(1.1);
    assert_eq!(cluster.nodes[0].land_usage(), (0, 0));
}

#[test]
fn sculpting_lifts_and_drops_what_stands_there_across_a_border() {
    let mut cluster = level(2);
    let mut bodies = cluster.stack(v(5.0, 10.0, 5.0), 3);
    bodies.push(cluster.spawn(&cube(), v(0.1, 10.5, 2.0)));
    bodies.push(cluster.spawn(&cart(), v(-5.0, 10.7, 5.0)));
    bodies.push(cluster.player(v(-3.0, 10.0, -3.0)));
    cluster.run_until(5.0, |cluster| cluster.all_asleep(&bodies));
    let before = cluster.positions(&bodies);
    for height in [10.1, 16.0, 15.0] {
        cluster.sculpt(0.0, 0.0, 20.0, Stroke::Level(height));
        cluster.run(0.2);
        cluster.run_until(6.0, |cluster| cluster.all_asleep(&bodies));
        for (now, then) in cluster.positions(&bodies).iter().zip(&before) {
            // A stack that is dropped lands a little askew.
            let moved = now - then;
            assert!((moved.y - (height - 10.0)).abs() < 0.02 && moved.xz().norm() < 0.3, "{moved:?}");
        }
    }
}

#[test]
fn painting_wakes_nothing() {
    let mut cluster = level(1);
    let crate_ = cluster.spawn(&cube(), v(5.0, 10.5, 5.0));
    cluster.run_until(3.0, |cluster| cluster.all_asleep(&[crate_]));
    cluster.sculpt(5.0, 5.0, 8.0, Stroke::Paint("grass".to_owned()));
    cluster.run_ticks(2);
    assert!(cluster.all_asleep(&[crate_]));
}

#[test]
fn a_body_that_was_stored_while_the_land_changed_is_lifted_or_dropped_when_it_loads() {
    for height in [10.3, 14.0, 7.0] {
        let mut cluster = level(1);
        let bodies =
            [cluster.spawn(&cube(), v(12.0, 10.5, 12.0)), cluster.spawn(&person(), v(15.0, 10.9, 12.0))];
        cluster.run_until(3.0, |cluster| cluster.all_asleep(&bodies));
        cluster.rules.place(zone(0, 0), None);
        cluster.settle();
        cluster.sculpt(14.0, 12.0, 10.0, Stroke::Level(height));
        cluster.rules.open([zone(0, 0)]);
        cluster.run(3.0);
        assert_near(cluster.position(bodies[0]), v(12.0, height + 0.5, 12.0), 0.05);
        assert_near(cluster.position(bodies[1]), v(15.0, height + 0.9, 12.0), 0.05);
    }
}

#[test]
fn edits_are_forgotten_with_the_last_zone_that_needs_them() {
    let mut cluster = level(1);
    cluster.sculpt(48.0, 48.0, 4.0, Stroke::Raise(2.0));
    cluster.sculpt(200.0, 48.0, 4.0, Stroke::Raise(2.0));
    cluster.settle();
    assert_eq!(cluster.nodes[0].land_usage().1, 1);
    for (x, z) in (-1..2).flat_map(|x| (-1..2).map(move |z| (x, z))) {
        cluster.rules.place(zone(x, z), None);
    }
    cluster.settle();
    assert_eq!(cluster.nodes[0].land_usage().1, 0);
}

#[test]
fn a_new_heightmap_keeps_the_edits_and_moves_what_stood_on_the_old() {
    let mut cluster = level(2);
    cluster.sculpt(8.0, 8.0, 8.0, Stroke::Level(11.0));
    let bodies = [cluster.spawn(&cube(), v(8.0, 11.5, 8.0)), cluster.player(v(-9.0, 10.0, 8.0))];
    for height in [30.0, 28.0] {
        cluster.run_until(4.0, |cluster| cluster.all_asleep(&bodies));
        cluster.set_terrain(|_, _| height, None);
        cluster.run(2.0);
        assert_near(cluster.position(bodies[0]), v(8.0, height + 1.5, 8.0), 0.15);
        assert_near(cluster.position(bodies[1]), v(-9.0, height + 0.9, 8.0), 0.05);
    }
}

#[test]
fn places_know_the_land() {
    let mut cluster = on_land(2, slope, None);
    let walker = cluster.spawn_near(&person(), v(10.0, 0.0, 5.0));
    cluster.run(1.0);
    assert_near(cluster.position(walker), v(10.0, 23.92, 5.0), 0.05);
    let refusal = cluster.ask(walker, Action::MoveTo(exactly(v(20.0, 20.0, 5.0)))).refusal;
    assert_eq!(refusal.as_deref(), Some("the place is occupied"));
    // On a slope, this is a little in the ground.
    cluster.tell(walker, Action::MoveTo(exactly(v(20.0, 26.9, 5.0))));
    let grounded = |x| Action::MoveTo(Place { on_ground: true, ..exactly(v(x, 500.0, 5.0)) });
    assert_near(cluster.ask(walker, grounded(-20.0)).position, v(-20.0, 14.92, 5.0), 0.01);
    let house = cluster.spawn(&fixed(block(4.0, 2.0, 4.0)), v(5.0, 50.0, 20.0));
    assert_near(cluster.ask(house, grounded(10.0)).position, v(10.0, 24.0, 5.0), 0.001);
}

#[test]
fn a_place_can_tilt_a_body() {
    let mut cluster = level(1);
    let plank = cluster.spawn(&cube(), v(5.0, 10.5, 5.0));
    cluster.tell(
        plank,
        Action::MoveTo(Place { pitch: Some(0.5), roll: Some(-0.2), ..exactly(v(5.0, 40.0, 5.0)) }),
    );
    let Angles { yaw, pitch, roll } = Angles::of(cluster.live(plank).pose.rotation);
    assert_near(v(yaw, pitch, roll), v(0.0, 0.5, -0.2), 1e-3);
}

#[test]
fn rays_meet_the_land_as_it_has_been_edited_however_far_off() {
    let mut cluster = level(2);
    let asker = cluster.spawn(&person(), v(5.0, 10.9, 5.0));
    cluster.sculpt(110.0, 5.0, 8.0, Stroke::Level(20.0));
    cluster.sculpt(-100.0, 5.0, 8.0, Stroke::Level(4.0));
    let mut hit = |from, probe| cluster.ask(asker, Action::Query(SpatialQuery { from, probe })).found[0];
    let hill = hit(None, Probe::Ray { direction: Vector::x(), max_m: 200.0 });
    assert!(hill.entity.is_none() && (102.0..104.0).contains(&hill.position.x) && hill.normal.x < -0.5);
    assert_near(hit(Some(v(-100.0, 50.0, 5.0)), Probe::Ground).position, v(-100.0, 4.0, 5.0), 1e-3);
    assert_near(hit(Some(v(110.0, 0.0, 5.0)), Probe::Ground).position, v(110.0, 20.0, 5.0), 1e-3);
}

#[test]
fn crates_come_to_rest_on_uneven_land() {
    for (bumps_m, nodes) in [(0.01, 1), (0.05, 2), (0.15, 1), (0.15, 2)] {
        let bumps = |x: f64, z: f64| (x * 0.9 + z * 0.4).sin() + (z * 1.1 - x * 0.3).cos();
        let height = |x: f64, z: f64| 10.0 + 0.05 * x + bumps_m * bumps(x, z);
        let mut cluster = on_land(nodes, height, None);
        let drum = Shape::Cylinder { radius: 0.5, height: 0.6 };
        let shapes = [block(1.0, 1.0, 1.0), block(0.4, 0.4, 0.4), block(2.0, 0.3, 1.2), drum];
        let place = |number: u32| {
            let (x, z) = (f64::from(number % 10) * 3.13 - 12.5, f64::from(number / 10) * 3.37 - 13.4);
            cluster.spawn(&mobile(shapes[number as usize % 4].clone(), 10.0), v(x, height(x, z) + 0.8, z))
        };
        let crates: Vec<_> = (0..100).map(place).collect();
        cluster.run(8.0);
        let awake: Vec<_> =
            crates.iter().filter_map(|it| cluster.view(*it)).filter(|it| !it.asleep).collect();
        assert!(awake.is_empty(), "with bumps of {bumps_m} m on {nodes} nodes: {awake:?}");
    }
}

#[test]
fn a_walker_on_hills_is_published_seldom_and_is_never_far_from_where_it_is_drawn() {
    let mut cluster = on_land(1, |x, _| 3.0 * (x / 12.0).sin(), None);
    cluster.watch();
    let walker = cluster.player(v(-40.0, 1.0, 5.0));
    cluster.gateway.press(walker, Some(Input::toward(Vector::x(), 1.0)));
    cluster.run(1.0);
    let before = cluster.gateway.seen[&walker].motions;
    for _ in 0..1000 {
        cluster.run_ticks(1);
        let view = cluster.view(walker).expect("it is loaded");
        assert_near(cluster.gateway.seen[&walker].motion.position_at(view.tick.start()), view.position, 0.04);
    }
    let motions = cluster.gateway.seen[&walker].motions - before;
    assert!(motions < 24, "{motions}");
}
