-- A change to a plot, worked out before it is made: what it builds and removes, what it costs, and why it is
-- not allowed. A preview shows the same plan that building carries out, so the two cannot disagree.

local grid = require("building.grid")

local FLOOR_HEIGHT_M = 0.01

---@alias PlotMap "walls"|"floors"|"roof_tiles"

---@class PlanStep
---@field map PlotMap
---@field key string
---@field kind string|false false removes what is there
---@field old Piece? what it takes the place of
---@field fields table<string, any>?

---@class PlanBox
---@field at dee.Vector its centre, from the plot's corner
---@field size number[]
---@field yaw number?

---@class Plan
---@field plot Plot
---@field problem string? the first reason that it is not allowed
---@field cost integer
---@field prices table<string, integer> by type
---@field steps PlanStep[]
---@field planned table<string, table<string, boolean>> by map and key, whether something will be there
---@field cells string[] those that a piece of furniture takes
---@field outline PlanBox[] what a preview draws
local Plan = {}
Plan.__index = Plan

---@param plot Plot
---@return Plan
function Plan.new(plot)
  local planned = { walls = {}, floors = {}, roof_tiles = {}, stairwells = {} }
  return setmetatable(
    { plot = plot, cost = 0, prices = {}, steps = {}, planned = planned, cells = {}, outline = {} },
    Plan
  )
end

---@param reason string
---@return Plan self
function Plan:forbid(reason)
  self.problem = self.problem or reason
  return self
end

---Forbids a rectangle of cells, or with no width or depth a line, that is not all on the plot.
---@param x integer
---@param z integer
---@param width integer
---@param depth integer
---@param storey integer
---@return boolean is_within
function Plan:keep_within(x, z, width, depth, storey)
  local plot = self.plot
  if x < 0 or z < 0 or x + width > plot.width or z + depth > plot.depth then
    self:forbid("That is outside the plot.")
  elseif storey < 0 or storey > plot:top_storey() then
    self:forbid("This plot has no such storey.")
  else
    return true
  end
  return false
end

---@param map PlotMap
---@param key string
---@return Piece? piece what is there now
function Plan:piece(map, key)
  local piece = self.plot[map][key]
  return piece and piece:exists() and piece or nil
end

---@param map PlotMap
---@param key string
---@return boolean has whether something will be there afterward
function Plan:has(map, key)
  local planned = self.planned[map][key]
  return planned or (planned == nil and self:piece(map, key) ~= nil)
end

---Stairs take the cells above them too.
---@param key string
---@return boolean is_stairwell afterward
function Plan:is_stairwell(key)
  local planned, object = self.planned.stairwells[key], self.plot.objects[key]
  if planned ~= nil then
    return planned
  end
  return object ~= nil and object:is("PlotStairs") and object.storey < grid.storey_of(key)
end

---@param stairs Furniture that are to be moved or sold
function Plan:give_up_stairwell(stairs)
  for _, cell in ipairs(stairs.cells) do
    if grid.storey_of(cell) > stairs.storey then
      self.planned.stairwells[cell] = false
    end
  end
end

---Builds a piece, unless one of that type is there already.
---@param map PlotMap
---@param key string
---@param kind string
---@param fields? table<string, any>
function Plan:build(map, key, kind, fields)
  self.prices[kind] = self.prices[kind] or dee.type(kind).fields.price
  local price, old = self.prices[kind], self:piece(map, key)
  if grid.storey_of(key) > 0 and dee.type(kind .. "_upstairs") then
    kind = kind .. "_upstairs"
  end
  if not old or old.type ~= kind then
    table.insert(self.steps, { map = map, key = key, kind = kind, fields = fields, old = old })
    self.planned[map][key], self.cost = true, self.cost + price
  end
end

---@param map PlotMap
---@param key string
function Plan:remove(map, key)
  local old = self:piece(map, key)
  if old then
    table.insert(self.steps, { map = map, key = key, kind = false, old = old })
    self.planned[map][key] = false
  end
end

---Adds a box that stands on a storey's floor to the outline.
---@param x number
---@param z number of its middle
---@param storey integer
---@param size number[]
---@param yaw? number
function Plan:draw(x, z, storey, size, yaw)
  local at = dee.vector(x, storey * self.plot.storey_height + size[2] / 2, z)
  table.insert(self.outline, { at = at, size = size, yaw = yaw })
end

---@param builder dee.Entity
---@return integer coins that the builder gets back for the pieces that go
function Plan:refund_for(builder)
  local coins = 0
  for _, step in ipairs(self.steps) do
    local old = step.old
    if old and old:is("RefundedPiece") and old.bought_by == builder then
      coins = coins + old:resale_price()
    end
  end
  return coins
end

---@param plot Plot
---@param map PlotMap
---@param key string
---@return dee.Vector centre of the piece for that place
---@return number yaw
function Plan.pose(plot, map, key)
  local x, z, storey, along = grid.parse(key)
  local y, yaw = storey > 0 and storey * plot.storey_height or 0, along == "z" and 90 or 0
  if map == "walls" then
    y = y + dee.type(plot.wall_type).size.y / 2
  else
    y = y + (map == "floors" and FLOOR_HEIGHT_M or -grid.SLAB_M / 2)
  end
  return plot:floor_corner() + { x + (along == "z" and 0 or 0.5), y, z + (along == "x" and 0 or 0.5) }, yaw
end

---Makes the change, or refuses. It takes no payment.
---@param buyer? Builder who is refunded when the new pieces go
function Plan:carry_out(buyer)
  if self.problem then
    dee.refuse(self.problem)
  end
  local plot, built = self.plot, 0
  local world = plot.world
  for _, step in ipairs(self.steps) do
    local piece, storey = nil, grid.storey_of(step.key)
    if step.old then
      step.old:demolish()
    end
    if step.kind then
      local at, yaw = Plan.pose(plot, step.map, step.key)
      piece = dee.spawn(step.kind, { at = at, yaw = yaw, world = world, fields = step.fields })
      built = built + 1
      if step.map ~= "floors" then
        dee.notify(piece, "on_built_into", plot, step.key, buyer)
      end
      if storey > 0 then
        plot.built_upward = true
        dee.notify(piece, "on_storey_reached", plot, storey)
      end
    end
    plot[step.map][step.key] = piece
  end
  plot.pieces_built = plot.pieces_built + built
end

return Plan
