//! The same scene on one node, across a border and across a corner, over links of several delays.
//!
//! With `--nocapture` each test prints what it measured, which is the table in `docs/physics.md`.

use std::time::Duration;

use dee_cluster_protocol::record::JointKind;
use dee_dynamic::Settings;
use dee_model::ids::EntityId;
use dee_model::space::Vector;

use crate::cluster::{Cluster, v, zone};
use crate::scenes::{ball, block, cube, fixed, joint, mobile};

const DELAYS_MS: [u64; 3] = [1, 5, 20];

#[derive(Clone, Copy, Debug)]
enum Seam {
    Border,
    Corner,
}

impl Seam {
    fn centre(self) -> Vector {
        match self {
            Self::Border => v(0.0, 0.0, 16.0),
            Self::Corner => Vector::zeros(),
        }
    }

    fn split(self, delay_ms: u64) -> Cluster {
        let nodes = if matches!(self, Self::Border) { 2 } else { 4 };
        let mut cluster = Cluster::with(nodes, Duration::from_millis(delay_ms), Settings::default());
        cluster.preload(Vector::zeros());
        cluster
    }
}

fn whole() -> Cluster {
    let mut cluster = Cluster::new(1);
    cluster.preload(Vector::zeros());
    cluster
}

fn cases() -> impl Iterator<Item = (Seam, u64)> {
    [Seam::Border, Seam::Corner].into_iter().flat_map(|seam| DELAYS_MS.map(|delay_ms| (seam, delay_ms)))
}

/// Measures every case, and requires each to be within a limit.
#[track_caller]
fn within(what: &str, limit: f64, measure: impl Fn(Seam, u64) -> f64) {
    let results: Vec<_> = cases().map(|(seam, delay_ms)| (seam, delay_ms, measure(seam, delay_ms))).collect();
    println!("{what}: {results:.3?}");
    assert!(results.iter().all(|(.., value)| *value <= limit), "{what} is over {limit}: {results:?}");
}

/// Runs a scene split and whole, and gives the greatest distance in millimetres between the two at any tick.
fn divergence_mm(
    seam: Seam,
    delay_ms: u64,
    ticks: u64,
    scene: impl Fn(&mut Cluster, Vector) -> Vec<EntityId>,
) -> f64 {
    let (mut split, mut whole) = (seam.split(delay_ms), whole());
    let (bodies, twins) = (scene(&mut split, seam.centre()), scene(&mut whole, seam.centre()));
    let (mut worst, mut sides) = (0.0_f64, std::collections::BTreeSet::new());
    for _ in 0..ticks {
        split.run_ticks(1);
        whole.run_ticks(1);
        sides.extend(twins.last().map(|last| whole.position(*last).x > 0.0));
        // A body that is between two nodes has no position to compare.
        for (body, twin) in bodies.iter().zip(&twins).filter(|(body, _)| split.owner(**body).is_some()) {
            worst = worst.max((split.position(*body) - whole.position(*twin)).norm());
        }
    }
    assert_eq!(sides.len(), 2, "it has crossed");
    worst * 1000.0
}

#[test]
fn two_balls_of_unequal_mass_collide_as_on_one_node() {
    let velocities = |mut cluster: Cluster, centre: Vector| {
        let bouncy = |mass| dee_model::catalog::Dynamic { restitution: 0.8, ..ball(0.5, mass) };
        let light = cluster.throw(&bouncy(1.0), centre + v(-4.0, 0.5, -2.0), v(6.0, 0.0, 3.0));
        let heavy = cluster.throw(&bouncy(5.0), centre + v(3.0, 0.5, 1.7), v(-4.0, 0.0, -2.0));
        cluster.run(1.5);
        assert!(cluster.velocity(light).x < 0.0, "they have collided");
        [cluster.velocity(light), cluster.velocity(heavy)]
    };
    within("velocity error, %", 1.0, |seam, delay_ms| {
        let (split, whole) =
            (velocities(seam.split(delay_ms), seam.centre()), velocities(whole(), seam.centre()));
        split
            .iter()
            .zip(whole)
            .map(|(split, whole)| (split - whole).norm() / whole.norm() * 100.0)
            .fold(0.0, f64::max)
    });
}

fn pyramid(cluster: &mut Cluster, centre: Vector) -> Vec<EntityId> {
    let places = (0..10).flat_map(|row| (0..10 - row).map(move |column| (f64::from(row), f64::from(column))));
    let at = |(row, column): (f64, f64)| {
        v((column - (9.0 - row) / 2.0) * 1.02, row + 0.5, (column % 2.0 - 0.5) * 0.1)
    };
    places.map(|place| cluster.spawn(&cube(), centre + at(place))).collect()
}

fn stands_and_sleeps(what: &str, build: impl Fn(&mut Cluster, Vector) -> Vec<EntityId>) {
    within(&format!("{what}, seconds to sleep"), 2.0, |seam, delay_ms| {
        let mut split = seam.split(delay_ms);
        let bodies = build(&mut split, seam.centre());
        let seconds = split.run_until(10.0, |cluster| cluster.all_asleep(&bodies));
        assert!(split.nodes.iter().all(|node| node.report().bodies > 0), "every node has a share");
        seconds
    });
    within(&format!("{what}, drift in mm"), 15.0, |seam, delay_ms| {
        let (mut split, mut whole) = (seam.split(delay_ms), whole());
        let (bodies, twins) = (build(&mut split, seam.centre()), build(&mut whole, seam.centre()));
        split.run(30.0);
        whole.run(30.0);
        assert!(split.all_asleep(&bodies));
        split.drift(&bodies, &whole.positions(&twins)) * 1000.0
    });
}

#[test]
fn a_stack_stands_and_sleeps() {
    stands_and_sleeps("stack", |cluster, centre| cluster.stack(centre, 10));
}

#[test]
fn a_pyramid_stands_and_sleeps() {
    stands_and_sleeps("pyramid", pyramid);
}

/// This needs lock-step: over links slower than a tick the pile is not asleep in time.
fn pour(seam: Seam, delay_ms: u64) {
    let (mut cluster, centre) = (seam.split(delay_ms), seam.centre());
    let small = mobile(block(0.5, 0.5, 0.5), 2.0);
    let at = |n: u32| {
        let jitter = |prime: u32| f64::from(n * prime % 97) / 97.0 * 0.2 - 0.1;
        let (x, z, y) = (f64::from(n % 8) - 3.5, f64::from(n / 8 % 8) - 3.5, f64::from(n / 64));
        // Layers are staggered, so that they tumble and do not land as columns.
        let stagger = (y % 2.0 - 0.5) * 0.3;
        v(x * 0.9 + jitter(31) + stagger, y * 0.75 + 1.0, z * 0.9 + jitter(57) + stagger)
    };
    let boxes: Vec<_> = (0..1000).map(|n| cluster.spawn(&small, centre + at(n))).collect();
    cluster.run(2.0);
    let seconds = 2.0
        + cluster.run_until(20.0, |cluster| {
            cluster.nodes.iter().all(|node| node.report().awake == 0) && cluster.all_asleep(&boxes)
        });
    let shares: Vec<_> = cluster.nodes.iter().map(|node| node.report().bodies).collect();
    let places = cluster.positions(&boxes);
    let pairs = places.iter().enumerate().flat_map(|(n, a)| places[..n].iter().map(move |b| (a - b).norm()));
    let closest = pairs.fold(f64::MAX, f64::min);
    println!(
        "pour on a {seam:?} at {delay_ms} ms: asleep in {seconds:.1} s, shares {shares:?}, closest centres {closest:.3} m"
    );
    assert_eq!(shares.iter().sum::<u64>(), 1000);
    assert!(shares.iter().all(|share| *share <= 600));
    assert!(
        places.iter().all(|place| place.y > 0.22) && closest > 0.45,
        "none is sunk in the ground or in another"
    );
}

#[test]
fn a_thousand_boxes_poured_on_a_border_settle() {
    pour(Seam::Border, 1);
}

#[test]
fn a_thousand_boxes_poured_on_a_corner_settle() {
    pour(Seam::Corner, 1);
}

#[test]
fn a_rolling_ball_crosses_as_on_one_node() {
    within("rolling ball, mm", 5.0, |seam, delay_ms| {
        divergence_mm(seam, delay_ms, 300, |cluster, centre| {
            vec![cluster.throw(&ball(0.5, 1.0), centre + v(-6.0, 0.5, -2.6), v(4.0, 0.0, 2.0))]
        })
    });
}

/// Ten links in a row from `start`, each hinged to the one before, and the first to `first` if there is one.
fn chain(cluster: &mut Cluster, start: Vector, first: Option<EntityId>) -> Vec<EntityId> {
    let link = mobile(block(0.5, 0.1, 0.1), 1.0);
    // Without gravity until it is joined, so that both runs start from the same row.
    cluster.change_catalog(|catalog| catalog.worlds.values_mut().for_each(|world| world.gravity.y = 0.0));
    let links: Vec<_> =
        (0..10).map(|n| cluster.spawn(&link, start + v(f64::from(n) * 0.5 + 0.25, 0.0, 0.0))).collect();
    for (link, before) in links.iter().zip([first].into_iter().chain(links.iter().copied().map(Some))) {
        if let Some(before) = before {
            cluster
                .rules
                .request(*link, joint(before, JointKind::Hinge { axis: Vector::z() }, v(-0.25, 0.0, 0.0)));
        }
    }
    cluster.run(1.0);
    cluster.change_catalog(|catalog| catalog.worlds.values_mut().for_each(|world| world.gravity.y = -9.81));
    links
}

#[test]
fn a_chain_swings_across_as_on_one_node() {
    within("swinging chain, mm", 50.0, |seam, delay_ms| {
        divergence_mm(seam, delay_ms, 300, |cluster, centre| {
            let hook = cluster.spawn(&fixed(block(0.1, 0.1, 0.1)), centre + v(-1.0, 8.0, 0.0));
            chain(cluster, centre + v(-1.0, 8.0, 0.0), Some(hook))
        })
    });
}

#[test]
fn a_sleeping_stack_stays_put_when_its_zones_are_moved_drained_and_reloaded() {
    within("sleeping stack, mm", 5.0, |seam, delay_ms| {
        let mut cluster = seam.split(delay_ms);
        let stack = cluster.stack(seam.centre(), 10);
        cluster.run(3.0);
        let (before, mut worst) = (cluster.positions(&stack), 0.0_f64);
        let zones: Vec<_> = cluster.rules.map.clone().into_iter().collect();
        let moved = vec![(zone(0, 0), Some(1))];
        let drained = zones.iter().map(|(zone, _)| (*zone, Some(0))).collect();
        let unloaded = zones.iter().map(|(zone, _)| (*zone, None)).collect();
        let loaded = zones.iter().map(|(zone, node)| (*zone, Some(*node))).collect();
        for changes in [moved, drained, unloaded, loaded] {
            for (zone, node) in changes {
                cluster.rules.place(zone, node);
                cluster.run_ticks(2);
            }
            cluster.run(2.0);
            worst = worst.max(cluster.drift(&stack, &before));
        }
        assert!(cluster.all_asleep(&stack));
        worst * 1000.0
    });
}
