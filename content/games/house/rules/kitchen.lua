-- A meal goes from the fridge to the stove to the table, and its dishes go to the sink. No step names the
-- next: what a resident carries is an urge, and whatever offers to satisfy that is the next step.

local cutaway = require("building.cutaway")
local furnishing = require("lib.furnishing")
local pastime = require("lib.pastime")

local TABLE_TOP_M = 0.75

---@param load string
---@param reason string
local function if_carrying(load, reason)
  return function(_, resident)
    return resident.load == load, reason
  end
end

---@param load? string
local function then_carry(load)
  return function(_, resident)
    resident:carry(load)
  end
end

local Fridge = dee.class("Fridge", { extends = "Furnishing" })

pastime(Fridge, "make_meal", {
  label = "Make a meal",
  offers = { hunger = 70 },
  gives = {},
  duration = 2,
  animation = "use",
  sound = "fridge.wav",
  when = function(_, resident)
    if not (resident.plot:has("Stove") and resident.plot:has("Table")) then
      return false, "A meal needs a stove and a table."
    end
    return not resident.load, "Their hands are full."
  end,
  run = then_carry("groceries"),
})

pastime(Fridge, "snack", {
  label = "Have a snack",
  offers = { hunger = 18 },
  duration = 6,
  animation = "drink",
  sound = "eat.wav",
})

pastime(dee.class("Stove", { extends = "Furnishing" }), "cook", {
  unasked = true,
  offers = { cooking = 100 },
  duration = 8,
  animation = "cook",
  sound = "sizzle.wav",
  when = if_carrying("groceries", "There is nothing to cook."),
  run = then_carry("meal"),
})

---@class Table: Furnishing
---@field dishes dee.Entity?
local Table = dee.class("Table", { extends = "Furnishing", fields = { dishes = { type = "entity" } } })

---@return boolean
function Table:is_cluttered()
  return self.dishes ~= nil and self.dishes:exists()
end

---@return boolean
function Table:in_use()
  return self.occupied or self:is_cluttered()
end

function Table:on_destroy()
  if self:is_cluttered() then
    self.dishes:destroy()
  end
end

pastime(Table, "dine", {
  unasked = true,
  exclusive = false,
  offers = { dining = 100 },
  gives = { hunger = 70, company = 5 },
  duration = 16,
  animation = "eat",
  prop = "meal.glb",
  sound = "eat.wav",
  when = if_carrying("meal", "There is nothing to eat."),
  start = then_carry(nil),
  run = function(self, resident)
    if self:is_cluttered() then
      resident:feel("Ate among dirty dishes", -10, 120)
    else
      resident:feel("A good meal", 8, 120)
      self.dishes =
        dee.spawn("dishes", { at = self:point(0, TABLE_TOP_M + 0.06, 0), fields = { plot = self.plot } })
      self.dishes:on_storey_reached(self.plot, self.storey)
    end
  end,
})

local Dishes =
  dee.class("Dishes", { mixins = { "Overhead" }, fields = { plot = { type = "entity", see = "all" } } })

pastime(Dishes, "clear", {
  label = "Wash up",
  offers = { chores = 25 },
  range = 1.5,
  duration = 1.5,
  animation = "use",
  when = function(_, resident)
    if not resident.plot:has("Sink") then
      return false, "There is no sink."
    end
    return not resident.load, "Their hands are full."
  end,
  run = function(self, resident)
    resident:carry("dishes")
    self:destroy()
  end,
})

pastime(dee.class("Sink", { extends = "Furnishing" }), "wash", {
  unasked = true,
  offers = { washing = 100 },
  duration = 7,
  animation = "wash",
  sound = "splash.wav",
  when = if_carrying("dishes", "There is nothing to wash."),
  run = then_carry(nil),
})

local UNIT = { 1, 0.9, 0.8 }

furnishing.declare("fridge", { class = "Fridge", size = { 0.9, 1.9, 0.8 }, fields = { price = 120 } })
furnishing.declare("counter", { size = UNIT, fields = { price = 25, charm = 0.5 } })
furnishing.declare("sink", { class = "Sink", size = UNIT, fields = { price = 60 } })
furnishing.declare("stove", {
  class = "Stove",
  size = UNIT,
  fields = { price = 100 },
  visual = {
    states = {
      { field = "occupied", look = { parts = { pot = { model = "pot.glb", offset = { 0, 0.46, 0 } } } } },
    },
  },
})

-- A table comes with its four chairs.
local seats, chairs = {}, {}
local boxes = { { box = { 1.8, TABLE_TOP_M, 0.9 } } }
for _, side in ipairs({ -1, 1 }) do
  for _, x in ipairs({ -0.45, 0.45 }) do
    local yaw, seat_m = side < 0 and 180 or 0, furnishing.SEAT_HEIGHT_M
    table.insert(seats, { x = x, z = side * 0.78, yaw = yaw })
    table.insert(chairs, { model = "chair.glb", offset = { x, -TABLE_TOP_M / 2, side * 0.78 }, yaw = yaw })
    table.insert(boxes, { box = { 0.5, seat_m, 0.4 }, at = { x, (seat_m - TABLE_TOP_M) / 2, side * 0.78 } })
  end
end

furnishing.declare("table", {
  class = "Table",
  size = { 1.8, TABLE_TOP_M, 2 },
  shape = { compound = boxes },
  fields = { price = 90, seats = seats },
  visual = { label = "Dining table", parts = chairs },
})

dee.entity("dishes", {
  conceptual = "Dishes",
  visual = {
    model = "dishes.glb",
    label = "Dirty dishes",
    shape = { box = { 0.6, 0.12, 0.5 } },
    offset = { 0, -0.06, 0 },
    states = cutaway.states(),
  },
})
