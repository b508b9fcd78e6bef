//! Custody while bodies change owner: requests, destruction and riders.

use std::time::Duration;

use dee_cluster_protocol::record::{Action, Event};
use dee_dynamic::Settings;
use dee_model::input::Input;
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{ball, block, mobile, slider};

fn delayed(nodes: usize, delay_ms: u64) -> Cluster {
    let mut cluster = Cluster::with(nodes, Duration::from_millis(delay_ms), Settings::default());
    cluster.preload(Vector::zeros());
    cluster
}

#[test]
fn a_thousand_requests_to_a_crossing_body_are_each_applied_once_in_order() {
    let mut cluster = delayed(2, 20);
    cluster.change_catalog(|catalog| catalog.worlds.values_mut().for_each(|world| world.gravity.y = 0.0));
    let body = cluster.spawn(&ball(0.5, 1.0), v(-1.0, 5.0, 9.0));
    for number in 0..1000 {
        cluster.delays.fill(Duration::from_millis([20, 45, 1][number / 50 % 3]));
        // Impulses add up, so one that was lost or repeated would show in the velocity.
        let turn = if cluster.velocity(body).x * cluster.position(body).x >= 0.0 && number % 10 == 0 {
            -cluster.position(body).x.signum() * 12.0 - cluster.velocity(body).x
        } else {
            0.0
        };
        cluster.rules.request(body, Action::Impulse(v(turn, 1.0 / 1024.0, 0.0)));
        cluster.run_ticks(1);
    }
    cluster.run(0.3);
    let answered = cluster.rules.events_of(body).into_iter().map(|event| match event {
        Event::Answered { request, refusal: None, .. } => *request,
        other => panic!("{other:?}"),
    });
    assert!(answered.eq(1..=1000));
    assert!((cluster.velocity(body).y - 1000.0 / 1024.0).abs() < 1e-4, "{}", cluster.velocity(body).y);
    assert!(cluster.handoffs(body) > 30, "{}", cluster.handoffs(body));
}

#[test]
fn a_body_destroyed_or_withdrawn_at_any_step_of_a_handoff_leaves_no_copy_or_ghost() {
    let mut crossed = 0;
    for (steps, destroy) in (0..80).flat_map(|steps| [(steps, true), (steps, false)]) {
        let mut cluster = delayed(4, 5);
        let body = cluster.throw(&ball(0.5, 1.0), v(-0.1, 0.5, 0.5), v(6.0, 0.0, 0.0));
        (0..steps).for_each(|_| cluster.single_step());
        crossed += cluster.handoffs(body);
        if destroy {
            cluster.rules.destroy(body);
        } else {
            cluster.rules.request(body, Action::Withdraw);
        }
        cluster.run(0.3);
        assert_eq!((cluster.owner(body), cluster.ghosts()), (None, 0), "after {steps} steps");
    }
    assert!((20..140).contains(&crossed), "the steps span the handoff: {crossed}");
}

#[test]
fn a_platform_with_two_riders_crosses_a_hundred_times_while_messages_are_late() {
    let mut cluster = delayed(2, 1);
    let platform = cluster.spawn(&slider(block(4.0, 0.4, 4.0), Vector::x()), v(-1.0, 2.0, 9.0));
    let cargo = cluster.spawn(&mobile(block(1.0, 0.4, 1.0), 10.0), v(-2.0, 2.4, 9.0));
    let passenger = cluster.player(v(0.2, 2.2, 9.0));
    cluster.run(1.0);
    for crossing in 0..100_u64 {
        let owner = cluster.owner(platform).expect("it is at rest");
        cluster.delays[owner] = Duration::from_millis([20, 40, 70, 150][crossing as usize % 4]);
        cluster.delays[1 - owner] = Duration::from_millis(1);
        cluster.rules.request(
            platform,
            Action::Drive { target: if crossing % 2 == 0 { 2.0 } else { 0.0 }, seconds: 2.0 },
        );
        for _ in 0..150 {
            cluster.run_ticks(1);
            assert!((cluster.position(cargo).y - 2.4).abs() < 0.01, "crossing {crossing}");
            assert!((cluster.position(passenger).y - 3.1).abs() < 0.01, "crossing {crossing}");
        }
    }
    assert!(cluster.handoffs(platform) >= 100);
    assert_near(cluster.position(passenger), v(0.2, 3.1, 9.0), 0.05);
    assert_near(cluster.position(cargo), v(-2.0, 2.4, 9.0), 0.3);
}

#[test]
fn circling_a_corner_and_standing_on_it_shows_no_blink_jump_or_stream_of_handoffs() {
    let mut cluster = delayed(4, 5);
    let walker = cluster.player(v(1.5, 0.0, 0.0));
    let drawn = |cluster: &Cluster| cluster.gateway.seen[&walker].motion.position_at(cluster.now);
    let mut last = drawn(&cluster);
    for tick in 0..600 {
        let angle = f64::from(tick) * 4.0 / 60.0 / 1.5;
        cluster.gateway.press(walker, Some(Input::toward(v(-angle.sin(), 0.0, angle.cos()), 1.0)));
        cluster.run_ticks(1);
        let now = drawn(&cluster);
        assert!((now - last).norm() < 0.4, "a jump of {} at tick {tick}", (now - last).norm());
        last = now;
    }
    cluster.gateway.press(walker, None);
    cluster.run(1.0);
    assert!((15..=19).contains(&cluster.handoffs(walker)), "{}", cluster.handoffs(walker));
    cluster.tell(walker, Action::MoveTo(crate::scenes::exactly(v(0.0, 0.9, 0.0))));
    let before = cluster.handoffs(walker);
    for tick in 0..300 {
        let way = if (tick + 1) / 2 % 2 == 0 { 1.0 } else { -1.0 };
        cluster.gateway.press(walker, Some(Input::toward(v(way, 0.0, way), 1.0)));
        cluster.run_ticks(1);
    }
    assert_eq!(cluster.handoffs(walker), before);
    assert_eq!(cluster.gateway.gone, []);
}
