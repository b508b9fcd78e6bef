-- Chests and the treasury. Each knight has a share of their own, from data/loot.csv.

local props = require("lib.props")

local LID_OPEN_S = 4

---@class Chest: dee.Class
---@field holds string a row of data/loot.csv
---@field open boolean
local Chest = dee.class("Chest", {
  fields = { holds = { type = "string" }, open = { default = false, see = "all" } },
})

function Chest:shut()
  self.open = false
end

Chest:verb("open", {
  when = function(self, actor)
    return actor:may_loot(self.holds), "You have had your share."
  end,
  run = function(self, actor)
    self.open = true
    self:cancel("shut")
    self:after(LID_OPEN_S, "shut")
    self.look:play(props.sparks("#ffd95e"))
    actor:loot(self.holds)
  end,
})

dee.entity("chest", {
  conceptual = "Chest",
  dynamic = props.block(1.1, 0.8, 0.7),
  visual = { model = "chest.glb", states = { { field = "open", look = { model = "chest_open.glb" } } } },
})

dee.class("SupplyChest", { extends = "Chest" }):verb("open", { range = props.EARSHOT_M, through = true })
dee.entity("supply_chest", { extends = "chest", conceptual = "SupplyChest", fields = { holds = "supplies" } })

---A sensor. Zones report only the events that a class handles, so nothing else that moves costs the rules
---anything.
local Vault = dee.class("Vault")

---@param other dee.Entity
function Vault:on_enter(other)
  if not other:is("Knight") then
    return
  elseif other:may_loot("treasury") then
    other:loot("treasury")
  else
    other:tell("You have had your share. Come back later.")
  end
end

dee.entity("vault", { conceptual = "Vault", dynamic = { kind = "sensor", shape = { box = { 9, 3, 5 } } } })
dee.entity(
  "courtyard",
  { conceptual = "Landmark", dynamic = { kind = "sensor", shape = { box = { 34, 3, 26 } } } }
)
