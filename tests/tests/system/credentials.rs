//! Role credentials, and the key of the players' certificate.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use dee_tests::{Postgres, Process, World, dee, failure, success, until};
use dee_transport::{Identity, KeySeed};
use serde_json::{Value as Json, json};

use crate::yard::{self, nodes, pids};

/// Makes a credential, and returns a way to write commands that have nothing else.
fn holder(world: &World, role: &str) -> impl Fn(&[&str]) -> Command + use<> {
    let file = world.game().with_file_name(format!("{role}.pem"));
    success(world.command(&["credential", role]).arg(&file));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o077, 0);
    let secret = fs::read_to_string(world.data().join("token")).unwrap();
    assert!(!fs::read_to_string(&file).unwrap().contains(secret.trim()));
    let join = world.json(&["status"])["join"].as_str().unwrap().to_owned();
    move |args| {
        let mut command = dee(args);
        command.args(["--join", &join, "--credential"]).arg(&file);
        command
    }
}

fn fingerprint_from(secret: &str) -> Json {
    json!(Identity::from_seed(&KeySeed::derive(secret.trim(), "players")).unwrap().fingerprint())
}

#[test]
fn no_nodes_credential_runs_eval() {
    let world = yard::start(&[]);
    for role in ["gateway", "brain", "dynamic", "conceptual", "manager"] {
        let refusal = failure(&mut holder(&world, role)(&["eval", "dee.find('clock').chimes = 9"]));
        assert!(refusal.contains(&format!("a credential for the {role} role cannot give")), "{refusal}");
    }
    assert_eq!(success(&mut holder(&world, "operator")(&["eval", "dee.find('clock').chimes"])), "3\n");
}

#[test]
fn a_gateway_needs_only_its_credential_which_serves_for_nothing_else() {
    let world = yard::start(&[]);
    let gateway = holder(&world, "gateway");
    assert!(failure(&mut gateway(&["node", "dynamic"])).contains("is for the gateway role"));
    let wanted = world.game().with_file_name("wanted.pem");
    assert!(failure(gateway(&["credential", "operator"]).arg(&wanted)).contains("cannot make another"));
    assert!(!wanted.exists());
    let token = world.data().join("token");
    assert!(failure(world.command(&["credential", "gateway"]).arg(token)).contains("is not a credential"));

    let spare = Process::start(&mut gateway(&["node", "gateway", "--name", "spare"]));
    let fingerprint = world.json(&["status"])["fingerprint"].as_str().unwrap().to_owned();
    let status = world.until_status("it has joined", |status| pids(status).contains(&spare.pid()));
    let play = nodes(&status).iter().find(|node| node["name"] == "spare").unwrap()["play"].as_str().unwrap();
    let report = success(&mut dee(&["bots", play, "--fingerprint", &fingerprint, "--seconds", "0.2"]));
    assert!(report.starts_with("1 of 1 connected"), "{report}");
}

#[test]
fn the_supervisor_gives_each_node_only_its_own_credential() {
    let world = yard::start(&[]);
    for node in nodes(&world.json(&["status"])) {
        let line = fs::read_to_string(format!("/proc/{}/cmdline", node["pid"])).unwrap();
        let role = node["role"].as_str().unwrap();
        assert!(line.contains(&format!("--credential\0data/keys/{role}.pem")), "{line}");
        assert_eq!(line.contains("--data"), matches!(role, "manager" | "conceptual"), "{line}");
    }
}

#[test]
fn a_new_secret_ends_old_credentials_and_keeps_the_players_fingerprint() {
    let mut world = yard::start(&[]);
    let fingerprint = world.json(&["status"])["fingerprint"].clone();
    assert_ne!(fingerprint, fingerprint_from(&fs::read_to_string(world.data().join("token")).unwrap()));
    let old = world.game().with_file_name("old.pem");
    success(world.command(&["credential", "operator"]).arg(&old));
    world.supervisor.stop();
    fs::remove_file(world.data().join("token")).unwrap();
    world.start_again();
    assert_eq!(world.json(&["status"])["fingerprint"], fingerprint);
    assert!(failure(world.command(&["status"]).arg("--credential").arg(&old)).contains("secret is wrong"));
}

#[test]
fn a_folder_from_before_the_players_key_keeps_its_fingerprint_until_the_key_is_deleted() {
    let mut world = yard::start(&[]);
    let pinned = fingerprint_from(&fs::read_to_string(world.data().join("token")).unwrap());
    let mut fingerprint_after = |change: &dyn Fn(&Path)| {
        world.supervisor.stop();
        change(&world.data().join("keys"));
        world.start_again();
        world.json(&["status"])["fingerprint"].clone()
    };
    assert_eq!(fingerprint_after(&|keys| fs::remove_dir_all(keys).unwrap()), pinned);
    assert_ne!(fingerprint_after(&|keys| fs::remove_file(keys.join("players.key")).unwrap()), pinned);
}

#[test]
fn hosts_that_share_only_a_database_keep_one_fingerprint_whatever_the_secret() {
    let database = Postgres::start();
    let fingerprint_under = |secret: &str| {
        let start = |join: &str, role: &str| {
            Process::start(&mut dee(&[
                "node",
                role,
                "--join",
                join,
                "--token",
                secret,
                "--store",
                &database.url(),
            ]))
        };
        let mut manager = start("127.0.0.1:0", "manager");
        manager.until_it_says("manager is running at");
        let log = manager.stderr();
        let join = log.split("is running at ").nth(1).unwrap().split_whitespace().next().unwrap();
        let mut gateway = start(join, "gateway");
        gateway.until_it_says("waiting for the rules");
        let _rules = start(join, "conceptual");
        until("the gateway has joined", || {
            let status = success(&mut dee(&["status", "--json", "--join", join, "--token", secret]));
            Some(serde_json::from_str::<Json>(&status).unwrap()["fingerprint"].clone())
                .filter(Json::is_string)
        })
    };
    let first = fingerprint_under("a secret of ample length");
    assert_ne!(first, fingerprint_from("a secret of ample length"));
    assert_eq!(fingerprint_under("another secret of ample length"), first);
}
