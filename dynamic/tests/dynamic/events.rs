//! Sensors, contacts and falling out of the world: each event once, whichever nodes can see it.

use dee_cluster_protocol::record::{Action, Event};
use dee_model::catalog::{BodyKind, Dynamic, HandledEvents, Shape};
use dee_model::input::Input;
use dee_model::limits::FLOOR_OF_THE_WORLD_M;
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{EVERYTHING, ball, block, cube, exactly, fixed};

fn sensor(shape: Shape) -> Dynamic {
    Dynamic::new(BodyKind::Sensor, shape)
}

#[test]
fn a_sensor_over_many_zones_reports_one_entry_and_one_exit() {
    let mut cluster = Cluster::new(4);
    let field = cluster.listener(&sensor(block(100.0, 4.0, 100.0)), Vector::zeros());
    cluster.spawn(&sensor(block(10.0, 4.0, 10.0)), Vector::zeros());
    let rolling = cluster.throw(&ball(0.5, 1.0), v(-55.0, 0.5, -54.0), v(30.0, 0.0, 30.0));
    cluster.run(6.0);
    assert_eq!(cluster.rules.events, [(rolling, Event::Entered(field)), (rolling, Event::Left(field))]);
}

#[test]
fn entering_and_leaving_alternate_by_every_means() {
    let mut cluster = Cluster::new(2);
    let vault = cluster.listener(&sensor(block(4.0, 3.0, 4.0)), v(0.0, 1.5, 9.0));
    let body = cluster.spawn(&cube(), v(1.0, 0.5, 9.0));
    cluster.run(2.0);
    cluster.restart();
    cluster.tell(body, Action::MoveTo(exactly(v(-1.0, 0.5, 9.0))));
    cluster.tell(body, Action::MoveTo(exactly(v(500.0, 0.5, 9.0))));
    cluster.run(2.0);
    cluster.tell(vault, Action::MoveTo(exactly(v(500.0, 1.5, 9.0))));
    cluster.run(0.1);
    cluster.tell(body, Action::Withdraw);
    let crossings: Vec<_> = cluster
        .rules
        .events_of(body)
        .into_iter()
        .filter(|event| !matches!(event, Event::Answered { .. }))
        .collect();
    assert_eq!(
        crossings,
        [&Event::Entered(vault), &Event::Left(vault), &Event::Entered(vault), &Event::Left(vault)]
    );
}

#[test]
fn a_fast_body_does_not_skip_a_thin_sensor() {
    let mut cluster = Cluster::new(2);
    let tripwire = cluster.listener(&sensor(block(0.1, 10.0, 10.0)), v(0.5, 5.0, 9.0));
    let shot = cluster.throw(&ball(0.1, 1.0), v(-20.0, 5.0, 9.0), v(200.0, 0.0, 0.0));
    cluster.run(0.5);
    assert_eq!(cluster.rules.events_of(shot), [&Event::Entered(tripwire), &Event::Left(tripwire)]);
}

#[test]
fn a_contact_that_two_nodes_see_is_one_event_for_each_listener() {
    let mut cluster = Cluster::new(2);
    let bouncy = Dynamic { restitution: 1.0, ..ball(0.5, 1.0) };
    let west = cluster.spawn_with(&bouncy, EVERYTHING, v(-3.0, 0.5, 9.0), v(8.0, 0.0, 0.0));
    let east = cluster.listener(&bouncy, v(0.6, 0.5, 9.0));
    let deaf = cluster.spawn(&bouncy, v(0.6, 0.5, 14.0));
    cluster.throw(&bouncy, v(-3.0, 0.5, 14.0), v(8.0, 0.0, 0.0));
    cluster.run(0.8);
    assert!(cluster.position(deaf).x > 1.0);
    assert_eq!(cluster.rules.events.len(), 2, "{:?}", cluster.rules.events);
    for (body, other, normal) in [(west, east, -Vector::x()), (east, west, Vector::x())] {
        let [Event::Touched(contact)] = cluster.rules.events_of(body)[..] else { panic!() };
        assert!(contact.other == Some(other) && contact.speed > 5.0, "{contact:?}");
        assert_near(contact.normal, normal, 0.05);
    }
}

#[test]
fn scenery_hears_once_of_a_character_that_leans_on_it() {
    let mut cluster = Cluster::new(2);
    let wall = cluster.listener(&fixed(block(1.0, 3.0, 20.0)), v(1.0, 1.5, 0.0));
    cluster.preload(Vector::zeros());
    let walker = cluster.player(v(-2.0, 0.0, -3.0));
    cluster.gateway.press(walker, Some(Input::toward(v(2.0, 0.0, 1.0), 1.0)));
    cluster.run(3.0);
    assert!(cluster.position(walker).z > 1.0);
    let [Event::TouchedScenery(contact)] = cluster.rules.events_of(walker)[..] else {
        panic!("{:?}", cluster.rules.events)
    };
    assert_eq!(contact.other, Some(wall));
}

#[test]
fn whatever_falls_off_the_map_is_reported_once_rests_and_can_be_brought_back() {
    let mut cluster = Cluster::new(2);
    cluster.change_catalog(|catalog| catalog.worlds.values_mut().for_each(|world| world.ground = false));
    cluster.spawn(&fixed(block(4.0, 1.0, 4.0)), v(-20.0, -0.5, 0.0));
    let interest = HandledEvents { out_of_bounds: true, ..HandledEvents::default() };
    let fallers = [(cube(), 0.0), (cube(), 3.0), (crate::scenes::person(), 6.0)]
        .map(|(kind, y)| cluster.spawn_with(&kind, interest, v(0.1, y, 9.0), Vector::zeros()));
    cluster.run(20.0);
    assert!(
        cluster.all_asleep(&fallers)
            && cluster.positions(&fallers).iter().all(|at| at.y <= FLOOR_OF_THE_WORLD_M)
    );
    cluster.restart();
    assert!(cluster.ask(fallers[0], Action::Impulse(Vector::y())).refusal.is_some());
    cluster.tell(fallers[2], Action::MoveTo(exactly(v(-20.0, 2.0, 0.0))));
    cluster.run(2.0);
    assert_near(cluster.position(fallers[2]), v(-20.0, 0.9, 0.0), 0.005);
    assert_eq!(fallers.map(|body| cluster.count_events(body, |event| *event == Event::OutOfBounds)), [1; 3]);
}
