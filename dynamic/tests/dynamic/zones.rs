//! Zones that load when needed, go quiet, change node and lie far from the origin.

use std::time::Duration;

use dee_cluster_protocol::message::{SceneryChange, ToDynamic};
use dee_cluster_protocol::record::Action;
use dee_cluster_protocol::role::{Core, Outbox};
use dee_dynamic::Settings;
use dee_model::ids::{NodeId, WorldId};
use dee_model::node::{Peer, Role};
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v, zone};
use crate::scenes::{ball, block, cube, fixed, slider};

#[test]
fn nothing_falls_while_its_supports_zone_is_not_loaded() {
    let mut cluster = Cluster::new(2);
    cluster.rules.withheld = vec![zone(-1, 0)];
    let stack = cluster.stack(v(0.0, 0.0, 9.0), 5);
    let before = cluster.positions(&stack);
    for _ in 0..2 {
        cluster.run(1.0);
        assert_eq!(cluster.positions(&stack), before);
        cluster.restart();
    }
    cluster.rules.withheld.clear();
    cluster.run_until(3.0, |cluster| cluster.all_asleep(&stack));
    assert!(cluster.drift(&stack, &before) < 0.02);
}

#[test]
fn a_restart_keeps_motion_and_drives_as_they_were() {
    let mut cluster = Cluster::new(2);
    let gate = cluster.spawn(&slider(block(4.0, 3.0, 0.3), Vector::y()), v(0.0, 1.5, -4.0));
    let thrown = cluster.throw(&ball(0.5, 1.0), v(-1.0, 20.0, 9.0), v(2.0, 0.0, 0.0));
    cluster.tell(gate, Action::Drive { target: 3.0, seconds: 1.0 });
    cluster.run(0.5);
    let before = cluster.positions(&[gate, thrown]);
    cluster.restart();
    assert_eq!(cluster.positions(&[gate, thrown]), before);
    cluster.run(0.5);
    assert_near(cluster.position(gate), v(0.0, 4.5, -4.0), 1e-9);
    assert_near(cluster.position(thrown), v(1.0, 20.0 - 9.81 / 2.0, 9.0), 0.03);
}

#[test]
fn a_stack_loaded_asleep_costs_nothing_and_wakes_whole_when_hit() {
    let mut cluster = Cluster::new(4);
    let stack = cluster.stack(Vector::zeros(), 6);
    cluster.run(3.0);
    let before = cluster.positions(&stack);
    cluster.restart();
    cluster.rules.open([zone(0, 0)]);
    cluster.run(1.0);
    assert_eq!(cluster.rules.map.len(), 1, "sleepers need no other zone");
    cluster.tell(stack[0], Action::Impulse(v(0.0, -0.1, 0.0)));
    cluster.run(3.0);
    assert!(
        cluster.all_asleep(&stack) && cluster.drift(&stack, &before) < 0.015,
        "{}",
        cluster.drift(&stack, &before)
    );
    cluster.restart();
    cluster.throw(&ball(0.4, 200.0), v(-20.0, 0.4, 0.0), v(20.0, 0.0, 0.0));
    cluster.run(4.0);
    assert!(cluster.position(stack[5]).y < 4.6);
}

#[test]
fn what_lost_its_support_while_unloaded_falls_when_it_is_loaded() {
    let mut cluster = Cluster::new(2);
    let stack = cluster.stack(v(0.0, 0.0, 9.0), 3);
    cluster.run(2.0);
    cluster.restart();
    cluster.rules.destroy(stack[0]);
    cluster.preload(Vector::zeros());
    cluster.run(2.0);
    assert!((cluster.position(stack[2]).y - 1.5).abs() < 0.02, "{:?}", cluster.position(stack[2]));
}

#[test]
fn a_rolling_ball_loads_the_zones_ahead_and_those_behind_go_quiet() {
    let mut cluster = Cluster::new(2);
    let rolling = cluster.throw(&ball(0.5, 1.0), v(16.0, 0.5, 16.0), v(7.0, 0.0, 0.0));
    cluster.rules.open([zone(0, 5)]);
    cluster.gateway.watch(vec![zone(0, 5)], 2);
    cluster.run(59.0);
    assert_eq!(cluster.rules.quiet, []);
    cluster.run(7.0);
    assert_eq!(cluster.rules.quiet, [zone(0, 0)]);
    assert!((cluster.position(rolling).x - 346.0).abs() < 2.0, "{}", cluster.position(rolling));
    assert!(cluster.rules.map.keys().all(|zone| zone.z == 0 || zone.z == 5));
}

#[test]
fn a_moving_body_does_not_pause_when_its_zone_changes_node() {
    let run = |moves: bool| {
        let mut cluster = Cluster::with(2, Duration::from_millis(5), Settings::default());
        cluster.preload(Vector::zeros());
        cluster.watch();
        let wall = cluster.spawn(&fixed(block(1.0, 1.0, 1.0)), v(9.0, 0.5, 20.0));
        let rolling = cluster.throw(&ball(0.5, 1.0), v(1.0, 0.5, 1.0), v(3.0, 0.0, 1.0));
        for turn in 1..=6 {
            cluster.run(0.5);
            if moves {
                cluster.rules.place(zone(0, 0), Some(turn % 2));
            }
        }
        cluster.run(0.5);
        assert!(cluster.gateway.gone.is_empty() && cluster.gateway.seen.contains_key(&wall));
        assert_eq!(cluster.handoffs(rolling), if moves { 6 } else { 0 });
        cluster.position(rolling)
    };
    assert_near(run(true), run(false), 0.005);
}

#[test]
fn an_empty_world_can_be_cut_into_other_zones() {
    let mut cluster = Cluster::new(2);
    cluster.preload(Vector::zeros());
    cluster.change_catalog(|catalog| catalog.worlds.values_mut().for_each(|world| world.zone_size = 10.0));
    let stack = cluster.stack(v(10.0, 0.0, 5.0), 3);
    cluster.run_until(2.0, |cluster| cluster.all_asleep(&stack));
    assert_ne!(cluster.owner(stack[0]), cluster.owner(stack[1]));
}

#[test]
fn a_thousand_kilometres_out_is_as_the_origin() {
    let scene = |corner: Vector| {
        let mut cluster = Cluster::new(4);
        let stack = cluster.stack(corner, 5);
        let creeper = cluster.throw(
            &dee_model::catalog::Dynamic { friction: 0.0, ..ball(0.5, 1.0) },
            corner + v(-0.5, 0.5, 9.0),
            v(0.2, 0.0, 0.0),
        );
        cluster.run(10.0);
        assert!(cluster.all_asleep(&stack));
        [stack[4], creeper].map(|body| cluster.position(body) - corner)
    };
    let (near, far) = (scene(Vector::zeros()), scene(v(1_000_000.0, 0.0, -1_000_000.0)));
    assert!(near[1].x > 0.8);
    near.into_iter().zip(far).for_each(|(near, far)| assert_near(far, near, 0.005));
}

#[test]
fn work_is_reported_by_zone_and_edge_and_once_more_when_it_ends() {
    let mut cluster = Cluster::new(1);
    let bodies = [16.0, 31.0].map(|x| cluster.spawn(&cube(), v(x, 30.0, 16.0)));
    cluster.run(1.5);
    let [load] = cluster.rules.workload[&0][..] else { panic!() };
    assert_eq!((load.zone, load.work, load.edges), (zone(0, 0), 2.0, [0.0, 1.0, 0.0, 0.0]));
    cluster.run_until(9.0, |cluster| cluster.all_asleep(&bodies));
    cluster.run(2.0);
    assert_eq!(cluster.rules.workload[&0], []);
}

#[test]
fn an_overloaded_node_runs_in_slow_motion_and_says_so() {
    let mut cluster = Cluster::new(1);
    let rolling = cluster.throw(&ball(0.5, 1.0), v(2.0, 0.5, 16.0), v(1.4, 0.0, 0.0));
    cluster.run(1.0);
    let start = cluster.position(rolling).x;
    for _ in 0..4 {
        cluster.frozen = Some(0);
        cluster.run(0.25);
        cluster.frozen = None;
        cluster.run(0.25);
    }
    assert!(cluster.nodes[0].report().overloaded);
    assert!((cluster.position(rolling).x - start - 1.0).abs() < 0.1);
    cluster.run(4.0);
    assert!(!cluster.nodes[0].report().overloaded);
}

#[test]
fn a_body_just_inside_a_zone_that_is_moved_goes_with_it() {
    let mut cluster = Cluster::new(2);
    cluster.preload(Vector::zeros());
    cluster.rules.place(zone(-1, 0), Some(0));
    let lingerer = cluster.spawn(&cube(), v(0.1, 0.5, 9.0));
    cluster.run(2.0);
    cluster.rules.place(zone(0, 0), Some(1));
    cluster.run(1.0);
    assert_eq!(cluster.owner(lingerer), Some(1));
    cluster.tell(lingerer, Action::SetVelocity(v(0.0, 0.0, 4.0)));
    cluster.run(1.0);
    assert!(cluster.position(lingerer).z > 10.0);
}

#[test]
fn a_zone_that_only_creatures_have_kept_goes_quiet_soon_after_they_stop() {
    let mut cluster = Cluster::new(1);
    let (brain, out) = (Peer::new(NodeId(300), "brain", Role::Brain), &mut Outbox::default());
    let mut watch = |cluster: &mut Cluster, zones| {
        cluster.nodes[0].receive(cluster.now, brain.id, ToDynamic::Watch(zones).into(), out);
    };
    cluster.nodes[0].link_up(cluster.now, &brain, &mut Outbox::default());
    cluster.rules.open([zone(0, 0), zone(5, 0)]);
    cluster.watch();
    watch(&mut cluster, vec![zone(0, 0)]);
    cluster.run(70.0);
    let dropped = vec![zone(0, 0)];
    cluster.gateway.outgoing.push((0, ToDynamic::WatchChanges { added: Vec::new(), dropped }));
    cluster.run(60.0);
    watch(&mut cluster, Vec::new());
    cluster.run(4.0);
    assert_eq!(cluster.rules.quiet, []);
    cluster.run(3.0);
    assert_eq!(cluster.rules.quiet, [zone(0, 0)]);
}

#[test]
fn the_zones_of_a_destroyed_world_go_at_once_with_their_tile() {
    let mut cluster = Cluster::new(1);
    cluster.rules.open([zone(0, 0), zone(1, 0)]);
    cluster.run(5.0);
    cluster.rules.broadcast(&ToDynamic::Scenery(SceneryChange::WorldDestroyed(WorldId::MAIN)));
    cluster.run(1.5);
    assert_eq!(cluster.rules.quiet, [zone(0, 0), zone(1, 0)]);
    cluster.rules.place(zone(0, 0), None);
    cluster.rules.place(zone(1, 0), None);
    cluster.run(1.5);
    assert_eq!(cluster.nodes[0].tiles(), 0);
}

/// While the zones leave, each tile keeps ghosts for the other only because of the ghosts that it has been sent.
#[test]
fn zones_on_both_sides_of_a_tile_border_move_together_wherever_their_players_stand() {
    const TILE_BORDER_M: f64 = 256.0;
    for (west_m, east_m) in [(1.0, 1.0), (0.1, 4.3), (4.3, 0.1), (0.3, 6.0)] {
        let mut cluster = Cluster::new(2);
        let zones = [zone(7, 0), zone(8, 0)];
        zones.iter().for_each(|zone| cluster.rules.place(*zone, Some(0)));
        let players = [-west_m, east_m].map(|x| cluster.player(v(TILE_BORDER_M + x, 0.0, 16.0)));
        let before = cluster.positions(&players);
        zones.iter().for_each(|zone| cluster.rules.place(*zone, Some(1)));
        cluster.run(0.25);
        assert_eq!(players.map(|player| cluster.owner(player)), [Some(1); 2]);
        assert_eq!((cluster.positions(&players), cluster.nodes[0].ghosts()), (before, Vec::new()));
    }
}
