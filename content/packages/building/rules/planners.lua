-- Makes a plan for each of a builder's verbs. None of these changes anything.

local Plan = require("building.plan")
local grid = require("building.grid")
local support = require("building.support")

local key, round = grid.key, grid.round

local OUTLINE_THICKNESS_M = 0.24
local OUTLINE_FLOOR_M = 0.1

---@class BuildOrder
---@field kind string?
---@field at dee.Point?
---@field from dee.Point?
---@field to dee.Point?
---@field yaw number?
---@field storey integer
---@field object Furniture? one that is being moved

---@type table<string, fun(plot: Plot, order: BuildOrder): Plan>
local planners = {}

---@param plot Plot
---@param kind string
---@return boolean
local function is_too_tall(plot, kind)
  local size = dee.type(kind).size
  return size ~= nil and size.y > plot.storey_height - grid.SLAB_M
end

---Forbids a floor or a roof at this cell if furniture from the storey below would poke through it.
---@param plan Plan
---@param x integer
---@param z integer
---@param storey integer
local function keep_headroom(plan, x, z, storey)
  local below = plan.plot.objects[key(x, z, storey - 1)]
  if below and below.storey == storey - 1 and is_too_tall(plan.plot, below.type) then
    plan:forbid("Something below is too tall.")
  end
end

-- Furniture and stairs

---@param kind string
---@return boolean
local function is_stairs(kind)
  for _, stairs in ipairs(dee.types("PlotStairs")) do
    if stairs == kind then
      return true
    end
  end
  return false
end

---Takes a rectangle of cells for one object.
---@param plan Plan
---@param area integer[] x, z, width and depth
---@param storey integer
---@param object Furniture?
local function take_cells(plan, area, storey, object)
  local x, z, width, depth = table.unpack(area)
  for i = x, x + width - 1 do
    for j = z, z + depth - 1 do
      local cell = key(i, j, storey)
      if (plan.plot.objects[cell] or object) ~= object then
        plan:forbid("Something is there already.")
      elseif
        (i > x and plan:has("walls", key(i, j, storey, "z")))
        or (j > z and plan:has("walls", key(i, j, storey, "x")))
      then
        plan:forbid("A wall is in the way.")
      end
      table.insert(plan.cells, cell)
    end
  end
end

---Opens the floor or roof above stairs, which climb the way that they face.
---@param plan Plan
---@param area integer[]
---@param storey integer
---@param yaw number
---@param stairs Furniture? if they stand somewhere already
local function open_stairwell(plan, area, storey, yaw, stairs)
  if storey == plan.plot:top_storey() then
    return plan:forbid("There can be no storey above this one.")
  end
  local x, z, width, depth = table.unpack(area)
  local up = { round(-math.sin(math.rad(yaw))), round(-math.cos(math.rad(yaw))) }
  for level, step in pairs({ [storey] = { -up[1], -up[2] }, [storey + 1] = up }) do
    local i, j = step[1] > 0 and x + width - 1 or x, step[2] > 0 and z + depth - 1 or z
    local wall = plan:piece("walls", grid.edge_crossed(i, j, level, step))
    local is_on_plot = Plan.new(plan.plot):keep_within(i + step[1], j + step[2], 1, 1, level)
    if not is_on_plot or (wall and not wall:is("doorway")) then
      plan:forbid("Stairs need a way on and off at both ends.")
    end
  end
  local first = #plan.cells + 1
  take_cells(plan, area, storey + 1, stairs)
  if stairs then
    plan:give_up_stairwell(stairs)
  end
  for index = first, #plan.cells do
    local cell = plan.cells[index]
    plan.planned.stairwells[cell] = true
    plan:remove("floors", cell)
    plan:remove("roof_tiles", cell)
  end
end

function planners.furnish(plot, order)
  local plan, kind, storey = Plan.new(plot), assert(order.kind), order.storey
  local yaw, size = round((order.yaw or 0) / 90) * 90 % 360, dee.type(kind).size or dee.vector(1, 0, 1)
  local x, z, width, depth = plot:cells_under(kind, assert(order.at), yaw)
  local box = yaw % 180 == 0 and { width, size.y, depth } or { depth, size.y, width }
  plan:draw(x + width / 2, z + depth / 2, storey, box, yaw)
  if not plan:keep_within(x, z, width, depth, storey) then
    return plan
  end
  take_cells(plan, { x, z, width, depth }, storey, order.object)
  local climbs = is_stairs(kind)
  for _, cell in ipairs(plan.cells) do
    local i, j = grid.parse(cell)
    local above = key(i, j, storey + 1)
    if storey > 0 and not plan:has("floors", cell) then
      plan:forbid("There is no floor there.")
    elseif not climbs and (plan:has("floors", above) or plan:has("roof_tiles", above)) then
      if is_too_tall(plot, kind) then
        plan:forbid("It is too tall to go indoors.")
      end
    end
  end
  if climbs then
    open_stairwell(plan, { x, z, width, depth }, storey, yaw, order.object)
  end
  return support.check(plan)
end

-- Walls, doors and windows

---@param plan Plan
---@param x integer
---@param z integer
---@param storey integer
---@param along "x"|"z"
---@param length integer
local function draw_wall_outline(plan, x, z, storey, along, length)
  local size = { length, dee.type(plan.plot.wall_type).size.y + 0.1, OUTLINE_THICKNESS_M }
  if along == "x" then
    plan:draw(x + length / 2, z, storey, size)
  else
    plan:draw(x, z + length / 2, storey, size, 90)
  end
end

---Draws along whichever axis the points are further apart on. Doors and windows that are there stay.
function planners.draw_wall(plot, order)
  local plan, storey = Plan.new(plot), order.storey
  local x, z = plot:measure(assert(order.from))
  local far_x, far_z = plot:measure(assert(order.to))
  local along = math.abs(far_x - x) >= math.abs(far_z - z) and "x" or "z"
  local dx, dz = along == "x" and 1 or 0, along == "z" and 1 or 0
  local length = math.abs(dx == 1 and round(far_x) - round(x) or round(far_z) - round(z))
  x, z = round(dx == 1 and math.min(x, far_x) or x), round(dz == 1 and math.min(z, far_z) or z)
  if length == 0 then
    return plan:forbid("A wall is at least a metre long.")
  end
  draw_wall_outline(plan, x, z, storey, along, length)
  if not plan:keep_within(x, z, dx * length, dz * length, storey) then
    return plan
  end
  for step = 0, length - 1 do
    local i, j = x + dx * step, z + dz * step
    if not plan:has("walls", key(i, j, storey, along)) then
      local cell, other = grid.cells_beside(i, j, storey, along)
      if plot.objects[cell] and plot.objects[cell] == plot.objects[other] then
        plan:forbid("Furniture is in the way.")
      end
      plan:build("walls", key(i, j, storey, along), order.kind or plot.wall_type)
    end
  end
  return support.check(plan)
end

---A planner for the metre of wall nearest to a point.
---@param change fun(plan: Plan, edge: string, old: Piece, order: BuildOrder)
local function at_nearest_wall(change)
  return function(plot, order)
    local plan, storey = Plan.new(plot), order.storey
    local x, z = plot:measure(order.at)
    local edges = { { math.floor(x), round(z), "x" }, { round(x), math.floor(z), "z" } }
    if math.abs(z - round(z)) > math.abs(x - round(x)) then
      edges = { edges[2], edges[1] }
    end
    for _, edge in ipairs(edges) do
      local place = key(edge[1], edge[2], storey, edge[3])
      local old = plan:piece("walls", place)
      if old then
        draw_wall_outline(plan, edge[1], edge[2], storey, edge[3], 1)
        change(plan, place, old, order)
        return support.check(plan)
      end
    end
    draw_wall_outline(plan, edges[1][1], edges[1][2], storey, edges[1][3], 1)
    return plan:forbid("There is no wall there.")
  end
end

planners.cut_doorway = at_nearest_wall(function(plan, edge)
  plan:build("walls", edge, plan.plot.doorway_type)
end)

planners.remove_wall = at_nearest_wall(function(plan, edge)
  plan:remove("walls", edge)
end)

planners.fit_in_wall = at_nearest_wall(function(plan, edge, old, order)
  local wall = not old:is("doorway") and old.type or nil
  if old:is("PlotFitting") then
    wall = old.in_place_of
  end
  plan:build("walls", edge, assert(order.kind), { in_place_of = wall })
  if old.type == order.kind then
    plan:forbid("There is one there already.")
  end
end)

planners.wall_up = at_nearest_wall(function(plan, edge, old)
  local is_fitting = old:is("PlotFitting")
  if not (is_fitting or old:is("doorway")) then
    plan:forbid("There is no door or window there.")
  end
  local wall = is_fitting and old.in_place_of
  plan:build("walls", edge, wall and dee.type(wall) and wall or plan.plot.wall_type)
  -- The wall was paid for when it was first built.
  plan.cost = 0
end)

-- Floors

---A planner for each cell of the rectangle between two points.
---@param change fun(plan: Plan, x: integer, z: integer, order: BuildOrder)
local function over_rectangle(change)
  return function(plot, order)
    local plan = Plan.new(plot)
    local x, z = plot:measure(order.from)
    local far_x, far_z = plot:measure(order.to)
    local left, near = math.floor(math.min(x, far_x)), math.floor(math.min(z, far_z))
    local width, depth = math.floor(math.max(x, far_x)) - left + 1, math.floor(math.max(z, far_z)) - near + 1
    plan:draw(left + width / 2, near + depth / 2, order.storey, { width, OUTLINE_FLOOR_M, depth })
    if plan:keep_within(left, near, width, depth, order.storey) then
      for i = left, left + width - 1 do
        for j = near, near + depth - 1 do
          change(plan, i, j, order)
        end
      end
    end
    return support.check(plan)
  end
end

---An upper floor takes the place of a roof, and leaves stairwells open.
planners.lay_floor = over_rectangle(function(plan, x, z, order)
  local cell = key(x, z, order.storey)
  if order.storey > 0 then
    if plan:is_stairwell(cell) then
      return
    end
    keep_headroom(plan, x, z, order.storey)
    plan:remove("roof_tiles", cell)
  end
  plan:build("floors", cell, assert(order.kind))
end)

local take_up_tiles = over_rectangle(function(plan, x, z, order)
  local cell = key(x, z, order.storey)
  if order.storey > 0 and plan.plot.objects[cell] and plan:has("floors", cell) then
    plan:forbid("Furniture stands on it.")
  end
  plan:remove("floors", cell)
end)

function planners.remove_floor(plot, order)
  local plan = take_up_tiles(plot, order)
  return plan.steps[1] and plan or plan:forbid("There is no floor there.")
end

-- Roofs

---Outlines the cells of a plan's steps, with a box for each run along x.
---@param plan Plan
local function draw_roof_outline(plan)
  local planned = plan.planned.roof_tiles
  for cell in pairs(planned) do
    local x, z, storey = grid.parse(cell)
    if planned[key(x - 1, z, storey)] == nil then
      local length = 1
      while planned[key(x + length, z, storey)] ~= nil do
        length = length + 1
      end
      plan:draw(x + length / 2, z + 0.5, storey, { length, OUTLINE_FLOOR_M, 1 })
    end
  end
end

---A planner for each cell above the highest room at a point.
---@param change fun(plan: Plan, x: integer, z: integer, storey: integer, order: BuildOrder)
---@param if_nothing string the refusal if no cell changes
local function over_room(change, if_nothing)
  return function(plot, order)
    local plan = Plan.new(plot)
    local x, z = plot:measure(order.at)
    x, z = math.floor(x), math.floor(z)
    for storey = plan:keep_within(x, z, 1, 1, 0) and plot:top_storey() or -1, 0, -1 do
      local cells, is_room = support.area_around(plan, x, z, storey)
      if is_room then
        for _, cell in ipairs(cells) do
          change(plan, cell[1], cell[2], storey + 1, order)
        end
        if not support.check(plan).problem then
          draw_roof_outline(plan)
        end
        return plan.steps[1] and plan or plan:forbid(if_nothing)
      elseif plan:has("floors", key(x, z, storey)) then
        break
      end
    end
    return plan:forbid("A roof needs a room with walls all round.")
  end
end

planners.put_roof = over_room(function(plan, x, z, storey, order)
  local cell = key(x, z, storey)
  if not (plan:has("floors", cell) or plan:is_stairwell(cell)) then
    keep_headroom(plan, x, z, storey)
    plan:build("roof_tiles", cell, assert(order.kind))
  end
end, "That room is covered already.")

planners.remove_roof = over_room(function(plan, x, z, storey)
  plan:remove("roof_tiles", key(x, z, storey))
end, "There is no roof there.")

return planners
