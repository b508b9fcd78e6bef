-- What follows from a building, and is neither bought nor sold: the slabs under upper floors, the tops of low
-- walls that carry something, and the sensors of the cutaway view.

local Plan = require("building.plan")
local cutaway = require("building.cutaway")
local grid = require("building.grid")

local framing = {}

---@alias FramingPart { kind: string, at: dee.Vector, yaw: number?, storey: integer }

---@param now Plan
---@param edge string
---@return boolean
local function carries_something(now, edge)
  local x, z, storey, along = grid.parse(edge)
  for _, cell in ipairs({ grid.cells_beside(x, z, storey + 1, along) }) do
    if now:has("floors", cell) or now:has("roof_tiles", cell) then
      return true
    end
  end
  return now:has("walls", grid.key(x, z, storey + 1, along))
end

---@param plot Plot
---@return table<string, FramingPart> parts by their type and place
local function wanted_by(plot)
  local wanted, now, blocks = {}, Plan.new(plot), {}
  for _, map in ipairs({ "floors", "roof_tiles", "walls" }) do
    for key, piece in pairs(plot[map]) do
      local storey = grid.storey_of(key)
      if storey > 0 then
        local x, z = grid.parse(key)
        blocks[grid.key(x // cutaway.BLOCK_M, z // cutaway.BLOCK_M, 0)] = true
      end
      if map == "floors" and storey > 0 and piece:exists() then
        wanted["slab " .. key] =
          { kind = "plot_slab", at = Plan.pose(plot, "roof_tiles", key), storey = storey }
      elseif map == "walls" and piece:exists() and piece.top_type and carries_something(now, key) then
        local at, yaw = Plan.pose(plot, map, key)
        wanted[piece.top_type .. " " .. key] =
          { kind = piece.top_type, at = at, yaw = yaw, storey = storey + 1 }
      end
    end
  end
  for block in pairs(plot.cutaway and blocks or {}) do
    local x, z = grid.parse(block)
    for storey = 0, plot:top_storey() do
      local height = storey * plot.storey_height + cutaway.SENSOR_HEIGHT_M / 2
      local at = plot.corner + { (x + 0.5) * cutaway.BLOCK_M, height, (z + 0.5) * cutaway.BLOCK_M }
      wanted["sensor " .. grid.key(x, z, storey)] = { kind = "plot_storey_sensor", at = at, storey = storey }
    end
  end
  return wanted
end

---@param plot Plot
function framing.update(plot)
  local wanted, unwanted = wanted_by(plot), {}
  for name in pairs(plot.framing) do
    unwanted[#unwanted + 1] = not wanted[name] and name or nil
  end
  for _, name in ipairs(unwanted) do
    if plot.framing[name]:exists() then
      plot.framing[name]:destroy()
    end
    plot.framing[name] = nil
  end
  for name, part in pairs(wanted) do
    if not plot.framing[name] then
      plot.framing[name] = dee.spawn(part.kind, { at = part.at, yaw = part.yaw, world = plot.world })
      dee.notify(plot.framing[name], "on_storey_reached", plot, part.storey)
    end
  end
end

dee.entity("plot_slab", {
  conceptual = "Overhead",
  dynamic = { kind = "fixed", shape = { box = { 1, grid.SLAB_M, 1 } } },
  visual = { color = "#faf7f0", label = "Floor", states = cutaway.states() },
})

return framing
