-- The ways between worlds: down to the dungeon, into the inn, and out again.

local props = require("lib.props")

---@class Passage: dee.Class
---@field leads_to string a world
---@field comes_out string? the name of a doorstep there; by default its spawn point
local Passage = dee.class("Passage", {
  fields = { leads_to = { default = "main" }, comes_out = { type = "string" } },
})

---@return dee.Place
function Passage:destination()
  return self.comes_out and dee.world(self.leads_to):find(self.comes_out) or { world = self.leads_to }
end

Passage:verb("enter", {
  label = "Go through",
  run = function(self, actor)
    actor.body:move_to(self:destination())
    actor.look:sound("door.wav")
    actor:did("enter", self)
  end,
})

-- Beside an entity there is always room, where an exact spot could be blocked by whoever stands on it.
dee.entity("doorstep", { dynamic = { kind = "sensor", shape = { ball = 0.1 } } })

dee.entity("crypt", {
  conceptual = "Passage",
  fields = { leads_to = "dungeon" },
  dynamic = props.block(4, 3.2, 3),
  visual = { model = "crypt_entrance.glb", tag = true },
})

dee.entity("stairs", {
  conceptual = "Passage",
  dynamic = props.block(3, 3, 3.6),
  visual = { model = "stairs.glb", label = "Stairs to the castle" },
})

---Its common rooms are the lobby package's districts: a guest joins the fullest that has a seat.
---@class Inn: Passage
local Inn = dee.class("Inn", { extends = "Passage" })

function Inn:destination()
  local district = dee.find("inn_rooms"):choose()
  dee.world(district.place):find("common_room").district = district
  return { world = district.place }
end

dee.entity("inn", {
  conceptual = "Inn",
  dynamic = props.block(8, 5.5, 7),
  visual = { model = "inn.glb", color = "#4f7fb5", label = "The Sleepy Wolf" },
})

dee.entity("inn_door", {
  conceptual = "Passage",
  dynamic = props.block(1.5, 2.3, 0.3),
  visual = { model = "inn_door.glb", label = "Door to the square" },
})

---A sensor that counts the guests, however they come and go.
---@class CommonRoom: dee.Class
---@field district District
local CommonRoom = dee.class("CommonRoom", { fields = { district = { type = "entity" } } })

function CommonRoom:on_enter(other)
  if other:is("Knight") then
    self.district:count(1)
  end
end

function CommonRoom:on_leave(other)
  if other:is("Knight") then
    self.district:count(-1)
  end
end

dee.entity(
  "common_room",
  { conceptual = "CommonRoom", dynamic = { kind = "sensor", shape = { box = { 14, 8, 12 } } } }
)

local Table = dee.class("Table")

Table:verb("toast", {
  label = "Raise a toast (takes two)",
  actors = { min = 2, max = 6 },
  duration = 2.4,
  animation = { clip = "cheer", seconds = 2.4 },
  run = function(_, actor)
    actor:heal(actor.max_health)
    actor:tell("To the Keep! You feel much better.")
    actor:did("toast")
  end,
})

dee.entity(
  "table",
  { conceptual = "Table", dynamic = props.post(0.9, 0.9), visual = { model = "table.glb" } }
)
