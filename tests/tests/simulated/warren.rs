//! A small game of creatures, for the tests of brains and paths.

use dee_admin_protocol::versions::ReloadMode;
use dee_admin_protocol::{AdminReply, AdminRequest, RulesRequest};
use dee_compiler::Folder;
use dee_model::space::Vector;
use dee_sim::{Cluster, Options};

const RULES: &str = r##"
local BODY = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 5 }
local Critter = dee.class("Critter", { fields = {
  goal = { type = "vector", see = "owner" },
  secret = { default = 7 },
  hunger = { default = 0, see = "owner" },
  notes = { default = {} },
} })
Critter:verb("note", { range = "self", args = { text = { type = "string" } },
  run = function(self, _, args) table.insert(self.notes, args.text) end })
dee.entity("player", { conceptual = "Critter", dynamic = BODY, visual = { color = "#3d74d6" } })
dee.entity("critter", { extends = "player", brain = "critter", visual = { emotes = { hop = { wait = 1 } } } })

local Dish = dee.class("Dish", { fields = { eaten = { default = 0, see = "all" }, spoilt = { default = false }, left = { default = 0 } } })
local function food(name, class, hunger)
  dee.class(class, { extends = "Dish" }):verb("eat", {
    range = 1.5, duration = 2, exclusive = true, offers = { hunger = hunger },
    when = function(self) return not self.spoilt, "It is off." end,
    run = function(self) self.eaten = self.eaten + 1 end,
    interrupted = function(self) self.left = self.left + 1 end,
  })
  dee.entity(name, { conceptual = class, dynamic = { kind = "fixed", shape = { box = { 0.5, 0.5, 0.5 } } }, visual = { color = "#ff8800" } })
end
food("snack", "Snack", 10)
food("feast", "Feast", 60)

local function solid(name, kind, size, more)
  local dynamic = more or {}
  dynamic.kind, dynamic.shape = kind, { box = size }
  dee.entity(name, { dynamic = dynamic, visual = { color = "#888888" } })
end
solid("wall", "fixed", { 20, 3, 0.2 })
solid("panel", "fixed", { 4, 3, 0.2 })
solid("pole", "fixed", { 0.1, 3, 0.1 })
solid("tread", "fixed", { 2, 0.25, 0.4 })
solid("deck", "fixed", { 6, 0.25, 6 })
solid("door", "slider", { 2, 3, 0.2 })
solid("boulder", "mobile", { 4, 2, 1 }, { mass = 100000 })
dee.entity("post", { dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, solid = true }, visual = { color = "#888888" } })
"##;

/// Walks to wherever its `goal` field says.
pub(crate) const WALKER: &str =
    "dee.brain('critter', { interval = 0.2, think = function(me) me:go_to(me.fields.goal) end })";

pub(crate) fn files(brain: &str, rules: &str) -> Vec<(String, String)> {
    let files = [
        ("game.toml", "avatar = 'player'"),
        ("rules/warren.lua", RULES),
        ("rules/more.lua", rules),
        ("brains/critter.lua", brain),
    ];
    files.map(|(path, text)| (path.to_owned(), text.to_owned())).into()
}

pub(crate) fn start(brain: &str) -> Cluster {
    Cluster::start(Folder::from_files(files(brain, "")), Options::default()).unwrap()
}

pub(crate) fn reload(cluster: &mut Cluster, brain: &str, rules: &str) {
    let files = files(brain, rules).into_iter().map(|(path, text)| (path, text.into())).collect();
    let reload = RulesRequest::Reload {
        files,
        known: Vec::new(),
        source: String::new(),
        mode: ReloadMode::Asked,
        dry_run: false,
    }
    .by("test");
    assert!(
        matches!(cluster.command(AdminRequest::Rules(reload)).unwrap(), AdminReply::Change(change) if change.changed)
    );
}

pub(crate) fn position(cluster: &mut Cluster, name: &str) -> Vector {
    let id = cluster.find(name).unwrap();
    cluster.body(id).unwrap().position
}
