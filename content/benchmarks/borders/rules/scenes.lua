-- The scenes of `dee bench borders`. Each is built round a site on the border between two zones or, if
-- `corner`, where four meet, and returns the bodies to watch. Nothing is random, so that runs can be
-- compared.

---@class Stagehand: dee.Entity
local Stagehand = dee.class("Stagehand", {})
dee.entity("stagehand", { conceptual = "Stagehand" })

local LINKS, LINK_PITCH = 6, 0.5

--- The way across a border, or through a corner, and the way at right angles to that.
---@param corner boolean
---@return dee.Vector along, dee.Vector across
local function bearings(corner)
  local angle = corner and math.pi / 4 or 0
  return dee.vector(math.cos(angle), 0, math.sin(angle)), dee.vector(-math.sin(angle), 0, math.cos(angle))
end

---@param metres number
local function up(metres)
  return dee.vector(0, metres, 0)
end

--- A number from -1 to 1 that looks random.
---@param index integer
local function scatter(index)
  return (math.sin(index * 12.9898) * 43758.5453) % 2 - 1
end

--- Two balls that meet head on at the site, in empty space.
---@param site dee.Vector
---@param corner boolean
function Stagehand:balls(site, corner)
  local along = bearings(corner)
  return {
    dee.spawn("light_ball", { world = "space", at = site - along * 2.5, velocity = along * 4 }),
    dee.spawn("heavy_ball", { world = "space", at = site + along * 1.5, velocity = along * -2 }),
  }
end

--- Ten crates, each with its centre in another zone than that of the crate below.
---@param site dee.Vector
---@param corner boolean
function Stagehand:stack(site, corner)
  local crates = {}
  for level = 0, 9 do
    local x = level % 2 == 0 and 0.05 or -0.05
    local z = corner and (level // 2 % 2 == 0 and 0.05 or -0.05) or 0
    table.insert(crates, dee.spawn("crate", { at = site + dee.vector(x, level + 0.5, z) }))
  end
  return crates
end

--- A wall of 55 crates, ten wide at its foot.
---@param site dee.Vector
---@param corner boolean
function Stagehand:pyramid(site, corner)
  local crates = {}
  for level = 0, 9 do
    for column = 0, 9 - level do
      local x = (column - (9 - level) / 2) * 1.05
      local z = corner and (#crates % 2 == 0 and 0.05 or -0.05) or 0
      table.insert(crates, dee.spawn("crate", { at = site + dee.vector(x, level + 0.5, z) }))
    end
  end
  return crates
end

--- A thousand boxes that fall in a heap so narrow that most are within reach of the border.
---@param site dee.Vector
function Stagehand:pour(site)
  local boxes = {}
  for index = 0, 999 do
    local column, row, level = index % 8, index // 8 % 8, index // 64
    local sway = level % 2 == 0 and 0.15 or -0.15
    local x, z = (column - 3.5) * 0.85 + sway, (row - 3.5) * 0.85 + sway
    local at = site + dee.vector(x + 0.05 * scatter(index), 1 + level * 0.8, z + 0.05 * scatter(-index))
    table.insert(boxes, dee.spawn("box", { at = at, yaw = 45 * scatter(index + 1000) }))
  end
  return boxes
end

--- A thousand crates, twice the size, most of which land far from the border.
---@param site dee.Vector
function Stagehand:wide_pour(site)
  local crates = {}
  for index = 0, 999 do
    local column, row, level = index % 10, index // 10 % 10, index // 100
    local sway = level % 2 == 0 and 0.2 or -0.2
    local x, z = (column - 4.5) * 1.6 + sway, (row - 4.5) * 1.6 + sway
    local at = site + dee.vector(x + 0.08 * scatter(index), 1 + level * 1.5, z + 0.08 * scatter(-index))
    table.insert(crates, dee.spawn("crate", { at = at, yaw = 45 * scatter(index + 1000) }))
  end
  return crates
end

--- A ball that waits to be rolled over the site. At a corner it passes through three zones.
---@param site dee.Vector
---@param corner boolean
function Stagehand:rolling_ball(site, corner)
  local along, across = bearings(corner)
  dee.spawn("clock", { name = "clock", at = site - along * 10 + up(10) })
  return { dee.spawn("rolling_ball", { at = site - along * 4.5 + across * 0.6 + up(0.5) }) }
end

--- A chain that hangs just short of the site, and waits to be swung over it.
---@param site dee.Vector
---@param corner boolean
function Stagehand:chain(site, corner)
  local along, across = bearings(corner)
  dee.spawn("clock", { name = "clock", at = site - along * 10 + up(10) })
  local top = site - along * 0.3 + up(5)
  local above, links = dee.spawn("hook", { at = top + up(LINK_PITCH / 2) }), {}
  for index = 1, LINKS do
    local link = dee.spawn("link", { at = top - up((index - 0.5) * LINK_PITCH) })
    local anchor, other_anchor = up(LINK_PITCH / 2), up(-LINK_PITCH / 2)
    link.body:join(above, { kind = "hinge", axis = across, anchor = anchor, other_anchor = other_anchor })
    above, links[index] = link, link
  end
  return links
end

--- Starts the clock, and sends the rolling ball or the chain toward the site.
---@param corner boolean
function Stagehand:release(corner)
  local along = bearings(corner)
  dee.find("clock").body:drive(36, 60)
  for _, ball in ipairs(dee.all("rolling_ball")) do
    ball.body:set_velocity(along * 4)
  end
  for index, link in ipairs(dee.all("link")) do
    link.body:set_velocity(along * (1.6 * (index - 0.5) * LINK_PITCH))
  end
end

--- Asks after every crate, which loads its zone without touching it.
function Stagehand:visit()
  for _, crate in ipairs(dee.all("crate")) do
    crate.body:locate()
  end
end
