-- Verbs, which are all that a player can ask of the rules. The rules may refuse one, and so may the zone.

local palette = require("lib.palette")

dee.entity("lever", {
  dynamic = { kind = "fixed", shape = { box = { 0.6, 1.4, 0.6 } } },
  visual = {
    shape = {
      compound = {
        { box = { 0.6, 0.4, 0.6 }, at = { 0, -0.5, 0 } },
        { cylinder = { 0.06, 1 } },
        { ball = 0.2, at = { 0, 0.5, 0 } },
      },
    },
  },
})

---@class GateLever: dee.Class
---@field gate string the name of a Door
local GateLever = dee.class("GateLever", {
  fields = {
    gate = { default = "gate" },
  },
})

GateLever:verb("pull", {
  label = "Raise the gate",
  -- `when` builds the player's menu, and is asked again before `run`.
  when = function(self)
    return not dee.find(self.gate).is_open, "The gate is up already."
  end,
  run = function(self)
    dee.find(self.gate):open()
  end,
})

dee.entity("gate_lever", { extends = "lever", conceptual = "GateLever", visual = { color = palette.red } })

---Calls the golden crate back to its plinth, for a price.
---@class CrateLever: dee.Class
---@field price integer
---@field plinth dee.Vector where the crate lands
local CrateLever = dee.class("CrateLever", {
  fields = {
    price = { type = "integer", default = 10, min = 0 },
    plinth = { type = "vector" },
  },
})

CrateLever:verb("pull", {
  label = "Summon the golden crate",
  run = function(self, actor)
    actor:pay(self.price)
    dee.find("golden_crate"):summon(self.plinth, actor, self.price)
  end,
})

dee.entity("crate_lever", { extends = "lever", conceptual = "CrateLever", visual = { color = palette.gold } })

---@class GoldenCrate: dee.Class
local GoldenCrate = dee.class("GoldenCrate")

---The rules do not know who is standing where, so they ask the zone, and name a method for its answer.
---@param place dee.Vector
---@param payer Knight
---@param price integer
function GoldenCrate:summon(place, payer, price)
  self.body:move_to(place, "summoned", payer, price)
end

---@param result dee.Result
---@param payer Knight
---@param price integer
function GoldenCrate:summoned(result, payer, price)
  if result.ok then
    payer:tell("The golden crate appears.")
  else
    payer.gold = payer.gold + price
    payer:tell("Something is on the plinth. Here is your gold back.")
  end
end

dee.entity(
  "golden_crate",
  { extends = "crate", conceptual = "GoldenCrate", visual = { color = palette.gold } }
)

dee.entity("plinth", {
  dynamic = { kind = "fixed", shape = { cylinder = { 1.1, 0.1 } } },
  visual = { color = palette.slate },
})
