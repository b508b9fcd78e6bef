-- Levels a rectangle of land and nothing beside it. One wide brush would bury the neighbours' walls.

local levelling = {}

-- The land has a height at each whole metre. This brush levels three by three of them, and moves no other.
local BRUSH_RADIUS_M = 2
local BRUSH_WIDTH_M = 3

---@param from number
---@param to number
---@return integer[] centres of the brushes that cover the whole metres around this span
local function brush_centres(from, to)
  local centres, last = {}, math.ceil(to) - 1
  for centre = math.floor(from) + 1, last - 1, BRUSH_WIDTH_M do
    table.insert(centres, centre)
  end
  table.insert(centres, last)
  return centres
end

---@param world dee.World
---@param corner dee.Vector with the lowest x and z
---@param width number
---@param depth number
---@return number height that of its middle, which all of it now has
function levelling.level(world, corner, width, depth)
  local height = world:height(corner.x + width / 2, corner.z + depth / 2)
  for _, x in ipairs(brush_centres(corner.x, corner.x + width)) do
    for _, z in ipairs(brush_centres(corner.z, corner.z + depth)) do
      world:sculpt({ at = { x, 0, z }, radius = BRUSH_RADIUS_M, level = height })
    end
  end
  return height
end

return levelling
