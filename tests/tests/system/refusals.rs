//! What cannot be done beside a running world, and the one line that says so.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use dee_cluster_protocol::NODE_PROTOCOL_VERSION;
use dee_model::wire::preamble;
use dee_tests::{dee, failure};

use crate::yard;

#[track_caller]
fn assert_one_line(command: &mut Command, parts: &[&str]) {
    let error = failure(command);
    assert!(error.lines().count() == 1 && parts.iter().all(|part| error.contains(part)), "{error}");
}

#[test]
fn a_port_or_a_folder_in_use_is_one_line_that_says_what_to_do() {
    let world = yard::start(&[]);
    let (status, other) = (world.json(&["status"]), tempfile::tempdir().unwrap());
    let run = |options: &[&str]| {
        let mut command = dee(&["run"]);
        command.arg(world.game()).args(options).arg("--data");
        command
    };
    let (play, http) = (status["play"].as_str().unwrap(), status["http"].as_str().unwrap());
    assert_one_line(run(&["--listen", play]).arg(other.path()), &[play, "in use", "--listen"]);
    assert_one_line(
        run(&["--listen", "127.0.0.1:0", "--http", http]).arg(other.path()),
        &[http, "in use", "--http"],
    );
    assert_one_line(run(&["--listen", "127.0.0.1:0"]).arg(world.data()), &["already running"]);
    assert_one_line(&mut world.command(&["node", "conceptual"]), &["already running"]);
    assert_one_line(
        &mut world.command(&["node", "dynamic", "--name", "dynamic-1"]),
        &["already running", "--name"],
    );
    assert_eq!(world.json(&["status"])["ready"], true);
}

#[test]
fn a_missing_client_is_one_line_that_says_how_to_build_it() {
    let world = yard::start(&[]);
    let program = dee(&[]).get_program().to_owned();
    let apart = tempfile::tempdir_in(std::path::Path::new(&program).parent().unwrap()).unwrap();
    fs::hard_link(&program, apart.path().join("dee")).unwrap();
    let mut play = Command::new(apart.path().join("dee"));
    assert_one_line(
        play.args(["play", "--name", "ada", "--data"]).arg(world.data()),
        &["dee-client", "cargo build"],
    );
}

#[test]
fn an_old_node_is_refused_with_both_versions_named() {
    let mut world = yard::start(&[]);
    let mut old = TcpStream::connect(world.json(&["status"])["join"].as_str().unwrap()).unwrap();
    old.write_all(b"DEE\0\0\0\0\0").unwrap();
    let mut answer = Vec::new();
    old.read_to_end(&mut answer).unwrap();
    assert_eq!(answer, preamble(NODE_PROTOCOL_VERSION));
    let both = format!("version 0 and this end version {NODE_PROTOCOL_VERSION}");
    world.supervisor.until_it_says(&both);

    let old_manager = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = old_manager.local_addr().unwrap().to_string();
    let answering = std::thread::spawn(move || {
        let (mut stream, _) = old_manager.accept().unwrap();
        stream.write_all(b"DEE\0\0\0\0\0").unwrap();
        stream
    });
    assert_one_line(&mut world.command(&["node", "dynamic", "--join", &address]), &[&both]);
    answering.join().unwrap();
}
