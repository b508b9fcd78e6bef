//! Nodes with much to do: their threads, their routine saves, and how they slow down.

use std::time::Duration;

use dee_cluster_protocol::record::BodyRecord;
use dee_model::catalog::{BodyKind, Dynamic};
use dee_model::ids::EntityId;
use dee_model::input::Input;
use dee_model::space::Vector;
use dee_model::time::TICK_HZ;

use crate::cluster::{Cluster, v};
use crate::scenes::{ball, cube, person};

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
fn a_heavy_tile_runs_in_slow_motion_while_a_light_one_keeps_time() {
    const HEAVY_STEP: Duration = Duration::from_millis(150);
    let mut cluster = Cluster::new(1);
    let heavy = rolling_balls(&mut cluster, 100, v(0.0, 0.5, 0.0))[0];
    let light = rolling_balls(&mut cluster, 1, v(2048.0, 0.5, 0.0))[0];
    cluster.run(2.0);
    let speed = cluster.velocity(light).x;
    let run_slowly = |cluster: &mut Cluster, seconds: f64| {
        let start = cluster.now;
        while cluster.now.seconds_after(start) < seconds {
            let before = cluster.position(heavy);
            cluster.single_step();
            if cluster.position(heavy) != before {
                cluster.now += HEAVY_STEP;
            }
        }
    };
    run_slowly(&mut cluster, 1.0);
    let before = [heavy, light].map(|body| cluster.position(body).x);
    run_slowly(&mut cluster, 6.0);
    let seconds = |body, from: f64| (cluster.position(body).x - from) / speed;
    assert!((seconds(light, before[1]) - 6.0).abs() < 0.3, "{}", seconds(light, before[1]));
    assert!((0.6..0.7).contains(&seconds(heavy, before[0])), "{}", seconds(heavy, before[0]));
    assert!(cluster.nodes[0].report().overloaded && cluster.gateway.is_node_overloaded);

    cluster.run(3.5);
    assert!(!cluster.nodes[0].report().overloaded && !cluster.gateway.is_node_overloaded);
}
