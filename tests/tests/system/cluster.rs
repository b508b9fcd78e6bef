//! The supervisor: its processes, their deaths, and stopping and starting a world.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use dee_tests::{Api, Process, World, dee, is_alive, signal, success, until};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::yard::{self, nodes, pids};

#[test]
fn every_role_is_a_process_of_its_own() {
    let mut world = yard::start(&["--dynamic", "2", "--gateways", "2"]);
    let status = world.json(&["status"]);
    let names: Vec<_> = nodes(&status).iter().map(|node| node["name"].as_str().unwrap()).collect();
    assert_eq!(
        names,
        ["manager", "conceptual", "dynamic-1", "dynamic-2", "gateway-1", "gateway-2", "brain-1"]
    );
    assert_eq!(BTreeSet::from_iter(pids(&status)).len(), 7);
    assert!(pids(&status).into_iter().all(is_alive));
    assert_eq!(
        (&status["ready"], &status["players"], &status["content_version"]),
        (&json!(true), &json!(0), &json!(1))
    );
    assert!(world.supervisor.stdout().contains(status["play"].as_str().unwrap()));

    world.supervisor.stop();
    assert!(!pids(&status).into_iter().any(is_alive));
}

#[test]
fn a_command_given_just_after_the_start_waits_for_the_world() {
    let world = yard::launch(&[]);
    until("the supervisor has its folder", || world.data().exists().then_some(()));
    assert_eq!(world.eval("dee.find('clock').chimes"), 3);
}

#[test]
fn ctrl_c_saves_even_a_body_in_flight() {
    let mut world = yard::start(&["--dynamic", "2"]);
    world.eval("dee.find('clock').note = 'naïve ✓'; dee.find('west'):destroy()");
    world.eval("dee.spawn('crate', { name = 'falling', at = { 5, 100000, 5 } })");
    let height = |world: &World| world.json(&["inspect", "falling"])["body"]["position"][1].as_f64().unwrap();
    let before = until("it falls", || Some(height(&world)).filter(|height| *height < 99_999.9));
    let old = pids(&world.json(&["status"]));

    world.supervisor.signal_group(Signal::SIGINT);
    assert_eq!(world.supervisor.wait().code(), Some(0));
    assert!(!old.into_iter().any(is_alive));
    assert!(!world.supervisor.stderr().contains("starting another"));

    world.start_again();
    assert_eq!(world.eval("{ dee.find('clock').note, dee.find('west') == nil }"), json!(["naïve ✓", true]));
    assert!(height(&world) <= before);
}

#[test]
fn a_killed_role_comes_back_and_players_play_on() {
    let world = yard::start(&["--dynamic", "2"]);
    let _bots = Process::start(&mut world.command(&["bots", "--count", "3"]));
    let first = world.until_status("the bots are in", |status| status["players"] == 3);
    for name in ["conceptual", "dynamic-1", "manager", "gateway-1", "brain-1"] {
        world.eval(&format!("dee.find('clock').note = 'before {name}'"));
        let dead = world.pid(name);
        signal(dead, Signal::SIGKILL);
        let status = world.until_status(&format!("{name} is back"), |status| {
            status["ready"] == true
                && status["players"] == 3
                && nodes(status).len() == 6
                && !pids(status).contains(&dead)
        });
        assert_eq!([&status["play"], &status["http"]], [&first["play"], &first["http"]]);
        assert_eq!(world.eval("dee.find('clock').note"), format!("before {name}"));
        let place = || world.json(&["inspect", "bot1"])["body"]["position"].clone();
        let stood = place();
        until("bot1 walks on", || (place() != stood).then_some(()));
    }
    assert_eq!(world.eval("dee.player('bot1').joins"), 1);
}

#[test]
fn a_drain_is_audited_and_outlasts_the_manager() {
    let world = yard::start(&["--dynamic", "2"]);
    world.json(&["drain", "dynamic-2"]);
    let dead = world.pid("manager");
    signal(dead, Signal::SIGKILL);
    world.until_status("a new manager knows of the drain", |status| {
        let drained = |node: &&serde_json::Value| node["draining"] == true && node["zones"] == json!([]);
        status["ready"] == true
            && !pids(status).contains(&dead)
            && nodes(status).iter().find(drained).is_some_and(|node| node["name"] == "dynamic-2")
    });
    let audit = Api::with_role(&world, "operator").get("/api/audit");
    assert!(audit.to_string().contains("asked to drain dynamic-2"), "{audit}");
}

#[test]
fn a_typed_folder_wins_over_a_cluster_in_the_environment() {
    let (typed, exported) = (yard::start(&[]), yard::start(&[]));
    let join = exported.json(&["status"])["join"].as_str().unwrap().to_owned();
    let asked = |mut command: std::process::Command| {
        success(command.env("DEE_JOIN", &join).env("DEE_SECRET_FILE", exported.data().join("token")))
    };
    assert!(asked(dee(&["status"])).contains(&join));
    assert!(asked(typed.command(&["status"])).contains(typed.json(&["status"])["join"].as_str().unwrap()));
    let secret = std::fs::read_to_string(exported.data().join("token")).unwrap();
    assert!(asked(dee(&["status", "--token", &secret])).contains(&join));
}

#[test]
fn only_its_owner_can_read_a_new_store() {
    let world = yard::start(&[]);
    for name in ["world.sqlite", "world.sqlite-wal"] {
        assert_eq!(
            std::fs::metadata(world.data().join(name)).unwrap().permissions().mode() & 0o077,
            0,
            "{name}"
        );
    }
}

#[test]
fn players_who_know_two_gateways_move_to_the_other_when_theirs_is_gone() {
    let world = yard::start(&[]);
    let spare = Process::start(&mut world.command(&["node", "gateway", "--listen", "127.0.0.1:0"]));
    let status = world.until_status("there are two", |status| pids(status).contains(&spare.pid()));
    let addresses = Vec::from_iter(nodes(&status).iter().filter_map(|node| node["play"].as_str())).join(",");
    let fingerprint = status["fingerprint"].as_str().unwrap();
    let _bots = Process::start(&mut dee(&["bots", &addresses, "--fingerprint", fingerprint, "--count", "4"]));
    let players_at = |status: &serde_json::Value, pid: u32| {
        nodes(status).iter().find(|node| node["pid"] == pid).and_then(|node| node["players"].as_u64())
    };
    world.until_status("both have players", |status| {
        status["players"] == 4 && matches!(players_at(status, spare.pid()), Some(1..4))
    });
    signal(spare.pid(), Signal::SIGKILL);
    let other = world.pid("gateway-1");
    world.until_status("all are on the other", |status| players_at(status, other) == Some(4));
}

#[test]
fn no_child_outlives_a_killed_supervisor_and_nothing_confirmed_is_lost() {
    let mut world = yard::start(&[]);
    world.eval("dee.find('clock').note = 'confirmed'");
    let children = pids(&world.json(&["status"]));
    signal(world.supervisor.pid(), Signal::SIGKILL);
    until("the children end", || (!children.iter().copied().any(is_alive)).then_some(()));
    world.start_again();
    assert_eq!(world.eval("dee.find('clock').note"), "confirmed");
}

#[test]
fn the_demo_serves_on_with_bots_where_there_is_no_display() {
    let data = tempfile::tempdir().unwrap();
    let mut demo = Process::start(dee_tests::dee(&["demo", "--bots", "2", "--data"]).arg(data.path()));
    demo.until_it_says("There is no display");
    until("the bots are in", || {
        let status = dee_tests::success(dee_tests::dee(&["status", "--json", "--data"]).arg(data.path()));
        status.contains("\"players\":2").then_some(())
    });
    demo.stop();
}
