//! Things of every size and speed meeting across a border, and a neighbour that is late or frozen.

use std::time::Duration;

use dee_cluster_protocol::record::{Action, Event};
use dee_cluster_protocol::role::{Core, Outbox};
use dee_dynamic::Settings;
use dee_model::catalog::{BodyKind, Dynamic, Layers, Shape};
use dee_model::ids::{EntityId, NodeId};
use dee_model::space::{Pose, Vector};

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{EVERYTHING, ball, block, cube, fixed, mobile};

fn loaded(nodes: usize) -> Cluster {
    let mut cluster = Cluster::with(nodes, Duration::from_millis(1), Settings::default());
    cluster.preload(Vector::zeros());
    cluster
}

/// Requires a scene to end on four nodes as it does on one, and gives where.
#[track_caller]
fn ends_alike(seconds: f64, tolerance_m: f64, scene: impl Fn(&mut Cluster) -> Vec<EntityId>) -> Vec<Vector> {
    let [whole, split] = [1, 4].map(|nodes| {
        let mut cluster = loaded(nodes);
        let bodies = scene(&mut cluster);
        cluster.run(seconds);
        cluster.positions(&bodies)
    });
    split.iter().zip(&whole).for_each(|(split, whole)| assert_near(*split, *whole, tolerance_m));
    split
}

#[test]
fn a_pebble_knocks_another_over_the_line() {
    let ends = ends_alike(1.0, 0.005, |cluster| {
        let pebble = ball(0.03, 0.05);
        vec![
            cluster.throw(&pebble, v(-0.3, 0.03, 9.0), v(1.0, 0.0, 0.0)),
            cluster.spawn(&pebble, v(0.05, 0.03, 9.0)),
        ]
    });
    assert!(ends[1].x > 0.1, "{ends:?}");
}

#[test]
fn a_slab_a_zone_across_rests_on_and_carries_other_nodes_bodies() {
    let ends = ends_alike(4.0, 0.015, |cluster| {
        let corners = [(-11.0, -11.0), (-11.0, 13.0), (13.0, -11.0), (13.0, 13.0)];
        let mut bodies: Vec<_> = corners.iter().map(|&(x, z)| cluster.spawn(&cube(), v(x, 0.5, z))).collect();
        bodies.push(cluster.spawn(&mobile(block(30.0, 0.5, 30.0), 200.0), v(1.0, 1.3, 1.0)));
        bodies.push(cluster.spawn(&cube(), v(-12.0, 2.5, -6.0)));
        cluster.run_until(6.0, |cluster| cluster.all_asleep(&bodies));
        bodies
    });
    assert_near(ends[5], v(-12.0, 2.0, -6.0), 0.05);
}

#[test]
fn a_fast_body_hits_one_far_beyond_the_band() {
    let ends = ends_alike(0.6, 0.05, |cluster| {
        let target = cluster.spawn(&mobile(block(2.0, 2.0, 2.0), 1000.0), v(6.0, 1.0, 9.0));
        cluster.run(1.0);
        let shell = Dynamic::new(BodyKind::Mobile { mass: 20.0, ccd: true }, Shape::Ball { radius: 0.2 });
        vec![target, cluster.throw(&shell, v(-28.0, 1.2, 9.0), v(300.0, 0.0, 0.0))]
    });
    assert!(ends[0].x > 7.0 && ends[1].x < ends[0].x, "{ends:?}");
}

#[test]
fn a_compound_table_stands_on_a_corner() {
    let leg = |x, z| (Pose::new(v(x, -0.5, z), 0.0), block(0.1, 1.0, 0.1));
    let top = (Pose::default(), block(2.4, 0.1, 2.4));
    let table = Shape::Compound(vec![top, leg(1.0, 1.0), leg(-1.0, 1.0), leg(1.0, -1.0), leg(-1.0, -1.0)]);
    let ends = ends_alike(3.0, 0.01, |cluster| {
        let table = cluster.spawn(&mobile(table.clone(), 30.0), v(0.4, 1.0, 0.4));
        let under = cluster.throw(&ball(0.3, 1.0), v(-3.0, 0.3, 0.3), v(3.0, 0.0, 0.0));
        vec![table, under, cluster.spawn(&cube(), v(-0.3, 1.6, -0.3))]
    });
    assert!(ends[1].x > 2.0, "the ball rolls between the legs");
    assert_near(ends[2], v(-0.3, 1.55, -0.3), 0.02);
}

#[test]
fn bodies_pass_through_a_layer_that_either_ignores() {
    let ends = ends_alike(2.0, 0.2, |cluster| {
        let on = |layer, ignores, dynamic| Dynamic { layers: Layers { layer, ignores }, ..dynamic };
        cluster.spawn(&on(1, 0, mobile(block(1.0, 1.0, 6.0), 1000.0)), v(1.0, 0.5, 9.0));
        let ghostly = cluster.throw(&on(2, 0b111, ball(0.3, 1.0)), v(-2.0, 0.3, 8.0), v(5.0, 0.0, 0.0));
        vec![ghostly, cluster.throw(&on(2, 0, ball(0.3, 1.0)), v(-2.0, 0.3, 10.0), v(5.0, 0.0, 0.0))]
    });
    assert!(ends[0].x > 3.0 && ends[1].x < 0.5, "{ends:?}");
    assert!((ends[0].y - 0.3).abs() < 0.01, "the ground meets everything");
}

#[test]
fn a_small_fast_projectile_hits_a_thin_wall_just_over_a_border_once() {
    let bullet = Dynamic::new(BodyKind::Projectile { lifetime: 2.0 }, Shape::Ball { radius: 0.01 });
    for (step, wall_x) in (0..8).flat_map(|step| [0.1, 2.5, 5.5].map(|wall_x| (f64::from(step), wall_x))) {
        let mut cluster = loaded(2);
        // The thin wall is a body of the other node's, and hides scenery that both nodes have.
        let door = Dynamic::new(BodyKind::Slider { axis: Vector::y() }, block(0.02, 4.0, 4.0));
        let wall = cluster.spawn(&door, v(wall_x, 2.0, 9.0));
        cluster.spawn(&fixed(block(0.02, 4.0, 4.0)), v(wall_x + 0.3, 2.0, 9.0));
        cluster.run(0.1);
        let shot =
            cluster.spawn_with(&bullet, EVERYTHING, v(-0.2 - step * 1.1, 1.0, 9.0), v(400.0, 0.0, 0.0));
        cluster.run(2.5);
        let [Event::Hit(hit)] = cluster.rules.events_of(shot)[..] else {
            panic!("{:?}", cluster.rules.events)
        };
        assert_eq!(hit.other, Some(wall));
        assert_near(hit.position, v(wall_x - 0.01, 1.0, 9.0), 0.005);
        assert_near(hit.normal, -Vector::x(), 0.01);
    }
}

#[test]
fn a_projectile_crosses_zones_without_losing_time_and_expires() {
    let bullet = Dynamic::new(BodyKind::Projectile { lifetime: 1.0 }, Shape::Ball { radius: 0.05 });
    let mut cluster = loaded(4);
    let shot = cluster.throw(&bullet, v(-50.0, 1.0, -40.0), v(300.0, 0.0, 200.0));
    cluster.run(1.1);
    assert_eq!(cluster.rules.events_of(shot), [&Event::Expired]);
    assert_near(cluster.position(shot), v(250.0, 1.0, 160.0), 1e-6);
}

#[test]
fn a_frozen_neighbour_freezes_only_its_band_and_nothing_falls() {
    let mut cluster = loaded(2);
    let stack = cluster.stack(v(0.0, 0.0, 16.0), 8);
    let dropped = cluster.spawn(&cube(), v(0.1, 9.0, 16.0));
    let inland = cluster.throw(&ball(0.5, 1.0), v(10.0, 0.5, 10.0), v(1.0, 0.0, 0.0));
    cluster.run(0.1);
    let before = cluster.positions(&stack);
    cluster.frozen = Some(1);
    cluster.run(5.0);
    assert!(cluster.drift(&stack, &before) < 0.01);
    assert!(cluster.position(dropped).y > 8.4);
    assert!(cluster.position(inland).x > 13.0, "the rest of the node carries on");
    cluster.frozen = None;
    cluster.run_until(6.0, |cluster| cluster.all_asleep(&stack));
    assert!(cluster.drift(&stack, &before) < 0.05);
    assert_near(cluster.position(dropped), v(0.1, 8.5, 16.0), 0.08);
}

#[test]
fn a_neighbour_that_keeps_stalling_explodes_nothing() {
    let mut cluster = loaded(4);
    let at = |n: u32| {
        v(
            f64::from(n % 4) * 1.2 - 1.8,
            f64::from(n / 16) * 1.3 + 1.0,
            f64::from(n / 4 % 4) * 1.2 - 1.8 + f64::from(n % 3) * 0.1,
        )
    };
    let boxes: Vec<_> = (0..64).map(|n| cluster.spawn(&cube(), at(n))).collect();
    for round in 0..40 {
        cluster.frozen = Some(round % 4);
        cluster.run_ticks(1 + round as u64 % 9);
        cluster.frozen = None;
        cluster.run_ticks(3);
        assert!(
            boxes.iter().all(|body| cluster.velocity(*body).norm() < 10.0 && cluster.position(*body).y > 0.4)
        );
    }
    cluster.run_until(10.0, |cluster| cluster.all_asleep(&boxes));
}

#[test]
fn a_lost_neighbours_ghosts_hold_things_up_for_a_while_and_then_go() {
    let mut cluster = loaded(2);
    let (under, over) = (cluster.spawn(&cube(), v(-0.1, 0.5, 9.0)), cluster.spawn(&cube(), v(0.1, 1.5, 9.0)));
    cluster.run(0.1);
    cluster.frozen = cluster.owner(under);
    cluster.run(0.1);
    cluster.nodes[0].link_down(cluster.now, NodeId(1), &mut Outbox::default());
    cluster.run(5.0);
    assert_near(cluster.position(over), v(0.1, 1.5, 9.0), 0.01);
    cluster.run(8.0);
    assert_eq!(cluster.nodes[0].ghosts(), []);
    assert_near(cluster.position(over), v(0.1, 0.5, 9.0), 0.02);
}

#[test]
fn the_ghost_of_a_body_destroyed_while_its_node_was_lost_goes_once_its_zone_is_served() {
    let mut cluster = loaded(2);
    let body = cluster.spawn(&cube(), v(-0.1, 0.5, 9.0));
    cluster.run(1.0);
    cluster.frozen = Some(1);
    cluster.nodes[0].link_down(cluster.now, NodeId(1), &mut Outbox::default());
    cluster.rules.destroy(body);
    cluster.run(2.0);
    assert_eq!(cluster.nodes[0].ghosts(), [body]);
    cluster.rules.call_roll();
    cluster.rules.place(crate::cluster::zone(-1, 0), Some(0));
    cluster.run(1.1);
    assert_eq!(cluster.nodes[0].ghosts(), []);
}

#[test]
fn a_border_between_two_tiles_of_one_node_is_no_seam() {
    let mut cluster = Cluster::new(1);
    let stack = cluster.stack(v(256.0, 0.0, 256.0), 6);
    let rolling = cluster.throw(&ball(0.5, 1.0), v(250.0, 0.5, 240.0), v(7.0, 0.0, 0.0));
    cluster.run(3.0);
    assert!(cluster.all_asleep(&stack) && cluster.ghosts() > 0 && cluster.handoffs(rolling) > 0);
    assert_near(cluster.position(stack[5]), v(255.95, 5.5, 256.05), 0.03);
    assert_near(cluster.velocity(rolling), v(5.0, 0.0, 0.0), 0.1);
}

#[test]
fn a_sleeping_border_costs_no_messages_or_steps() {
    let mut cluster = loaded(4);
    let stack = cluster.stack(Vector::zeros(), 5);
    cluster.watch();
    cluster.run(4.0);
    let cost = |cluster: &Cluster| {
        let steps: u64 = cluster.nodes.iter().map(|node| node.report().steps).sum();
        (steps, cluster.border_messages, cluster.rules.saves, cluster.gateway.states)
    };
    let before = cost(&cluster);
    cluster.run(10.0);
    assert_eq!(cost(&cluster), before);
    assert!(cluster.nodes.iter().all(|node| node.next_wake().is_none()));
    cluster.tell(stack[0], Action::Impulse(v(200.0, 0.0, 0.0)));
    cluster.run(3.0);
    assert!(cluster.position(stack[4]).y < 4.0, "the whole stack wakes, on every node");
}

#[test]
fn unpaced_nodes_keep_in_step_with_no_time_passing() {
    let mut cluster = Cluster::with(4, Duration::ZERO, Settings { paced: false });
    let stack = cluster.stack(Vector::zeros(), 6);
    let dropped = cluster.spawn(&cube(), v(0.0, 6.8, 0.0));
    cluster.settle();
    assert!(cluster.all_asleep(&stack) && cluster.nodes.iter().all(|node| node.report().steps > 30));
    assert_near(cluster.position(dropped), v(0.0, 6.5, 0.0), 0.05);
}
