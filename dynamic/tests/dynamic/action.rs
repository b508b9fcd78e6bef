//! Melee arcs, spin, and projectiles that fall.

use dee_cluster_protocol::message::ToDynamic;
use dee_cluster_protocol::record::{Action, Event, Place, Probe, Sector, SpatialQuery};
use dee_geometry::terrain::Stroke;
use dee_model::catalog::{BodyKind, Dynamic, HandledEvents, Shape};
use dee_model::weapon::{Shot, Weapon};

use crate::cluster::{assert_near, v};
use crate::outdoors::{cart, loaded, on_land, seat};
use crate::scenes::{block, cube, exactly, fixed, person};

fn arrow() -> Dynamic {
    Dynamic {
        gravity: 1.0,
        ..Dynamic::new(BodyKind::Projectile { lifetime: 5.0 }, Shape::Ball { radius: 0.02 })
    }
}

#[test]
fn an_overlap_can_be_limited_to_an_arc_and_to_what_is_in_sight() {
    let mut cluster = on_land(2, |_, _| 10.0, None);
    let swinger = cluster.spawn(&person(), v(-2.0, 10.9, 9.0));
    let east = Some(-std::f64::consts::FRAC_PI_2);
    cluster.tell(swinger, Action::MoveTo(Place { yaw: east, ..exactly(v(-2.0, 10.9, 9.0)) }));
    let [ahead, behind, walled, over_the_hill] = [(2.0, 9.0), (-5.0, 9.0), (3.0, 12.0), (-2.0, 2.0)]
        .map(|(x, z)| cluster.spawn(&person(), v(x, 10.9, z)));
    cluster.spawn(&fixed(block(0.2, 3.0, 1.5)), v(1.5, 11.5, 11.2));
    cluster.sculpt(-2.0, 5.0, 2.0, Stroke::Raise(3.0));
    cluster.run(0.5);
    let mut reached = |arc, sight| {
        let probe = Probe::Overlap { radius_m: 8.0, arc, sight };
        let found = cluster.ask(swinger, Action::Query(SpatialQuery { from: None, probe })).found;
        [ahead, behind, walled, over_the_hill]
            .map(|target| found.iter().any(|hit| hit.entity == Some(target)))
    };
    assert_eq!(reached(Some(Sector { width: 1.5, yaw: 0.0 }), false), [true, false, true, false]);
    assert_eq!(reached(None, true), [true, true, false, false]);
}

#[test]
fn a_torque_spins_a_body_by_its_inertia() {
    let mut cluster = loaded(1);
    let crate_ = cluster.spawn(&Dynamic { gravity: 0.0, ..cube() }, v(9.0, 5.0, 9.0));
    cluster.tell(crate_, Action::SetSpin(v(0.0, 1.0, 0.0)));
    cluster.tell(crate_, Action::Torque(v(0.0, 5.0, 0.0)));
    cluster.run(0.5);
    assert_near(cluster.live(crate_).spin, v(0.0, 4.0, 0.0), 1e-3);
    let walker = cluster.spawn(&person(), v(5.0, 0.9, 9.0));
    assert!(cluster.ask(walker, Action::Torque(v(0.0, 5.0, 0.0))).refusal.is_some());
}

#[test]
fn an_arrow_leaves_its_archer_and_falls_on_the_land_beyond_a_border() {
    let mut cluster = on_land(2, |_, _| 10.0, None);
    cluster.spawn(&person(), v(-10.0, 10.9, 9.0));
    let arrow = cluster.throw(&arrow(), v(-10.0, 10.9, 9.0), v(15.0, 9.81, 0.0));
    cluster.run(3.0);
    let [Event::Hit(contact)] = cluster.rules.events_of(arrow)[..] else { panic!("it hits once") };
    assert_eq!(contact.other, None);
    assert_near(contact.position, v(21.29, 10.0, 9.0), 0.05);
}

#[test]
fn a_shot_from_a_seat_misses_its_own_side_and_falls_on_a_seated_target() {
    let mut cluster = loaded(2);
    let (own, gunner) = cluster.driven(&cart(), v(9.0, 0.7, -10.0));
    let mate = cluster.spawn(&person(), v(14.0, 0.9, -10.0));
    cluster.tell(mate, seat(own, "back"));
    let (_, target) = cluster.driven(&cart(), v(9.0, 0.7, 10.0));
    let projectile = cluster.declare(&arrow(), HandledEvents::default());
    let bow = Weapon { projectile, speed: 20.0, interval: 0.1, rounds: None, loudness: 0.0, sound: None };
    cluster.tell(gunner, Action::Arm(Some(Box::new(bow))));
    // At the first, a shot passes through the mate, and at the second it would fly 5 m over the target if it did not fall.
    for direction in [v(0.8, -0.3, 1.3), v(0.0, 0.26, 1.0)] {
        let node = cluster.gateway.seen[&gunner].node;
        cluster.gateway.outgoing.push((node, ToDynamic::Fire(gunner, Shot { direction, seen: cluster.now })));
        cluster.run(1.5);
    }
    let events = cluster.rules.events.iter();
    let struck =
        events.filter_map(
            |(_, it)| if let Event::Struck { contact, .. } = it { Some(contact.other) } else { None },
        );
    assert_eq!(struck.collect::<Vec<_>>(), [None, Some(target)]);
}
