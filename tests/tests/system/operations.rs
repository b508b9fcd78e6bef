//! What an engineer relies on: probes, metrics, logs, heartbeats, private links and nodes started by hand.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use dee_tests::{Process, dee, failure, is_alive, signal, success, until};
use nix::sys::signal::Signal;
use serde_json::Value as Json;

use crate::yard::{self, nodes, pids};

/// The status code and the body.
fn get(address: &Json, path: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address.as_str().unwrap()).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
}

/// The sum of a metric over its nodes.
fn total(metrics: &str, name: &str) -> f64 {
    let series = metrics.lines().filter(|line| line.starts_with(&format!("{name}{{")));
    series.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}

#[test]
fn one_address_gives_the_probes_and_every_nodes_metrics() {
    let world = yard::start(&["--dynamic", "2"]);
    let _bots = Process::start(&mut world.command(&["bots", "--count", "2"]));
    let http = world.until_status("the bots are in", |status| status["players"] == 2)["http"].clone();
    assert_eq!(["/healthz", "/readyz", "/api"].map(|path| get(&http, path).0), [200, 200, 200]);

    world.eval("dee.find('clock'):after(0, 'jam')");
    for node in ["dynamic-1", "dynamic-2"] {
        world.json(&["move-zone", "main:0:0", node]);
    }
    let metrics = get(&http, "/metrics").1;
    let exact = ["dee_ready", "dee_players", "dee_script_errors_total"].map(|name| total(&metrics, name));
    assert_eq!(exact, [6.0, 2.0, 1.0], "{metrics}");
    let growing =
        ["tick_seconds_sum", "commit_seconds_count", "bodies", "handoffs_total", "link_sent_bytes_total"];
    for name in growing.into_iter().chain(["player_sent_bytes_total", "player_received_bytes_total"]) {
        assert!(total(&metrics, &format!("dee_{name}")) > 0.0, "{name} in {metrics}");
    }
}

#[test]
fn a_json_log_has_one_object_to_a_line_whatever_a_script_says() {
    let mut world = yard::start(&["--log-format", "json"]);
    world.eval(r#"dee.log('two\nlines and a "quote"')"#);
    world.supervisor.stop();
    let log = world.supervisor.stderr();
    let lines: Vec<Json> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let said = lines.iter().find(|line| line["message"] == "two\nlines and a \"quote\"").expect(&log);
    assert_eq!((said["node"].as_str(), said["level"].as_str()), (Some("conceptual"), Some("info")));
}

#[test]
fn a_frozen_child_is_killed_and_replaced() {
    let world = yard::start(&[]);
    for name in ["conceptual", "manager"] {
        let frozen = world.pid(name);
        signal(frozen, Signal::SIGSTOP);
        until("it is killed", || (!is_alive(frozen)).then_some(()));
        world.until_status("it is replaced", |status| {
            status["ready"] == true && !pids(status).contains(&frozen)
        });
    }
}

#[test]
fn a_frozen_node_is_dropped_and_rejoins_when_it_thaws() {
    let world = yard::start(&[]);
    let second = Process::start(&mut world.command(&["node", "dynamic"]));
    world.until_status("it has joined", |status| nodes(status).len() == 6);
    world.json(&["move-zone", "main:0:0", "dynamic-2"]);
    signal(second.pid(), Signal::SIGSTOP);
    world.until_status("it is dropped", |status| status["ready"] == true && nodes(status).len() == 5);
    assert_eq!(world.json(&["inspect", "east"])["body"]["node"], "dynamic-1");
    signal(second.pid(), Signal::SIGCONT);
    world
        .until_status("it is back", |status| status["ready"] == true && pids(status).contains(&second.pid()));
}

#[test]
fn a_quiet_link_lives_on_heartbeats() {
    let world = yard::start(&["--dynamic", "2"]);
    let before = world.json(&["status"]);
    let ticks = || world.eval("dee.find('clock').ticks").as_u64().unwrap();
    let began = ticks();
    until("three seconds have passed", || (ticks() > began + 30).then_some(()));
    assert_eq!(pids(&world.json(&["status"])), pids(&before));
    assert!(!world.supervisor.stderr().contains("silent"));
}

#[test]
fn neither_the_secret_nor_a_command_crosses_a_link_in_the_clear() {
    let world = yard::start(&[]);
    let manager = world.json(&["status"])["join"].as_str().unwrap().to_owned();
    let (tap, overheard) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (address, record) = (tap.local_addr().unwrap().to_string(), overheard.clone());
    std::thread::spawn(move || {
        let (near, far) = (tap.accept().unwrap().0, TcpStream::connect(manager).unwrap());
        for (from, to) in [(&near, &far), (&far, &near)] {
            let (mut from, mut to, record) =
                (from.try_clone().unwrap(), to.try_clone().unwrap(), record.clone());
            std::thread::spawn(move || {
                let mut buffer = [0; 4096];
                while let Ok(count @ 1..) = from.read(&mut buffer) {
                    record.lock().unwrap().extend(&buffer[..count]);
                    _ = to.write_all(&buffer[..count]);
                }
            });
        }
    });
    assert_eq!(
        success(&mut world.command(&["eval", "'a private matter'", "--join", &address])),
        "\"a private matter\"\n"
    );
    let overheard = String::from_utf8_lossy(&overheard.lock().unwrap()).into_owned();
    let secret = fs::read_to_string(world.data().join("token")).unwrap();
    assert!(
        overheard.starts_with("DEE") && !overheard.contains("private") && !overheard.contains(secret.trim())
    );
}

#[test]
fn a_cluster_started_by_hand_takes_its_first_content_by_push() {
    let (source, folder) = (yard::launch(&[]), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("secret"), "a secret of ample length\n").unwrap();
    let command = |join: &str, args: &[&str]| {
        let mut command = dee(args);
        command.env("DEE_JOIN", join).env("DEE_SECRET_FILE", "secret").current_dir(&folder);
        command
    };
    let mut manager =
        Process::start(&mut command("127.0.0.1:0", &["node", "manager", "--http", "127.0.0.1:0"]));
    manager.until_it_says("manager is running at");
    let address = manager.stderr().trim().rsplit(' ').next().unwrap().to_owned();
    // A standby accepts no links, so the first address stands for one.
    let standby = TcpListener::bind("127.0.0.1:0").unwrap();
    let join = format!("{},{}", standby.local_addr().unwrap(), address.replace("127.0.0.1", "localhost"));
    let status =
        || serde_json::from_str::<Json>(&success(&mut command(&join, &["status", "--json"]))).unwrap();
    assert_eq!(get(&status()["http"], "/readyz").0, 503);

    let roles: [&[&str]; 3] =
        [&["node", "conceptual", "--data", "store"], &["node", "dynamic"], &["node", "gateway"]];
    let mut others = roles.map(|args| Process::start(&mut command(&join, args)));
    until("it is ready", || (get(&status()["http"], "/readyz").0 == 200).then_some(()));
    success(command(&join, &["reload", "--game"]).arg(source.game()));
    assert_eq!(success(&mut command(&join, &["eval", "dee.find('clock').chimes"])), "3\n");
    assert!(success(&mut command(&join, &["bots", "--seconds", "0.2"])).starts_with("1 of 1 connected"));

    fs::write(folder.path().join("secret"), "another secret of ample length").unwrap();
    let refusal = failure(&mut command(&address, &["node", "dynamic"]));
    assert!(refusal.contains("the cluster secret is wrong") && refusal.lines().count() == 1, "{refusal}");
    others.iter_mut().rev().chain([&mut manager]).for_each(Process::stop);
}
