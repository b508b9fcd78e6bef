//! Requests that a zone may refuse, arrivals, and content that changes under live bodies.

use dee_cluster_protocol::record::{Action, Place, Probe, SpatialQuery};
use dee_model::catalog::{BodyKind, Dynamic, Setting, World};
use dee_model::ids::WorldId;
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{block, cube, exactly, fixed, mobile, person};

#[test]
fn move_to_is_refused_where_the_place_is_occupied_but_not_where_it_touches() {
    // Its own zone, another node's, and one that is far off and not loaded.
    for x in [12.0, -12.0, 5000.0] {
        let mut cluster = Cluster::new(2);
        let mover = cluster.spawn(&cube(), v(5.0, 0.5, 9.0));
        cluster.spawn(&cube(), v(x, 0.5, 9.0));
        cluster.run(2.0);
        cluster.restart();
        let refused = cluster.ask(mover, Action::MoveTo(exactly(v(x + 0.5, 0.5, 9.0))));
        assert_eq!(refused.refusal.as_deref(), Some("the place is occupied"));
        cluster.run(0.2);
        [refused.position, cluster.position(mover)]
            .into_iter()
            .for_each(|at| assert_near(at, v(5.0, 0.5, 9.0), 0.01));
        for place in [v(x + 1.0, 0.5, 9.0), v(x, 1.5, 9.0)] {
            let accepted = cluster.ask(mover, Action::MoveTo(exactly(place)));
            assert_eq!((accepted.refusal, accepted.position), (None, place));
            cluster.run(1.0);
            assert_near(cluster.position(mover), place, 0.01);
        }
    }
}

#[test]
fn requests_after_a_far_move_wait_for_it() {
    let mut cluster = Cluster::new(2);
    let mover = cluster.spawn(&cube(), v(5.0, 0.5, 9.0));
    cluster.rules.request(mover, Action::MoveTo(exactly(v(-900.0, 0.5, 9.0))));
    assert_near(cluster.ask(mover, Action::Locate).position, v(-900.0, 0.5, 9.0), 0.01);
}

#[test]
fn a_body_moves_between_worlds_and_meets_only_what_is_in_its_own() {
    let mut cluster = Cluster::new(2);
    cluster.spawn(&fixed(block(4.0, 4.0, 4.0)), v(9.0, 2.0, 9.0));
    let mover = cluster.spawn(&cube(), v(5.0, 0.5, 9.0));
    cluster.run(1.0);
    let moon = World { gravity: v(0.0, -1.0, 0.0), ..World::new(WorldId(1), "moon") };
    cluster.change_catalog(|catalog| drop(catalog.worlds.insert(moon.id, moon)));
    cluster.tell(mover, Action::MoveTo(Place { world: WorldId(1), ..exactly(v(9.0, 3.0, 9.0)) }));
    cluster.run(1.0);
    assert_eq!(cluster.view(mover).map(|view| view.zone_name), Some("moon:0:0".to_owned()));
    assert_near(cluster.position(mover), v(9.0, 2.5, 9.0), 0.03);
}

#[test]
fn spawns_at_one_spot_on_a_corner_each_find_room() {
    let mut cluster = Cluster::new(4);
    cluster.spawn(&fixed(block(2.0, 3.0, 2.0)), v(0.0, 1.5, 0.0));
    let mut crates = Vec::new();
    for _ in 0..40 {
        crates.push(cluster.spawn_near(&cube(), Vector::zeros()));
        cluster.run_ticks(1);
    }
    let places = cluster.positions(&crates);
    for (index, place) in places.iter().enumerate() {
        assert!((1.47..6.0).contains(&place.xz().amax()) && (place.y - 0.5).abs() < 0.01, "{place}");
        assert!(places[..index].iter().all(|other| (other - place).amax() > 0.97), "{place}");
    }
}

#[test]
fn characters_spawn_apart_until_it_is_crowded() {
    let mut cluster = Cluster::new(1);
    let crowd: Vec<_> = (0..200).map(|_| cluster.spawn_near(&person(), v(9.0, 1.0, 9.0))).collect();
    cluster.run(1.0);
    let places = cluster.positions(&crowd);
    assert_near(places[0], v(9.0, 0.9, 9.0), 1e-9);
    assert!((1..10).all(|index| places[..index].iter().all(|other| (other - places[index]).norm() > 0.77)));
    assert!(places.iter().all(|place| (place - places[0]).norm() < 3.1));
}

#[test]
fn scenery_is_owned_only_while_it_applies_a_request_and_what_stood_on_it_falls() {
    let mut cluster = Cluster::new(2);
    let shelf = cluster.spawn(&fixed(block(6.0, 1.0, 2.0)), v(1.0, 3.5, 9.0));
    let cargo = cluster.spawn(&cube(), v(-1.5, 4.5, 9.0));
    cluster.run(2.0);
    cluster.restart();
    cluster.preload(Vector::zeros());
    assert!(cluster.ask(shelf, Action::MoveTo(exactly(v(0.0, 4.0, 9.0)))).refusal.is_some());
    cluster.tell(shelf, Action::MoveTo(exactly(v(-20.0, 3.5, 9.0))));
    cluster.run(2.0);
    assert_eq!(cluster.nodes.iter().map(|node| node.report().bodies).sum::<u64>(), 1);
    assert!(
        cluster
            .nodes
            .iter()
            .all(|node| node.scenery_body(shelf).is_some_and(|copy| copy.position.x == -20.0))
    );
    assert_near(cluster.position(cargo), v(-1.5, 0.5, 9.0), 0.05);
}

#[test]
fn numbers_that_would_break_the_physics_are_refused_by_name() {
    let mut cluster = Cluster::new(1);
    let stack = cluster.stack(v(9.0, 0.0, 9.0), 3);
    for bad in [f64::NAN, f64::INFINITY, 1e30] {
        let ray = Probe::Ray { direction: Vector::x(), max_m: bad };
        for (action, name) in [
            (Action::Impulse(v(bad, 0.0, 0.0)), "impulse"),
            (Action::SetVelocity(v(0.0, bad, 0.0)), "velocity"),
            (Action::MoveTo(exactly(v(0.0, 0.0, bad))), "place"),
            (Action::Set(vec![Setting::Mass(bad)]), "mass"),
            (Action::Query(SpatialQuery { from: None, probe: ray }), "max"),
            (Action::Drive { target: 1.0, seconds: 1.0 }, "hinge or a slider"),
        ] {
            let refusal = cluster.ask(stack[0], action).refusal;
            assert!(refusal.as_ref().is_some_and(|refusal| refusal.contains(name)), "{refusal:?}");
        }
    }
    cluster.run(2.0);
    assert_near(cluster.position(stack[2]), v(8.95, 2.5, 8.95), 0.02);
}

#[test]
fn a_bodys_own_mass_goes_with_it_to_another_node() {
    let mut cluster = Cluster::new(2);
    let body = cluster.spawn(&cube(), v(5.0, 0.5, 9.0));
    cluster.tell(body, Action::Set(vec![Setting::Mass(100.0)]));
    cluster.tell(body, Action::MoveTo(exactly(v(-5.0, 0.5, 9.0))));
    cluster.tell(body, Action::Impulse(v(0.0, 100.0, 0.0)));
    assert_near(cluster.velocity(body), Vector::y(), 1e-9);
}

#[test]
fn a_changed_type_reaches_live_bodies_their_ghosts_and_scenery() {
    let mut cluster = Cluster::new(2);
    let plinth = fixed(block(4.0, 1.0, 4.0));
    let base = mobile(block(1.0, 2.0, 1.0), 10.0);
    cluster.spawn(&plinth, v(0.0, 0.5, 9.0));
    let (under, over) = (cluster.spawn(&base, v(-0.1, 2.0, 9.0)), cluster.spawn(&cube(), v(0.1, 3.5, 9.0)));
    let change = |cluster: &mut Cluster, from: &Dynamic, to: Dynamic| {
        cluster.run(2.0);
        let id = cluster.declare(from, Default::default());
        cluster
            .change_catalog(|catalog| catalog.types.get_mut(&id).expect("it is declared").dynamic = Some(to));
        cluster.run(2.0);
        cluster.position(over)
    };
    let squat = mobile(block(1.0, 1.0, 1.0), 20.0);
    assert_near(change(&mut cluster, &base, squat.clone()), v(0.1, 2.5, 9.0), 0.05);
    assert_near(change(&mut cluster, &plinth, fixed(block(4.0, 0.2, 4.0))), v(0.1, 2.1, 9.0), 0.05);
    assert_near(
        change(&mut cluster, &squat, Dynamic { kind: BodyKind::Sensor, ..squat.clone() }),
        v(0.1, 1.1, 9.0),
        0.05,
    );
    assert_eq!(cluster.owner(under), None);
}
