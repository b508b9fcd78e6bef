//! Adding a dynamic node to a running world, and moving zones between nodes.

use dee_tests::{Process, World, failure, until};
use serde_json::{Value as Json, json};

use crate::yard::{self, nodes};

fn node<'a>(status: &'a Json, name: &str) -> &'a Json {
    nodes(status).iter().find(|node| node["name"] == name).unwrap_or(&Json::Null)
}

fn body(world: &World, name: &str) -> Json {
    world.json(&["inspect", name])["body"].clone()
}

#[test]
fn a_node_joins_takes_zones_and_hands_them_back_without_dropping_a_player() {
    let world = yard::start(&[]);
    let mut bots = Process::start(&mut world.command(&["bots", "--count", "4", "--json"]));
    world.until_status("the bots are in", |status| status["players"] == 4);
    assert!(failure(&mut world.command(&["drain", "dynamic-1"])).contains("no other dynamic node"));

    let join = world.json(&["status"])["join"].as_str().unwrap().to_owned();
    let mut second = Process::start(&mut world.command(&["node", "dynamic", "--join", &join]));
    world.until_status("it has joined", |status| node(status, "dynamic-2")["pid"] == second.pid());
    let zone = body(&world, "east")["zone"].as_str().unwrap().to_owned();
    world.json(&["move-zone", &zone, "dynamic-2"]);
    assert_eq!(body(&world, "east")["node"], "dynamic-2");
    world.json(&["move-zone", &zone, "auto"]);

    world.json(&["drain", "dynamic-1"]);
    let status = world.json(&["status"]);
    let first = node(&status, "dynamic-1");
    assert_eq!(
        (&first["draining"], &first["bodies"], &first["zones"]),
        (&json!(true), &json!(0), &json!([]))
    );

    // Moving a zone to a drained node puts it back in service, so the second can drain itself as it ends.
    world.json(&["move-zone", &zone, "dynamic-1"]);
    second.stop();
    assert!(!second.stderr().contains("undrained"));
    until("bot1 is on the first node", || (body(&world, "bot1")["node"] == "dynamic-1").then_some(()));
    bots.stop();
    assert_eq!(serde_json::from_str::<Json>(&bots.stdout()).unwrap()["disconnects"], 0);
}

#[test]
fn a_node_that_was_started_by_hand_ends_with_its_world() {
    let mut world = yard::start(&[]);
    let mut second = Process::start(&mut world.command(&["node", "dynamic"]));
    world.until_status("it has joined", |status| nodes(status).len() == 6);
    world.supervisor.stop();
    assert_eq!(second.wait().code(), Some(0));
}

#[test]
fn pins_and_drains_outlast_the_manager() {
    let world = yard::start(&["--dynamic", "3"]);
    world.json(&["drain", "dynamic-3"]);
    let loaded = |status: &Json| {
        Vec::from_iter(nodes(status).iter().flat_map(|it| it["zones"].as_array().unwrap().clone()))
    };
    let zones = loaded(&world.json(&["status"]));
    for zone in &zones {
        world.json(&["move-zone", zone.as_str().unwrap(), "dynamic-1"]);
    }
    // A node that has no zone is given one at once, unless all are pinned.
    for _ in 0..2 {
        world.replace("manager");
        world.json(&["move-zone", zones[0].as_str().unwrap(), "dynamic-1"]);
        let status = world.json(&["status"]);
        assert_eq!(node(&status, "dynamic-1")["zones"].as_array().unwrap().len(), zones.len(), "{status}");
        assert_eq!(node(&status, "dynamic-3")["draining"], true);
    }
    world.json(&["move-zone", zones[0].as_str().unwrap(), "auto"]);
    world.replace("manager");
    world.until_status("the unpinned zone moves", |status| {
        node(status, "dynamic-2")["zones"] == json!([zones[0]])
    });
}
