-- Declares a type of furniture from its model and its size.

local cutaway = require("building.cutaway")

local SEAT_HEIGHT_M = 0.45

---@class FurnishingKeys
---@field class? string
---@field size number[] width, height and depth
---@field shape? dee.Shape if it is not a box of that size
---@field fields table<string, any>
---@field visual? table laid over the model of the same name

local furnishing = { SEAT_HEIGHT_M = SEAT_HEIGHT_M }

---@param name string
---@param keys FurnishingKeys
function furnishing.declare(name, keys)
  local visual = { model = name .. ".glb", offset = { 0, -keys.size[2] / 2, 0 } }
  for key, value in pairs(keys.visual or {}) do
    visual[key] = value
  end
  -- Upstairs, it vanishes with its parts and its light for a player who is below.
  local states, hidden = visual.states or {}, { parts = {}, light = visual.light and { strength = 0 } }
  for _, look in ipairs({ visual, states[1] and states[1].look }) do
    for part in pairs(look.parts or {}) do
      hidden.parts[part] = false
    end
  end
  visual.states = table.move(cutaway.states(hidden), 1, 3, #states + 1, states)
  keys.fields.preview_look = { model = visual.model, color = visual.color, scale = visual.scale }
  dee.entity(name, {
    conceptual = keys.class or "Furnishing",
    fields = keys.fields,
    dynamic = { kind = "fixed", shape = keys.shape or { box = keys.size } },
    visual = visual,
  })
end

---The shape of something to sit or lie on, with a back along its far side.
---@param size number[]
---@return dee.Shape
function furnishing.seat(size)
  local width, height, depth = table.unpack(size)
  return {
    compound = {
      { box = { width, SEAT_HEIGHT_M, depth }, at = { 0, (SEAT_HEIGHT_M - height) / 2, 0 } },
      { box = { width, height, 0.1 }, at = { 0, 0, depth / 2 - 0.05 } },
    },
  }
end

return furnishing
