//! Characters: numbered inputs, prediction, pushing, doors and lifts.

use std::time::Duration;

use dee_cluster_protocol::record::{Action, Event};
use dee_dynamic::Settings;
use dee_geometry::{Character, Solid, SpatialIndex};
use dee_model::catalog::{BodyKind, Dynamic};
use dee_model::input::Input;
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{ball, block, cube, fixed, mobile, person, slider};

fn loaded() -> Cluster {
    let mut cluster = Cluster::with(2, Duration::from_millis(5), Settings::default());
    cluster.preload(Vector::zeros());
    cluster
}

fn east() -> Option<Input> {
    Some(Input::toward(Vector::x(), 1.0))
}

#[test]
fn jumping_over_a_border_ends_exactly_where_the_client_predicts() {
    let mut cluster = loaded();
    let walker = cluster.player(v(-2.0, 0.0, 9.0));
    let mut predicted =
        vec![cluster.gateway.players[&walker].player_state.expect("it is sent at rest too").movement];
    let character = Character::new(walker, Solid::new(&person().shape), &person()).expect("it is one");
    let world = cluster.rules.catalog.worlds.values().next().expect("there is one").clone();
    for tick in 0..120 {
        let input = Input { jump: tick == 15, ..east().unwrap_or_default() };
        let mut next = predicted[tick];
        dee_geometry::step(&mut next, input, &character, &world, &SpatialIndex::default());
        predicted.push(next);
        cluster.gateway.press(walker, Some(input));
        cluster.run_ticks(1);
        let player_state = cluster.gateway.players[&walker].player_state.expect("it has been sent");
        assert_near(
            player_state.movement.position,
            predicted[usize::from(player_state.applied.0)].position,
            1e-9,
        );
    }
    cluster.gateway.press(walker, None);
    cluster.run_until(2.0, |cluster| cluster.all_asleep(&[walker]));
    assert_eq!(cluster.gateway.players[&walker].player_state.map(|last| last.movement), predicted.pop());
    assert_eq!(cluster.handoffs(walker), 1);
    cluster.run(0.1);
    assert!(cluster.gateway.seen[&walker].motion.resting);
}

#[test]
fn a_fast_clock_walks_no_faster() {
    let mut cluster = Cluster::new(1);
    cluster.preload(Vector::zeros());
    let cheat = cluster.player(v(-20.0, 0.0, 9.0));
    cluster.gateway.press(cheat, east());
    cluster.gateway.players.entry(cheat).or_default().extra = 2;
    cluster.run(10.0);
    assert!((19.5..=20.25).contains(&cluster.position(cheat).x), "{}", cluster.position(cheat).x);
}

#[test]
fn walking_steadily_sends_few_motions() {
    let mut cluster = loaded();
    let walker = cluster.player(v(2.0, 0.0, 9.0));
    cluster.gateway.press(walker, east());
    cluster.run(5.0);
    let seen = &cluster.gateway.seen[&walker];
    assert!(seen.motions <= 4, "{}", seen.motions);
    assert_near(seen.motion.position_at(cluster.now.tick().start()), cluster.position(walker), 0.03);
}

#[test]
fn a_character_whose_client_falls_silent_lands_and_stops() {
    let mut cluster = loaded();
    let walker = cluster.player(v(5.0, 0.0, 9.0));
    cluster.gateway.press(walker, east().map(|input| Input { jump: true, ..input }));
    cluster.run_ticks(12);
    cluster.gateway.press(walker, None);
    cluster.run_until(2.0, |cluster| cluster.all_asleep(&[walker]));
    assert_near(cluster.position(walker), v(5.8, 0.9, 9.0), 1e-3);
}

#[test]
fn a_knock_moves_an_idle_character_and_fades() {
    let mut cluster = loaded();
    let walker = cluster.player(v(-0.5, 0.0, 9.0));
    cluster.tell(walker, Action::Impulse(v(800.0, 0.0, 0.0)));
    cluster.run_until(3.0, |cluster| cluster.all_asleep(&[walker]));
    assert_near(cluster.position(walker), v(1.0, 0.9, 9.0), 0.05);
    let player_state = cluster.gateway.players[&walker].player_state.expect("it has been sent");
    assert_eq!(player_state.movement.position, cluster.position(walker));
}

#[test]
fn a_character_pushes_a_crate_over_the_line_but_not_a_boulder() {
    let mut cluster = loaded();
    let light = cluster.spawn(&cube(), v(-2.0, 0.5, 9.0));
    let heavy = cluster.spawn(&mobile(block(1.0, 1.0, 1.0), 2000.0), v(0.5, 0.5, 14.0));
    let pushers = [9.0, 14.0].map(|z| cluster.player(v(-4.0, 0.0, z)));
    pushers.iter().for_each(|pusher| cluster.gateway.press(*pusher, east()));
    cluster.run(3.0);
    let (pushed, pusher) = (cluster.position(light), cluster.position(pushers[0]));
    assert!(pushed.x > 5.0 && (0.88..1.2).contains(&(pushed.x - pusher.x)), "{pushed} {pusher}");
    assert!((pushed.y - 0.5).abs() < 0.02 && (pushed.z - 9.0).abs() < 0.1, "{pushed}");
    assert_near(cluster.position(heavy), v(0.5, 0.5, 14.0), 0.03);
    assert_near(cluster.position(pushers[1]), v(-0.4, 0.9, 14.0), 0.03);
}

#[test]
fn a_ball_bounces_off_a_sleeping_character_on_another_node() {
    let mut cluster = loaded();
    let target = cluster.player(v(0.6, 0.0, 9.0));
    let thrown = cluster.throw(&ball(0.5, 1.0), v(-8.0, 0.5, 9.0), v(8.0, 0.0, 0.0));
    cluster.run(2.5);
    assert!(cluster.position(thrown).x < -0.2, "{}", cluster.position(thrown));
    assert_near(cluster.position(target), v(0.6, 0.9, 9.0), 0.1);
}

#[test]
fn only_a_solid_character_blocks_another() {
    let mut cluster = loaded();
    let solid = Dynamic { kind: BodyKind::Character { speed: 4.0, jump: 5.0, solid: true }, ..person() };
    cluster.spawn(&solid, v(0.5, 0.9, 9.0));
    cluster.spawn(&person(), v(0.5, 0.9, 14.0));
    let walkers = [9.0, 14.0].map(|z| cluster.player(v(-3.0, 0.0, z)));
    walkers.iter().for_each(|walker| {
        cluster.gateway.press(*walker, Some(Input { heading: 0xc000, throttle: 255, ..Input::default() }))
    });
    cluster.run(1.5);
    assert!((cluster.position(walkers[0]).x + 0.3).abs() < 0.02 && cluster.position(walkers[1]).x > 2.0);
}

#[test]
fn a_lift_on_a_border_carries_riders_up_and_down_and_ignores_walls() {
    let mut cluster = loaded();
    let lift = cluster.listener(&slider(block(4.0, 0.2, 4.0), Vector::y()), v(0.0, 0.1, 9.0));
    cluster.spawn(&fixed(block(0.2, 0.2, 4.0)), v(1.9, 3.0, 9.0));
    let cargo = cluster.spawn(&cube(), v(-1.0, 0.7, 8.0));
    let rider = cluster.player(v(-1.0, 0.2, 10.0));
    cluster.run(2.0);
    for (trips, target) in [(1, 6.0), (2, 0.0)] {
        cluster.tell(lift, Action::Drive { target, seconds: 3.0 });
        for _ in 0..240 {
            cluster.run_ticks(1);
            assert!((cluster.position(rider).y - cluster.position(lift).y - 1.0).abs() < 0.04);
            assert!(
                cluster.gateway.players[&rider]
                    .player_state
                    .is_some_and(|player_state| player_state.movement.grounded)
            );
        }
        assert_near(cluster.position(rider), v(-1.0, target + 1.1, 10.0), 0.005);
        assert_near(cluster.position(cargo), v(-1.0, target + 0.7, 8.0), 0.02);
        assert_eq!(cluster.count_events(lift, |event| *event == Event::Arrived), trips);
    }
}

#[test]
fn a_door_waits_for_whoever_is_in_its_way() {
    let mut cluster = loaded();
    let hinge = BodyKind::Hinge { axis: Vector::y(), pivot: v(-1.0, 0.0, 0.0) };
    let door = cluster.listener(&Dynamic::new(hinge, block(2.0, 3.0, 0.2)), v(0.6, 1.5, 9.0));
    let loiterer = cluster.player(v(-0.3, 0.0, 7.6));
    cluster.tell(door, Action::Drive { target: 90.0, seconds: 1.0 });
    cluster.run(3.0);
    assert_eq!(cluster.count_events(door, |event| *event == Event::Arrived), 0);
    assert_near(cluster.position(loiterer), v(-0.3, 0.9, 7.6), 0.01);
    cluster.gateway.press(loiterer, Some(Input::toward(-Vector::x(), 1.0)));
    cluster.run(2.0);
    assert_eq!(cluster.count_events(door, |event| *event == Event::Arrived), 1);
    assert_near(cluster.position(door), v(-0.4, 1.5, 8.0), 1e-6);
}
