//! The commands that read a running world.

use std::fs;
use std::io::{Seek, Write};

use dee_tests::{Process, dee, failure, success, until};
use serde_json::json;

use crate::yard;

#[test]
fn eval_prints_json_and_a_failed_one_changes_nothing() {
    let world = yard::start(&[]);
    assert_eq!(
        world.eval("return { at = dee.vector(1, 2.5, 3), list = { 'a' } }"),
        json!({ "at": [1, 2.5, 3], "list": ["a"] })
    );
    assert_eq!(world.eval("-1"), -1);
    let error = failure(
        &mut world.command(&["eval", "dee.find('clock').note = 'half'; dee.find('clock').chims = 1"]),
    );
    assert!(error.contains(r#"did you mean "chimes""#), "{error}");
    assert_eq!(world.eval("dee.find('clock').note"), "");
}

#[test]
fn eval_without_a_chunk_runs_each_one_of_its_input() {
    let world = yard::start(&[]);
    let mut input = tempfile::tempfile().unwrap();
    input
        .write_all(
            b"1 + 1\n\nfor i = 1, 3 do\n  dee.find('clock').chimes = i * 10\nend\ndee.find('clock').chimes\n",
        )
        .unwrap();
    input.rewind().unwrap();
    assert_eq!(success(world.command(&["eval"]).stdin(input)), "2\nnull\n30\n");
}

#[test]
fn inspect_joins_fields_from_the_rules_to_bodies_from_the_zones() {
    let world = yard::start(&[]);
    let clock = world.json(&["inspect", "clock"]);
    assert_eq!(
        (&clock["type"], &clock["fields"]["chimes"], &clock["body"]),
        (&json!("clock"), &json!(3), &json!(null))
    );

    world.eval("dee.spawn('crate', { name = 'dropped', at = { 40, 3, -3 } })");
    let body = until("it lands", || {
        Some(world.json(&["inspect", "dropped"])["body"].clone()).filter(|body| body["asleep"] == true)
    });
    assert!((body["position"][1].as_f64().unwrap() - 0.5).abs() < 0.02, "{body}");
    assert_eq!((&body["zone"], &body["node"]), (&json!("main:1:-1"), &json!("dynamic-1")));

    assert_eq!(world.json(&["inspect", "--type", "crate"]).as_array().unwrap().len(), 3);
    assert!(failure(&mut world.command(&["inspect", "nobody"])).contains("nobody"));
}

#[test]
fn another_host_needs_the_address_and_the_token() {
    let world = yard::start(&[]);
    let join = world.json(&["status"])["join"].as_str().unwrap().to_owned();
    let token = fs::read_to_string(world.data().join("token")).unwrap();
    assert_eq!(success(&mut dee(&["eval", "6 * 7", "--join", &join, "--token", &token])), "42\n");
    assert!(
        failure(&mut dee(&["eval", "6 * 7", "--join", &join, "--token", "a guess that is long enough"]))
            .contains("the cluster secret is wrong")
    );
}

#[test]
fn logs_follow_the_rules_and_the_profile_names_their_handlers() {
    let world = yard::start(&[]);
    let mut follower = Process::start(&mut world.command(&["logs", "--follow"]));
    world.eval("dee.log('hello from the rules'); dee.find('clock'):after(0, 'jam')");
    follower.until_it_says("hello from the rules");
    follower.until_it_says("the clock has jammed");
    follower.stop();
    assert_eq!(follower.stdout().matches("hello from the rules").count(), 1);

    let errors = world.json(&["logs", "--errors"]);
    assert_eq!((&errors[0]["handler"], &errors[0]["count"]), (&json!("Clock:jam"), &json!(1)));
    let profile = world.json(&["profile"]);
    let jam = profile.as_array().unwrap().iter().find(|cost| cost["handler"] == "Clock:jam").unwrap();
    assert!(jam["errors"] == 1 && jam["total_ms"].as_f64().unwrap() > 0.0, "{jam}");
}

#[test]
fn the_idle_benchmark_finishes_when_its_depots_are_an_odd_square() {
    let figures = success(&mut dee(&["bench", "idle", "--entities", "900", "--seconds", "1", "--json"]));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&figures).unwrap()["entities"], 900, "{figures}");
}
