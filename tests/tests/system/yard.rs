//! The small game that these tests serve: a clock that ticks, a crate on each side of a border, and players.

use dee_tests::World;
use serde_json::Value as Json;

const SETTINGS: &str = "avatar = \"player\"\n[worlds.main]\nzone_size = 32\nspawn = [2, 1, 2]\n";

const THINGS: &str = r##"
dee.class("Player", { fields = { joins = { default = 0 } } }).on_join = function(self) self.joins = self.joins + 1 end
dee.entity("player", { conceptual = "Player", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } })
dee.entity("crate", { dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 10 }, visual = { color = "#aa7744" } })
"##;

const PLACES: &str = r#"
dee.place("clock", "clock", {})
dee.place("east", "crate", { at = { 20, 0.5, 20 } })
dee.place("west", "crate", { at = { -20, 0.5, 20 } })
"#;

/// `rules/clock.lua`, in which `clock:edition()` returns `edition`.
pub(crate) fn clock(edition: u32) -> String {
    format!(
        r#"
local Clock = dee.class("Clock", {{
  fields = {{ ticks = {{ default = 0 }}, began = {{ default = 0 }}, chimes = {{ default = 3 }}, note = {{ default = "" }} }},
}})
function Clock:on_spawn()
  self.began = dee.now()
  self:every(0.1, "tick")
end
function Clock:tick() self.ticks = self.ticks + 1 end
function Clock:jam() error("the clock has jammed") end
function Clock:edition() return {edition} end
dee.entity("clock", {{ conceptual = "Clock" }})
"#
    )
}

pub(crate) fn launch(options: &[&str]) -> World {
    let clock = clock(1);
    let files = [
        ("game.toml", SETTINGS),
        ("rules/things.lua", THINGS),
        ("rules/clock.lua", &clock),
        ("worlds/main.lua", PLACES),
    ];
    World::launch(&files, options)
}

pub(crate) fn start(options: &[&str]) -> World {
    let mut world = launch(options);
    world.supervisor.until_it_says("Serving");
    world
}

pub(crate) fn nodes(status: &Json) -> &[Json] {
    status["nodes"].as_array().unwrap()
}

pub(crate) fn pids(status: &Json) -> Vec<u32> {
    nodes(status).iter().map(|node| node["pid"].as_u64().unwrap() as u32).collect()
}
