//! Floating, sinking, swimming and wind.

use dee_cluster_protocol::record::{Action, Event};
use dee_model::body::{Medium, VolumeEffect};
use dee_model::catalog::{Dynamic, Setting};
use dee_model::space::Vector;

use crate::cluster::{assert_near, v};
use crate::outdoors::{loaded, on_land, volume};
use crate::scenes::{ball, block, cube, mobile, person};

#[test]
fn bodies_float_or_sink_by_their_density_and_then_sleep() {
    let mut cluster = on_land(2, |_, _| 5.0, Some(10.0));
    let raft = |mass| mobile(block(2.0, 0.5, 2.0), mass);
    let cases = [
        (raft(1000.0), 10.0),
        (raft(400.0), 10.15),
        (raft(4000.0), 5.25),
        (ball(0.5, 261.8), 10.0),
        (cube(), 10.49),
        (mobile(block(1.0, 0.05, 1.0), 0.1), 10.02),
    ];
    let spawn = |(place, (dynamic, _)): (u32, &(Dynamic, f64))| {
        cluster.spawn(dynamic, v(f64::from(place) * 6.0 - 12.0, 11.0, 9.0))
    };
    let bodies: Vec<_> = (0..).zip(&cases).map(spawn).collect();
    cluster.run_until(12.0, |cluster| cluster.all_asleep(&bodies));
    for (position, (_, height)) in cluster.positions(&bodies).iter().zip(cases) {
        assert!((position.y - height).abs() < 0.04, "{position:?} is not at {height}");
    }
}

#[test]
fn a_raft_rights_itself_and_carries_a_load() {
    let mut cluster = on_land(1, |_, _| 5.0, Some(10.0));
    let raft = cluster.spawn(&mobile(block(4.0, 0.5, 4.0), 800.0), v(9.0, 10.2, 9.0));
    cluster.tell(raft, Action::SetSpin(v(1.5, 0.0, 0.0)));
    cluster.run_until(10.0, |cluster| cluster.all_asleep(&[raft]));
    assert_near(cluster.live(raft).pose.rotation * Vector::y(), Vector::y(), 0.02);
    let load =
        cluster.spawn(&mobile(block(1.0, 1.0, 1.0), 1600.0), cluster.position(raft) + v(0.0, 0.8, 0.0));
    cluster.run(1.0);
    cluster.run_until(10.0, |cluster| cluster.all_asleep(&[raft, load]));
    assert!((cluster.position(raft).y - 10.1).abs() < 0.04, "{:?}", cluster.position(raft));
}

#[test]
fn a_pool_that_appears_or_drains_wakes_what_sleeps_in_it() {
    let mut cluster = loaded(1);
    let bodies = [cluster.spawn(&cube(), v(9.0, 0.5, 9.0)), cluster.listener(&person(), v(12.0, 0.9, 9.0))];
    cluster.run_until(3.0, |cluster| cluster.all_asleep(&bodies));
    let water = VolumeEffect { medium: Some(Medium::Water), ..VolumeEffect::default() };
    let pool = cluster.spawn(&volume(block(12.0, 4.0, 12.0), water), v(10.0, 2.0, 10.0));
    cluster.run(1.0);
    cluster.run_until(15.0, |cluster| cluster.all_asleep(&bodies));
    assert!(
        cluster.positions(&bodies).iter().all(|it| (3.0..4.6).contains(&it.y)),
        "{:?}",
        cluster.positions(&bodies)
    );
    cluster.tell(pool, Action::Set(vec![Setting::Medium(None)]));
    cluster.run(3.0);
    assert!(cluster.positions(&bodies).iter().all(|it| it.y < 1.0), "{:?}", cluster.positions(&bodies));
    // The pool's class handles no event, so nothing reports entering it.
    let swim = |on| Event::Mode("swim".to_owned(), on);
    assert_eq!(cluster.rules.events_of(bodies[1]), [&swim(true), &swim(false)]);
}

#[test]
fn wind_and_a_bodys_own_gravity_accelerate_it() {
    let mut cluster = loaded(1);
    let wind = VolumeEffect { push: v(2.0, 0.0, 0.0), ..VolumeEffect::default() };
    let gust = cluster.spawn(&volume(block(20.0, 100.0, 20.0), wind), v(10.0, 50.0, 10.0));
    let balloon = cluster.spawn(&Dynamic { gravity: 0.5, ..ball(0.5, 3.0) }, v(5.0, 80.0, 10.0));
    cluster.run(1.0);
    assert_near(cluster.velocity(balloon), v(2.0, -4.905, 0.0), 0.1);
    cluster.rules.destroy(gust);
    cluster.tell(balloon, Action::Set(vec![Setting::Gravity(0.0)]));
    let velocity = cluster.velocity(balloon);
    cluster.run(1.0);
    assert_near(cluster.velocity(balloon), velocity, 0.05);
}

#[test]
fn a_raft_on_a_border_sleeps_under_its_passenger() {
    let mut cluster = on_land(2, |_, _| 5.0, Some(10.0));
    let raft = cluster.spawn(&mobile(block(4.0, 0.4, 4.0), 500.0), v(0.1, 10.2, 9.0));
    cluster.run(3.0);
    let passenger = cluster.spawn(&person(), v(1.1, 11.5, 9.0));
    cluster.run(0.5);
    cluster.run_until(6.0, |cluster| cluster.all_asleep(&[raft, passenger]));
    assert!(cluster.position(passenger).y > 11.2);
}
