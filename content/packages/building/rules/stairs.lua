-- Stairs are furniture that also takes the cells above it, as a stairwell. They climb the way that they face.

local Plan = require("building.plan")
local grid = require("building.grid")
local support = require("building.support")

local STEPS, LENGTH_M = 12, 4
-- A riser that lies exactly between two cells of a navmesh cuts it, and whole metres often do.
local SETBACK_M = 0.013

local stairs = {}

---@class PlotStairs: Furniture
local PlotStairs = dee.class("PlotStairs", { extends = "Furniture" })

PlotStairs:verb("sell", {
  when = function(self, actor)
    local allowed, reason = dee.super(PlotStairs, "sell").when(self, actor)
    if not allowed then
      return false, reason
    end
    local plan = Plan.new(self.plot)
    plan:give_up_stairwell(self)
    return support.check(plan).problem == nil, plan.problem
  end,
})

---@param height number a plot's `storey_height`
---@return dee.Shape flight 1 m wide and 4 m long
function stairs.shape(height)
  local steps, tread = {}, LENGTH_M / STEPS
  for step = 1, STEPS do
    local top, foot = height * step / STEPS, LENGTH_M / 2 - (step - 1) * tread - SETBACK_M
    local depth = math.min(tread, foot + LENGTH_M / 2)
    steps[step] = { box = { 1, top, depth }, at = { 0, (top - height) / 2, foot - depth / 2 } }
  end
  return { compound = steps }
end

dee.entity("plot_stairs", {
  conceptual = "PlotStairs",
  dynamic = { kind = "fixed", shape = stairs.shape(grid.STOREY_M) },
  visual = { color = "#b08a5a", label = "Stairs" },
})

return stairs
