//! A small game with things to take, wear, say and buy.

use dee_tests::World;

const RULES: &str = r#"
local Guest = dee.class("Guest", { fields = {
  coins = { type = "integer", default = 5, see = "owner" },
  secret = { default = "hidden" },
} })
Guest:verb("say", { range = "self", args = { text = { type = "string" } }, run = function(self, _, args)
  self.look:say(args.text)
  dee.account(self):log_chat("say", args.text)
end })

local Hat = dee.class("Hat", {})
Hat:verb("take", { run = function(self, actor) self:put_in(actor) end })
Hat:verb("put", { range = "holder", args = { on = { type = "entity" } }, run = function(self, actor, args)
  self:put_in(args.on)
  actor:tell("The " .. args.on.type .. " wears the hat.")
end })

local Cat = dee.class("Cat", { fields = { mood = { default = "aloof", see = "all" } } })
Cat:verb("stroke", { run = function(self, actor)
  actor:ask({ text = "Where?", choices = { "Ears", "Belly" } }, self, "stroked")
end })
function Cat:stroked(_, choice) self.mood = choice == "Ears" and "purring" or "cross" end

local Stall = dee.class("Stall", { fields = { price = { type = "integer", default = 2, min = 0, max = 9 } } })
Stall:verb("buy", { args = { count = { type = "integer", default = 1, min = 1 } }, run = function(self, actor, args)
  if actor.coins < self.price * args.count then dee.refuse("You cannot afford that.") end
  actor.coins = actor.coins - self.price * args.count
end })

local function body(kind, shape) return { kind = kind, shape = shape } end
dee.entity("guest", { conceptual = "Guest", dynamic = body("character", { capsule = { 0.4, 1.8 } }), visual = {} })
dee.entity("top_hat", { conceptual = "Hat", dynamic = body("mobile", { box = { 0.3, 0.3, 0.3 } }), visual = {} })
dee.entity("cat", { conceptual = "Cat", dynamic = body("fixed", { ball = 0.3 }), visual = {} })
dee.entity("stall", { conceptual = "Stall", dynamic = body("fixed", { box = { 1, 1, 1 } }), visual = {} })
dee.entity("wall", { dynamic = body("fixed", { box = { 6, 3, 0.4 } }), visual = {} })
"#;

const WORLD: &str = r#"
dee.place("hat", "top_hat", { at = { 5, 0.15, 0 } })
dee.place("cat", "cat", { at = { 6, 0.3, 2 } })
dee.place("wall", "wall", { at = { 0, 1.5, -2 } })
dee.place("stall", "stall", { at = { 0, 0.5, -4 } })
dee.place("far_stall", "stall", { at = { 900, 0.5, 0 } })
"#;

pub(crate) fn start() -> World {
    let files = [
        ("game.toml", "title = 'Parlour'\navatar = 'guest'"),
        ("rules/parlour.lua", RULES),
        ("worlds/main.lua", WORLD),
        ("data/teas.csv", "name,price\ngreen,2\n"),
    ];
    World::start(&files, &["--dynamic", "2"])
}
