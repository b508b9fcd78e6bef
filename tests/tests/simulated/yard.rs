//! A small game with one of most things, on 16 m zones.

use std::time::Duration;

use dee_compiler::Folder;
use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_model::value::Value;
use dee_sim::{Cluster, Conditions, Options};

const SETTINGS: &str = r#"
avatar = "player"
[worlds.main]
zone_size = 16
spawn = [4, 1, 4]
view_distance = 30
[worlds.cellar]
zone_size = 16
"#;

const RULES: &str = r##"
local Player = dee.class("Player", { fields = {
  score = { default = 0, see = "all" },
  coins = { default = 1000, see = "owner" },
  secret = { default = "hidden" },
  joins = { default = 0 },
} })
function Player:on_join() self.joins = self.joins + 1 end
Player:verb("buy", { range = "self", run = function(self)
  self.coins = self.coins - 1
  self.score = self.score + 1
  self:tell("bought " .. math.tointeger(self.score))
end })
dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 4 },
  visual = { color = "#3b82f6" },
})

local Thing = dee.class("Thing", { fields = {
  mark = { default = 0, see = "all" },
  log = { default = {} },
} })
function Thing:note(result, value) table.insert(self.log, result.ok and value or result.reason) end
function Thing:ask_zone() self.body:locate("note", "found") end
Thing:verb("poke", { run = function(self) self.mark = self.mark + 1 end })
Thing:verb("wish", { through = true, run = function(self) self.mark = self.mark + 1 end })
local function thing(name, dynamic)
  dee.entity(name, { conceptual = "Thing", dynamic = dynamic, visual = { color = "#a16207" } })
end
thing("crate", { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 10 })
thing("puck", { kind = "mobile", shape = { ball = 0.3 }, mass = 1, friction = 0 })
thing("post", { kind = "fixed", shape = { box = { 0.2, 2, 0.2 } } })
thing("wall", { kind = "fixed", shape = { box = { 6, 3, 0.2 } } })
thing("lift", { kind = "slider", shape = { box = { 4, 0.2, 4 } } })

local Gate = dee.class("Gate", { fields = { log = { default = {} } } })
function Gate:on_enter() table.insert(self.log, "in") end
function Gate:on_leave() table.insert(self.log, "out") end
dee.entity("gate", { conceptual = "Gate", dynamic = { kind = "sensor", shape = { box = { 2, 4, 4 } } } })
"##;

/// 150 ms there and back, with 5% lost each way.
pub(crate) const POOR: Conditions = Conditions {
    delay: Duration::from_millis(70),
    jitter: Duration::from_millis(10),
    loss: 0.05,
    duplication: 0.0,
    down_bytes_per_second: None,
};

pub(crate) fn folder(more: &[(&str, &str)]) -> Folder {
    let files = [("game.toml", SETTINGS), ("rules/yard.lua", RULES)];
    Folder::from_files(
        files.iter().chain(more).map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())),
    )
}

pub(crate) fn start(options: Options) -> Cluster {
    Cluster::start(folder(&[]), options).unwrap()
}

pub(crate) fn spawn(cluster: &mut Cluster, of: &str, name: &str, [x, y, z]: [f64; 3]) -> EntityId {
    match cluster
        .eval(&format!("return dee.spawn('{of}', {{ name = '{name}', at = {{ {x}, {y}, {z} }} }})"))
        .unwrap()
    {
        Value::Entity(id) => id,
        other => panic!("spawn returned {other:?}"),
    }
}

/// What a Lua expression comes to, as `dee eval` prints it.
pub(crate) fn json(cluster: &mut Cluster, expression: &str) -> String {
    cluster.eval(&format!("return {expression}")).unwrap().to_json().to_string()
}

/// The fields that a player's client has of an entity, as JSON.
pub(crate) fn seen_fields(cluster: &mut Cluster, player: &str, entity: EntityId) -> Option<String> {
    cluster.catch_up();
    Some(Value::record(cluster.replica(player).entity(entity)?.fields.clone()).to_json().to_string())
}

pub(crate) fn at(x: f64, z: f64) -> Vector {
    Vector::new(x, 0.0, z)
}
