//! A busy world takes on a node and gives one up, with players in it.

use dee_tests::{Process, World, success};
use serde_json::Value as Json;

const BODIES: u64 = 2000;
const BOTS: u64 = 50;
const GAME: [(&str, &str); 3] = [
    ("game.toml", include_str!("../../../content/benchmarks/scale/game.toml")),
    ("rules/field.lua", include_str!("../../../content/benchmarks/scale/rules/field.lua")),
    ("worlds/main.lua", include_str!("../../../content/benchmarks/scale/worlds/main.lua")),
];

fn bodies_on(status: &Json, name: &str) -> Option<u64> {
    status["nodes"].as_array()?.iter().find(|node| node["name"] == name)?["bodies"].as_u64()
}

#[test]
fn a_node_that_joins_takes_its_share_and_draining_the_first_drops_no_player() {
    let world = World::start(&GAME, &["--dynamic", "1"]);
    world.eval(&format!("dee.find('field'):scatter(0, {BODIES} - 1, {BODIES})"));
    let mut bots = Process::start(&mut world.command(&["bots", "--count", &BOTS.to_string(), "--json"]));
    world.until_status("one node to hold everything", |it| bodies_on(it, "dynamic-1") == Some(BODIES + BOTS));

    let _second = Process::start(&mut world.command(&["node", "dynamic"]));
    world.until_status("the new node to take its share", |it| {
        bodies_on(it, "dynamic-2") >= Some(BODIES * 3 / 10)
    });
    success(&mut world.command(&["drain", "dynamic-1"]));
    let status =
        world.until_status("it to hold everything", |it| bodies_on(it, "dynamic-2") == Some(BODIES + BOTS));
    assert_eq!(bodies_on(&status, "dynamic-1"), Some(0));

    bots.stop();
    let report: Json = serde_json::from_str(&bots.stdout()).unwrap();
    assert_eq!((report["connected"].as_u64(), report["disconnects"].as_u64()), (Some(BOTS), Some(0)));
}
