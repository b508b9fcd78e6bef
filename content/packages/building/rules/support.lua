-- Finds rooms, and keeps a plan from leaving anything in the air.

local Plan = require("building.plan")
local grid = require("building.grid")

-- Each change upstairs looks at all of these, and must fit in one handler's budget.
local MOST_UPSTAIRS = 1000

local support = {}

---The cells that can be reached from one without crossing a wall. Doors and doorways count as walls.
---@param plan Plan
---@param x integer
---@param z integer
---@param storey integer
---@return integer[][] cells each an x and a z
---@return boolean is_room whether walls surround them
function support.area_around(plan, x, z, storey)
  local width, depth = plan.plot.width, plan.plot.depth
  local cells, seen, is_room, next_cell = { { x, z } }, { [z * width + x] = true }, true, 1
  while cells[next_cell] do
    local here = cells[next_cell]
    for _, step in ipairs(grid.STEPS) do
      local i, j = here[1] + step[1], here[2] + step[2]
      local is_off = i < 0 or j < 0 or i >= width or j >= depth
      local is_new = is_off or not seen[j * width + i]
      if is_new and not plan:has("walls", grid.edge_crossed(here[1], here[2], storey, step)) then
        if is_off then
          is_room = false
        else
          seen[j * width + i], cells[#cells + 1] = true, { i, j }
        end
      end
    end
    next_cell = next_cell + 1
  end
  return cells, is_room
end

---For each map, a test of whether a place above the ground will be held up once the plan is carried out.
---@param plan Plan
---@return table<string, fun(x: integer, z: integer, storey: integer, along: "x"|"z"): boolean>
local function tests_of(plan)
  local rooms, tests = {}, {}

  function tests.roof_tiles(x, z, storey)
    local below = grid.key(x, z, storey - 1)
    if rooms[below] == nil then
      local cells, is_room = support.area_around(plan, x, z, storey - 1)
      for _, cell in ipairs(cells) do
        rooms[grid.key(cell[1], cell[2], storey - 1)] = is_room
      end
    end
    return rooms[below]
  end

  function tests.floors(x, z, storey)
    if tests.roof_tiles(x, z, storey) then
      return true
    end
    for _, step in ipairs(grid.STEPS) do
      if plan:has("walls", grid.edge_crossed(x, z, storey - 1, step)) then
        return true
      end
    end
    return false
  end

  function tests.walls(x, z, storey, along)
    for _, cell in ipairs({ grid.cells_beside(x, z, storey, along) }) do
      if plan:has("floors", cell) or plan:is_stairwell(cell) then
        return true
      end
    end
    return plan:has("walls", grid.key(x, z, storey - 1, along))
  end

  return tests
end

local UNSUPPORTED = {
  floors = "An upper floor must be over a room, or next to the top of a wall.",
  walls = "A wall upstairs must stand on a floor, or on another wall.",
  roof_tiles = "A roof needs a room with walls all round.",
}

local UNDERMINED = {
  floors = "That holds up the floor above.",
  walls = "That holds up a wall.",
  roof_tiles = "That holds up the roof.",
}

---@param plan Plan
---@return boolean
local function builds_too_much(plan)
  local count = 0
  for _, step in ipairs(plan.steps) do
    if grid.storey_of(step.key) > 0 then
      count = count + (step.kind and 1 or 0) - (step.old and 1 or 0)
    end
  end
  if count <= 0 then
    return false
  end
  for map in pairs(UNSUPPORTED) do
    for key in pairs(plan.plot[map]) do
      count = count + math.min(grid.storey_of(key), 1)
    end
  end
  return count > MOST_UPSTAIRS
end

---Forbids a plan that builds in the air, or that takes away what something rests on.
---@param plan Plan
---@return Plan plan
function support.check(plan)
  if plan.problem then
    return plan
  elseif builds_too_much(plan) then
    return plan:forbid(dee.text("A plot may have {n} pieces above the ground.", { n = MOST_UPSTAIRS }))
  end
  local after, removes = tests_of(plan), next(plan.planned.stairwells) ~= nil
  for _, step in ipairs(plan.steps) do
    removes = removes or not step.kind
    if step.kind and grid.storey_of(step.key) > 0 and not after[step.map](grid.parse(step.key)) then
      return plan:forbid(UNSUPPORTED[step.map])
    end
  end
  if not (removes and plan.plot.built_upward) then
    return plan
  end
  -- What a designer's edit has already left in the air must not forbid every other change.
  local before = tests_of(Plan.new(plan.plot))
  for map, reason in pairs(UNDERMINED) do
    for key in pairs(plan.plot[map]) do
      local stays = grid.storey_of(key) > 0 and plan:has(map, key)
      if stays and not after[map](grid.parse(key)) and before[map](grid.parse(key)) then
        return plan:forbid(reason)
      end
    end
  end
  return plan
end

return support
