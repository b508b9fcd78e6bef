//! Today's demo takes over a world that the first release's demo made, and its players lose nothing.

use std::path::Path;
use std::time::Duration;

use dee_compiler::Folder;
use dee_model::value::Value;
use dee_sim::{Cluster, Options};

/// What that game saved beyond its placements: knights with gold, and whatever was spawned in play.
const FIRST_RULES: &str = r#"
dee.class("Knight", { fields = { gold = { type = "integer", default = 10, min = 0, see = "owner" } } })
dee.entity("knight", { conceptual = "Knight", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
dee.entity("crate", { dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 12 } })
"#;

/// Its players stand where the inn now does.
const FIRST_SETTINGS: &str = "avatar = 'knight'\n[worlds.main]\nzone_size = 32\nspawn = [14, 1, -1]";

#[test]
fn a_knight_of_the_first_keep_keeps_their_gold_and_is_not_walled_in() {
    let first = Folder::from_files([("game.toml", FIRST_SETTINGS), ("rules/knight.lua", FIRST_RULES)]);
    let mut cluster = Cluster::start(first, Options::default()).unwrap();
    let ada = cluster.join("ada").unwrap();
    cluster
        .eval("dee.player('ada').gold = 77 dee.spawn('crate', { name = 'mine', at = { 30, 1, 8 } })")
        .unwrap();
    cluster.quit("ada").unwrap();

    cluster.set_folder(
        Folder::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../content/games/keep")).unwrap(),
    );
    cluster.restart(Duration::ZERO).unwrap();
    assert_eq!(cluster.join("ada").unwrap(), ada);
    cluster.advance(1.0);

    assert_eq!(cluster.eval("dee.player('ada').coins").unwrap(), Value::Integer(77));
    cluster.find("mine").unwrap();
    assert!(cluster.body(ada).unwrap().position.z > 30.0, "she is in the camp");
    assert_eq!(cluster.take_script_errors(), [""; 0]);
}
