-- Shorthand for entity types whose look is a model. Every model stands on y = 0 and faces -Z.

local props = {}

---A box that stands on the entity's position, as its model does.
---@param width number
---@param height number
---@param depth number
---@return dee.Dynamic
function props.block(width, height, depth)
  local box = { box = { width, height, depth }, at = { 0, height / 2, 0 } }
  return { kind = "fixed", shape = { compound = { box } } }
end

---A cylinder that stands on the entity's position.
---@param radius number
---@param height number
---@return dee.Dynamic
function props.post(radius, height)
  local cylinder = { cylinder = { radius, height }, at = { 0, height / 2, 0 } }
  return { kind = "fixed", shape = { compound = { cylinder } } }
end

---@param radius number
---@param height number
---@param speed number
---@return dee.Dynamic
function props.walker(radius, height, speed)
  return { kind = "character", shape = { capsule = { radius, height } }, speed = speed }
end

---Declares a type with no rules, drawn with the model of its own name unless `visual` names another.
---@param name string
---@param dynamic? dee.Dynamic without it, there is nothing to bump into
---@param visual? dee.Visual
function props.scenery(name, dynamic, visual)
  visual = visual or {}
  visual.model = visual.model or name .. ".glb"
  dee.entity(name, { dynamic = dynamic, visual = visual })
end

-- Far enough that a newcomer can do the tutorial from wherever a crowded spawn point puts them.
props.EARSHOT_M = 6

-- The ground speeds at which a person's clips look right.
props.GAITS = { idle = 0, walk = 1.6, run = 4.5 }

---@type dee.Light
props.FIRELIGHT = { color = "#ffb060", range = 11, strength = 1.4, flicker = 0.3, offset = { 0, 1.9, 0 } }

---@param color string
---@return dee.Step
function props.sparks(color)
  return { particles = { color = color, count = 14, size = 0.09, speed = 3, lifetime = 0.6, gravity = 6 } }
end

return props
