//! Nodes with much to do: their threads, their routine saves, and how they slow down.

use std::cell::Cell;
use std::time::Duration;

use dee_cluster_protocol::message::ToDynamic;
use dee_cluster_protocol::record::BodyRecord;
use dee_model::catalog::{BodyKind, Dynamic, HandledEvents};
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::time::TICK_HZ;

use crate::cluster::{Cluster, v};
use crate::scenes::{ball, block, cube, fixed, person};

/// Places in rows of twenty.
fn grid(count: u32, corner: Vector, gap_m: f64) -> impl Iterator<Item = Vector> {
    (0..count).map(move |n| corner + v(f64::from(n % 20), 0.0, f64::from(n / 20)) * gap_m)
}

fn rolling_balls(cluster: &mut Cluster, count: u32, corner: Vector) -> Vec<EntityId> {
    grid(count, corner, 1.5).map(|at| cluster.throw(&ball(0.5, 1.0), at, v(2.0, 0.0, 0.0))).collect()
}

/// Runs a scene with each number of threads in turn, for ten ticks each.
fn records_after(threads: &[usize], scene: fn(&mut Cluster) -> Vec<EntityId>) -> Vec<BodyRecord> {
    let mut cluster = Cluster::new(1);
    cluster.preload(Vector::zeros());
    cluster.watch();
    let bodies = scene(&mut cluster);
    for count in threads.iter().cycle().take(12) {
        cluster.nodes[0].set_threads(*count);
        cluster.run_ticks(10);
    }
    assert!(cluster.nodes[0].report().awake >= 300, "too few are awake for threads to be used");
    bodies.iter().map(|body| cluster.nodes[0].record(*body).expect("it is loaded").clone()).collect()
}

#[track_caller]
fn assert_same_with_any_threads(scene: fn(&mut Cluster) -> Vec<EntityId>) -> Vec<BodyRecord> {
    let alone = records_after(&[1], scene);
    for threads in [&[2][..], &[3, 1, 2]] {
        assert!(records_after(threads, scene) == alone, "{threads:?} threads give another result");
    }
    alone
}

#[test]
fn a_pile_falls_the_same_to_the_bit_with_any_number_of_threads() {
    let pile = assert_same_with_any_threads(|cluster| {
        let place = |n: u32| v(f64::from(n % 6), f64::from(n / 36) + 0.5, f64::from(n / 6 % 6)) * 1.3;
        let lean = |n: u32| v(f64::from(n / 36) * 0.3, 0.0, f64::from(n % 5) * 0.04);
        (0..400).map(|n| cluster.spawn(&cube(), place(n) + lean(n))).collect()
    });
    assert!(pile.iter().filter(|it| it.pose.rotation.angle() > 0.1).count() > 100, "it should have tumbled");
}

#[test]
fn a_dense_crowd_walks_the_same_to_the_bit_with_any_number_of_threads_and_nobody_is_walked_through() {
    let crowd = assert_same_with_any_threads(|cluster| {
        let solid = Dynamic { kind: BodyKind::Character { speed: 4.0, jump: 5.0, solid: true }, ..person() };
        let mut bodies = Vec::new();
        for (n, at) in grid(400, v(-14.0, 0.9, -14.0), 1.4).enumerate() {
            let walker = cluster.spawn(&if n < 200 { solid.clone() } else { person() }, at);
            cluster.gateway.press(walker, Some(Input::toward(-at, 1.0)));
            bodies.push(walker);
        }
        bodies.extend(grid(10, v(-13.3, 3.0, 0.7), 2.8).map(|at| cluster.spawn(&cube(), at)));
        bodies
    });
    let solid = &crowd[..200];
    let gap_m = |one: &BodyRecord| {
        let others = solid.iter().filter(|other| other.entity != one.entity);
        others.map(|other| (other.pose.position - one.pose.position).norm()).fold(f64::MAX, f64::min)
    };
    assert!(solid.iter().all(|it| gap_m(it) > 0.75));
    assert!(
        solid.iter().filter(|it| gap_m(it) < 0.85).count() > 100,
        "they should have been pressed together"
    );
}

/// A player's way over a step, through a sensor and into a crate, on a link that now and then holds its inputs up.
#[test]
fn a_player_in_a_crowd_ends_each_round_as_one_alone_does_and_takes_each_step_on_time_beside_a_crate() {
    let [alone, in_crowd] = [false, true].map(|is_crowded| {
        let mut cluster = Cluster::new(2);
        cluster.preload(Vector::zeros());
        cluster.spawn(&fixed(block(1.0, 0.3, 4.0)), v(4.0, 0.15, 9.0));
        let sensor = Dynamic::new(BodyKind::Sensor, block(0.1, 4.0, 4.0));
        let heard = HandledEvents { sensor: true, ..HandledEvents::default() };
        cluster.spawn_with(&sensor, heard, v(8.0, 2.0, 9.0), Vector::zeros());
        let cargo = cluster.spawn(&cube(), v(16.0, 0.5, 9.0));
        let walker = cluster.player(v(1.0, 0.0, 9.0));
        for at in grid(if is_crowded { 80 } else { 0 }, v(2.0, 0.9, 20.0), 1.0) {
            let other = cluster.spawn(&person(), at);
            cluster.gateway.press(other, Some(Input::toward(v(1.0, 0.0, 0.0), 0.1)));
        }
        let (mut rounds, mut late_ticks, mut held_up) = (Vec::new(), [0, 0], Vec::new());
        for tick in 0..270 {
            let input = Input { jump: tick == 80, ..Input::toward(v(1.0, 0.0, 0.0), 1.0) };
            cluster.gateway.press(walker, Some(input));
            cluster.gateway.tick();
            held_up.append(&mut cluster.gateway.outgoing);
            if tick % 40 >= tick / 20 {
                cluster.gateway.outgoing.append(&mut held_up);
            }
            cluster.run_nodes_for_a_tick();
            let view = cluster.view(walker).expect("it is loaded");
            late_ticks[usize::from(view.position.x > 12.5)] += u32::from(view.tick < cluster.now.tick());
            if cluster.now.tick().ends_round() {
                let (state, motion) = (&cluster.gateway.players[&walker], &cluster.gateway.seen[&walker]);
                rounds.push((view.position, state.player_state, motion.motion, cluster.position(cargo)));
            }
        }
        assert!(cluster.position(cargo).x > 17.0, "it should have been pushed");
        assert_eq!(cluster.rules.events_of(walker).len(), 2);
        (rounds, late_ticks)
    });
    assert!(alone.1 == [0, 0] && in_crowd.1[0] > 100 && in_crowd.1[1] == 0, "{:?}", in_crowd.1);
    assert!(alone.0 == in_crowd.0);
}

#[test]
fn awake_bodies_are_saved_once_a_second_in_even_batches() {
    let mut cluster = Cluster::new(1);
    let balls = rolling_balls(&mut cluster, 800, v(0.0, 0.5, 0.0));
    cluster.run(2.0);
    let stored = |cluster: &Cluster| Vec::from_iter(balls.iter().map(|it| cluster.rules.record(*it).pose));
    let (before, mut batches) = (stored(&cluster), Vec::new());
    for _ in 0..TICK_HZ {
        let saves = cluster.rules.saves;
        cluster.run_ticks(1);
        batches.extend(Some(cluster.rules.saves - saves).filter(|count| *count > 0));
    }
    assert!(stored(&cluster).iter().zip(&before).all(|(now, then)| now != then));
    assert_eq!((batches.len(), batches.iter().sum()), (4, 800));
    assert!(batches.iter().all(|count| (150..250).contains(count)), "{batches:?}");
}

#[test]
fn heavy_tiles_slow_down_alike_while_a_light_one_keeps_time_and_probes_are_answered() {
    const HEAVY_STEP: Duration = Duration::from_millis(150);
    let mut cluster = Cluster::new(1);
    let heavy = rolling_balls(&mut cluster, 100, v(0.0, 0.5, 0.0))[0];
    let other_heavy = rolling_balls(&mut cluster, 60, v(-2048.0, 0.5, 0.0))[0];
    let light = rolling_balls(&mut cluster, 1, v(2048.0, 0.5, 0.0))[0];
    cluster.run(2.0);
    let speed = cluster.velocity(light).x;
    let probes = Cell::new(0);
    let is_answered = |cluster: &Cluster| cluster.rules.reports.len() + 1 >= probes.get();
    let run_slowly = |cluster: &mut Cluster, seconds: f64| {
        let start = cluster.now;
        while cluster.now.seconds_after(start) < seconds {
            let before = cluster.position(heavy);
            cluster.single_step();
            if cluster.position(heavy) != before {
                assert!(is_answered(cluster), "a probe has waited for more than one slow step");
                cluster.rules.broadcast(&ToDynamic::StatusRequest(0, Vec::new()));
                probes.set(probes.get() + 1);
                cluster.now += HEAVY_STEP;
            }
        }
    };
    run_slowly(&mut cluster, 1.0);
    let before = [heavy, light, other_heavy].map(|body| cluster.position(body).x);
    run_slowly(&mut cluster, 6.0);
    let seconds = |body, from: f64| (cluster.position(body).x - from) / speed;
    assert!((seconds(light, before[1]) - 6.0).abs() < 0.3, "{}", seconds(light, before[1]));
    assert!((0.6..0.7).contains(&seconds(heavy, before[0])), "{}", seconds(heavy, before[0]));
    assert!((seconds(other_heavy, before[2]) - seconds(heavy, before[0])).abs() < 0.02);
    assert!(cluster.rules.reports.last().is_some_and(|report| report.ready && report.overloaded));
    assert!(cluster.nodes[0].report().overloaded && cluster.gateway.is_node_overloaded);

    cluster.run(3.5);
    assert!(!cluster.nodes[0].report().overloaded && !cluster.gateway.is_node_overloaded);
}
