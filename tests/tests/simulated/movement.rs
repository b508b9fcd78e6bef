//! A player's own movement and others' view of it, through a gateway and over borders.

use dee_protocol::input::Input;
use dee_protocol::time::TICK_SECONDS;
use dee_sim::Options;

use crate::yard::{POOR, at, spawn, start};

#[test]
fn standing_and_crossing_a_border_on_a_poor_connection_needs_no_correction() {
    for seed in 0..4 {
        let mut cluster = start(Options { conditions: POOR, seed, ..Options::default() });
        cluster.join("ada").unwrap();
        cluster.advance(3.0);
        let landed = cluster.replica("ada").corrections().count;
        cluster.advance(3.0);
        assert_eq!(cluster.replica("ada").corrections().count, landed);
        for goal in [at(-4.0, 4.0), at(-4.0, -4.0), at(20.0, 3.0)] {
            assert!(cluster.walk_to("ada", goal).unwrap());
        }
        assert_eq!(cluster.replica("ada").corrections().count, landed, "seed {seed}");
    }
}

#[test]
fn circling_a_corner_and_standing_on_it_shows_no_blink_jump_or_stream_of_handoffs() {
    let mut cluster = start(Options { dynamic_nodes: 4, ..Options::default() });
    let ada = cluster.join("ada").unwrap();
    cluster.join("bob").unwrap();
    assert!(cluster.walk_to("ada", at(1.5, 0.0)).unwrap());
    cluster.advance(0.5);
    let mut owners = vec![cluster.body(ada).unwrap().node];
    let mut drawn = cluster.body(ada).unwrap().position;
    for tick in 0..600 {
        let turn = f64::from(tick) * TICK_SECONDS * 4.0 / 1.5;
        cluster.replica("ada").set_input(Input::toward(at(-turn.sin(), turn.cos()), 1.0));
        cluster.advance(TICK_SECONDS);
        let now = cluster.now();
        let next = cluster.replica("bob").drawn(ada, now).expect("ada never blinks out").position;
        assert!((next - drawn).norm() < 0.2, "a jump of {} m at tick {tick}", (next - drawn).norm());
        drawn = next;
        owners.extend(cluster.copies(ada).pop().map(|body| body.node));
    }
    owners.dedup();
    assert!((16..=19).contains(&owners.len()), "4.2 laps of four nodes made {} owners", owners.len());

    assert!(cluster.walk_to("ada", at(0.0, 0.0)).unwrap());
    let owner = cluster.body(ada).unwrap().node;
    for tick in 0..300 {
        let way = [at(1.0, 1.0), at(-1.0, -1.0), at(-1.0, -1.0), at(1.0, 1.0)][tick % 4];
        cluster.replica("ada").set_input(Input::toward(way, 1.0));
        cluster.advance(TICK_SECONDS);
        assert_eq!(cluster.body(ada).unwrap().node, owner);
    }
}

#[test]
fn a_player_knocked_sideways_during_a_stall_agrees_with_the_zone_within_a_second() {
    let mut cluster = start(Options { conditions: POOR, ..Options::default() });
    let ada = cluster.join("ada").unwrap();
    cluster.advance(2.0);
    cluster.set_conditions("ada", dee_sim::Conditions { loss: 1.0, ..POOR });
    cluster.eval("dee.player('ada').body:set_velocity({ -6, 0, 0 })").unwrap();
    cluster.advance(0.5);
    cluster.set_conditions("ada", POOR);
    cluster.advance(1.0);
    let truth = cluster.body(ada).unwrap().position;
    assert!(truth.x < 3.5, "the knock moved her to {truth:?}");
    assert!((cluster.replica("ada").walker().unwrap().position - truth).norm() < 0.05);
}

#[test]
fn a_player_pushes_a_crate_over_a_border() {
    let mut cluster = start(Options::default());
    cluster.join("ada").unwrap();
    let id = spawn(&mut cluster, "crate", "crate", [2.0, 0.5, 4.0]);
    cluster.advance(1.0);
    let first = cluster.body(id).unwrap().node;
    cluster.walk_to("ada", at(-3.0, 4.0)).unwrap();
    cluster.advance(3.0);
    let pushed = cluster.body(id).unwrap();
    assert!(pushed.position.x < -1.0 && pushed.node != first && pushed.asleep, "{pushed:?}");
    assert!(
        (cluster.replica("ada").entity(id).unwrap().motion().pose.position - pushed.position).norm() < 0.01
    );
}

#[test]
fn a_player_rides_a_lift_that_stands_on_a_corner() {
    let mut cluster = start(Options { dynamic_nodes: 4, ..Options::default() });
    let ada = cluster.join("ada").unwrap();
    spawn(&mut cluster, "lift", "lift", [0.0, 0.1, 0.0]);
    assert!(cluster.walk_to("ada", at(-1.0, 1.0)).unwrap());
    for (offset, height) in [(5.0, 6.1), (0.0, 1.1)] {
        cluster.eval(&format!("dee.find('lift').body:drive({offset}, 2)")).unwrap();
        cluster.advance(3.0);
        let position = cluster.body(ada).unwrap().position;
        assert!((position.y - height).abs() < 0.05, "{position:?}");
        assert!((cluster.replica("ada").walker().unwrap().position - position).norm() < 0.01);
    }
}
