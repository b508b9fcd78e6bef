//! One body for each entity, and each message once, through handoffs, moves and lost processes.

use std::time::Duration;

use dee_admin_protocol::AdminRequest;
use dee_model::node::Role;
use dee_model::time::TICK_SECONDS;
use dee_sim::{Cluster, Options};

use crate::yard::{at, json, seen_fields, spawn, start};

fn slow_borders() -> Options {
    Options { border_delay: Duration::from_millis(5), ..Options::default() }
}

#[test]
fn a_thousand_requests_to_a_body_that_keeps_crossing_apply_once_each_in_order() {
    let mut cluster = start(slow_borders());
    let id = spawn(&mut cluster, "puck", "puck", [0.0, 0.3, 8.0]);
    let mut owners = Vec::new();
    for number in 1..=1000 {
        let speed = if cluster.body(id).unwrap().position.x > 0.0 { -25 } else { 25 };
        let request = format!("dee.find('puck').body:set_velocity({{ {speed}, 0, 0 }}, 'note', {number})");
        cluster.eval(&request).unwrap();
        cluster.advance(if number % 3 == 0 { 0.035 } else { 0.002 });
        owners.extend(cluster.body_copies(id).pop().map(|body| body.node));
    }
    cluster.advance(0.5);
    owners.dedup();
    assert!(owners.len() > 50, "it changed owner only {} times", owners.len());
    assert_eq!(
        json(&mut cluster, "dee.find('puck').log"),
        serde_json::json!(Vec::from_iter(1..=1000)).to_string()
    );
}

/// Runs `fault` at each of many instants round a handoff, then checks that the puck has one body or none.
fn at_every_step_of_a_handoff(fault: impl Fn(&mut Cluster, &str, &str), survives: bool) {
    for step in 0..16 {
        let mut cluster = start(slow_borders());
        let id = spawn(&mut cluster, "puck", "puck", [1.0, 0.3, 8.0]);
        cluster.advance(0.2);
        let source = cluster.body(id).unwrap().node.unwrap();
        let target = if source == "dynamic-1" { "dynamic-2" } else { "dynamic-1" };
        cluster.eval("dee.find('puck').body:set_velocity({ -6, 0, 0 })").unwrap();
        assert!(cluster.advance_until(1.0, |cluster| cluster.body(id).unwrap().position.x < -0.1));
        cluster.advance(f64::from(step) * TICK_SECONDS / 4.0);
        fault(&mut cluster, &source, target);
        cluster.advance(2.0);
        assert_eq!(cluster.body_copies(id).len(), usize::from(survives), "step {step}");
        assert_eq!(cluster.body(id).is_some(), survives);
        assert!(survives || cluster.ghosts().is_empty(), "step {step} left a ghost");
    }
}

#[test]
fn destroying_an_entity_at_any_step_of_a_handoff_leaves_no_body_and_no_ghost() {
    at_every_step_of_a_handoff(
        |cluster, _, _| drop(cluster.eval("dee.find('puck'):destroy()").unwrap()),
        false,
    );
}

#[test]
fn killing_the_source_at_any_step_of_a_handoff_leaves_one_body() {
    at_every_step_of_a_handoff(|cluster, source, _| cluster.kill(source), true);
}

#[test]
fn killing_the_target_at_any_step_of_a_handoff_leaves_one_body() {
    at_every_step_of_a_handoff(|cluster, _, target| cluster.kill(target), true);
}

#[test]
fn a_player_who_quits_at_any_step_of_a_handoff_leaves_nothing_and_returns_whole() {
    for step in 0..14 {
        let mut cluster = start(slow_borders());
        let ada = cluster.join("ada").unwrap();
        cluster.replica("ada").set_input(dee_model::input::Input::toward(at(-1.0, 0.0), 1.0));
        assert!(cluster.advance_until(3.0, |cluster| cluster.body(ada).unwrap().position.x < -0.1));
        cluster.advance(f64::from(step) * TICK_SECONDS / 3.0);
        cluster.replica("ada").quit();
        cluster.advance(2.0);
        assert!(cluster.body_copies(ada).is_empty() && cluster.ghosts().is_empty(), "step {step}");
        assert_eq!(cluster.join("ada").unwrap(), ada);
        assert_eq!(cluster.body_copies(ada).len(), 1);
        assert!(cluster.body(ada).unwrap().position.x.abs() < 1.0);
    }
}

#[test]
fn a_sensor_on_a_border_hears_each_crossing_once() {
    let mut cluster = start(slow_borders());
    cluster.join("ada").unwrap();
    spawn(&mut cluster, "gate", "gate", [0.0, 1.0, 4.0]);
    for x in [-4.0, 4.0, 0.0] {
        assert!(cluster.walk_to("ada", at(x, 4.0)).unwrap());
    }
    cluster.restart(Duration::ZERO).unwrap();
    cluster.quit("ada").unwrap();
    assert_eq!(json(&mut cluster, "dee.find('gate').log"), r#"["in","out","in","out","in","out"]"#);
}

#[test]
fn play_goes_on_after_any_role_is_killed_and_started_again() {
    let roles = [
        (Role::Manager, "manager"),
        (Role::Conceptual, "conceptual"),
        (Role::Dynamic, "dynamic-1"),
        (Role::Dynamic, "dynamic-2"),
        (Role::Gateway, "gateway-1"),
    ];
    for (role, name) in roles {
        let mut cluster = start(Options::default());
        let ada = cluster.join("ada").unwrap();
        let id = spawn(&mut cluster, "crate", "crate", [-6.0, 0.5, 8.0]);
        assert!(cluster.walk_to("ada", at(2.0, 2.0)).unwrap());
        cluster.replica("ada").set_input(dee_model::input::Input::toward(at(1.0, 0.0), 1.0));
        cluster.advance(0.7);
        let number = cluster.replica("ada").act(ada, "buy", vec![]);
        cluster.kill(name);
        cluster.advance(0.5);
        cluster.start_node(role, name).unwrap();
        assert_eq!(cluster.reply_to("ada", number).unwrap(), None, "{name}");
        cluster.replica("ada").set_input(Default::default());
        cluster.advance(2.0);
        assert!(cluster.ready(), "{name}");
        assert!(cluster.walk_to("ada", at(-3.0, 2.0)).unwrap(), "{name}");
        cluster.eval("dee.find('crate').mark = 5").unwrap();
        assert_eq!(seen_fields(&mut cluster, "ada", id).unwrap(), r#"{"mark":5}"#, "{name}");
        assert_eq!(
            json(&mut cluster, "{ dee.player('ada').coins, dee.player('ada').joins }"),
            "[999,1]",
            "{name}"
        );
        assert_eq!((cluster.body_copies(ada).len(), cluster.body_copies(id).len()), (1, 1), "{name}");
    }
}

#[test]
fn a_moving_body_loses_at_most_a_second_of_motion_when_its_node_is_killed() {
    for flight_s in [0.3, 1.1, 1.5, 1.9, 2.45] {
        let mut cluster = start(Options::default());
        let puck = spawn(&mut cluster, "puck", "puck", [2.0, 0.3, 8.0]);
        cluster.eval("dee.find('puck').body:set_velocity({ 1, 0, 0 })").unwrap();
        cluster.advance(flight_s);
        let last = cluster.body(puck).unwrap();
        cluster.kill(&last.node.unwrap());
        assert!(cluster.advance_until(3.0, |cluster| !cluster.body_copies(puck).is_empty()));
        let back = cluster.body(puck).unwrap();
        let lost_s = (last.position.x - back.position.x) / last.velocity.x;
        assert!(lost_s <= 1.0, "{lost_s} s lost after {flight_s} s");
        assert!(back.velocity.x > 0.9 * last.velocity.x, "it moves on, at {}", back.velocity);
    }
}

#[test]
fn draining_a_node_under_a_walking_player_shows_no_pause_and_no_blink() {
    let mut cluster = start(Options { checkerboard: false, ..Options::default() });
    let ada = cluster.join("ada").unwrap();
    let things = [
        spawn(&mut cluster, "crate", "crate", [6.0, 0.5, 8.0]),
        spawn(&mut cluster, "post", "post", [7.0, 1.0, 6.0]),
    ];
    cluster.advance(2.0);
    let corrections = cluster.replica("ada").corrections().count;
    let first = cluster.body(ada).unwrap().node.unwrap();
    cluster.replica("ada").set_input(dee_model::input::Input::toward(at(1.0, 0.0), 1.0));
    cluster.advance(0.5);
    let (began, from) = (cluster.now(), cluster.body(ada).unwrap().position.x);
    cluster.command(AdminRequest::Drain(first.clone())).unwrap();
    cluster.kill(&first);
    let blinked =
        |cluster: &mut Cluster| things.iter().any(|id| cluster.replica("ada").entity(*id).is_none());
    assert!(!cluster.advance_until(1.5, blinked));
    let body = cluster.body(ada).unwrap();
    assert_ne!(body.node, Some(first));
    let expected = 4.0 * cluster.now().seconds_after(began);
    assert!(
        (body.position.x - from - expected).abs() < 0.3,
        "walked {} of {expected} m",
        body.position.x - from
    );
    assert_eq!(cluster.replica("ada").corrections().count, corrections);
}

#[test]
fn a_zone_unloads_when_quiet_and_loads_when_needed() {
    let mut cluster = start(Options::default());
    let id = spawn(&mut cluster, "crate", "crate", [5008.0, 3.0, 8.0]);
    cluster.advance(3.0);
    let rested = cluster.body(id).unwrap();
    assert!(rested.asleep && rested.node.is_some());
    cluster.advance(90.0);
    let stored = cluster.body(id).unwrap();
    assert!(
        stored.node.is_none() && cluster.body_copies(id).is_empty() && stored.position == rested.position,
        "{stored:?}"
    );
    cluster.eval("dee.find('crate').body:set_velocity({ 3, 0, 0 })").unwrap();
    cluster.advance(3.0);
    assert!(cluster.body(id).unwrap().position.x > 5008.3);
}
