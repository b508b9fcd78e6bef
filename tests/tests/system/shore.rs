//! The browser tests' game of modes, a bow, a cart and a boat.

use dee_tests::World;

macro_rules! game_files {
    ($($path:literal),+) => {
        [$(($path, include_str!(concat!("../../../visual-client/web/tests/shore/", $path)))),+]
    };
}

pub(crate) fn start() -> World {
    World::start(&game_files!("game.toml", "assets/shore.r16", "rules/shore.lua", "worlds/main.lua"), &[])
}

/// The x, y and z of a placed entity.
pub(crate) fn position(world: &World, name: &str) -> [f64; 3] {
    serde_json::from_value(world.json(&["inspect", name])["body"]["position"].clone()).unwrap()
}
