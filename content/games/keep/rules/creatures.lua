-- Everything that walks by itself. What each decides to do is in brains/; the rules hear only when it acts.

local props = require("lib.props")

local HEALTH_BAR = { { field = "health", max = "max_health", color = "#d9483f", overhead = true } }

---@class Brawler: Fighter
local Brawler = dee.class("Brawler", { mixins = { "Fighter" } })

function Brawler:on_strike()
  self.look:play("attack")
end

function Brawler:on_hurt()
  self.look:play({ together = { "hit", { sound = "hit.wav" }, props.sparks("#fff3c4") } })
end

---@class Monster: Brawler, Spawned
---@field bounty integer
---@field cry string a sound
---@field foes table<Knight, true> all who have wounded it
local Monster = dee.class("Monster", {
  extends = "Brawler",
  mixins = { "Spawned" },
  fields = {
    side = { default = "monsters" },
    respawn_after = { default = 2 },
    bounty = { type = "integer", default = 0 },
    cry = { type = "string" },
    foes = { default = {} },
  },
})

---@param amount number
---@param attacker dee.Entity?
function Monster:on_hurt(amount, attacker)
  dee.super(Monster).on_hurt(self, amount, attacker)
  if attacker and attacker:is("Knight") then
    self.foes[attacker] = true
  end
end

---Everyone who fought it is paid, so nobody can steal a kill.
function Monster:on_death()
  self.look:sound(self.cry)
  for knight in pairs(self.foes) do
    if knight:exists() then
      knight:reward(self.bounty, self.bounty // 5)
      knight:did("defeat", self)
    end
  end
end

---It has lain long enough to be seen falling. Its spawner will make another.
function Monster:revive()
  self:destroy()
end

---@param name string a row of data/monsters.csv
---@param radius number
---@param height number
---@param visual dee.Visual
local function monster(name, radius, height, visual)
  local row = dee.data.monsters[name]
  visual.offset, visual.hud = { 0, -height / 2, 0 }, HEALTH_BAR
  visual.states = { { field = "dead", play = "die" } }
  dee.entity(name, {
    conceptual = "Monster",
    fields = { max_health = row.health, strength = row.strength, bounty = row.bounty, cry = row.cry },
    dynamic = props.walker(radius, height, row.speed),
    visual = visual,
    brain = "prowler",
  })
end

monster("wolf", 0.45, 1.1, { model = "wolf.glb", gaits = { idle = 0, walk = 1.4, run = 4.4 } })
monster("slime", 0.45, 1, { model = "slime.glb", color = "#6fdc7a" })
monster("skeleton", 0.4, 1.8, { model = "skeleton.glb", gaits = props.GAITS })
monster(
  "bone_king",
  0.6,
  2.6,
  { model = "skeleton_king.glb", scale = 1.5, label = "The Bone King", tag = true }
)

---It fights only by turns, in a battle.
---@class Champion: Battler, Spawned
local Champion = dee.class("Champion", {
  mixins = { "Battler", "Spawned" },
  fields = {
    side = { default = "monsters" },
    only_in_battle = { default = true },
    max_health = { default = 90 },
    strength = { default = 12 },
    battle_moves = { default = { "attack", "lunge", "sweep", "guard" } },
    respawn_after = { default = 2 },
  },
})

Champion.revive = Monster.revive

function Champion:on_hurt()
  self.look:play({ together = { "hit", { sound = "rattle.wav" } } })
end

dee.entity("champion", {
  conceptual = "Champion",
  dynamic = props.walker(0.4, 1.8, 1.4),
  visual = {
    model = "skeleton.glb",
    label = "Dead champion",
    tag = true,
    offset = { 0, -0.9, 0 },
    gaits = props.GAITS,
    parts = { hat = { model = "horned_helmet.glb", bone = "head" } },
    states = { { field = "dead", play = "die" } },
  },
  brain = "champion",
})

---@class Guard: Brawler, Speaker
dee.class("Guard", {
  extends = "Brawler",
  mixins = { "Speaker" },
  fields = {
    side = { default = "valley" },
    dialogue = { default = "guard" },
    strength = { default = 25 },
    regeneration = { default = 5 },
    respawn_after = { default = 20 },
    respawn_at = { default = "well" },
    beat = { default = {}, see = "owner" },
  },
})

dee.entity("guard", {
  conceptual = "Guard",
  dynamic = props.walker(0.4, 1.8, 2.6),
  visual = {
    model = "guard.glb",
    offset = { 0, -0.9, 0 },
    gaits = props.GAITS,
    states = { { field = "dead", play = "die" } },
  },
  brain = "guard",
})

---@class Sheep: Spawned
local Sheep = dee.class("Sheep", { mixins = { "Spawned" } })

Sheep:verb("pet", {
  cooldown = 2,
  run = function(self, actor)
    self.look:play({ together = { { sound = "bleat.wav" }, props.sparks("#ff9ec4") } })
    actor:did("pet", self)
  end,
})

dee.entity("sheep", {
  conceptual = "Sheep",
  dynamic = props.walker(0.5, 1.1, 1.1),
  visual = {
    model = "sheep.glb",
    offset = { 0, -0.55, 0 },
    gaits = { idle = 0, walk = 1.1 },
    emotes = { graze = "eat" },
  },
  brain = "grazer",
})

dee.entity("deer", {
  conceptual = "Spawned",
  dynamic = props.walker(0.45, 1.5, 5.5),
  visual = {
    model = "deer.glb",
    offset = { 0, -0.75, 0 },
    gaits = { idle = 0, walk = 1.8, run = 5.5 },
    emotes = { graze = "eat" },
  },
  brain = "shy_grazer",
})

dee.entity("rabbit", {
  extends = "deer",
  dynamic = props.walker(0.25, 0.6, 3.5),
  visual = {
    model = "rabbit.glb",
    offset = { 0, -0.3, 0 },
    color = "#cfa77c",
    gaits = { idle = 0, walk = 1.5, run = 3.5 },
  },
})
