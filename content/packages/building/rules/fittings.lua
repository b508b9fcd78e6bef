-- Doors and windows, each of which takes the place of a metre of wall.

local Plan = require("building.plan")
local cutaway = require("building.cutaway")
local grid = require("building.grid")

local SWING_S = 0.25
local HINGE_M = 0.45 -- from the middle of the door
local LEAF_HEIGHT_M = 2.1

---@class PlotFitting: RefundedPiece
---@field plot Plot?
---@field edge string
---@field in_place_of string? the type of wall that taking it out puts back
local PlotFitting = dee.class("PlotFitting", {
  extends = "RefundedPiece",
  fields = { plot = { type = "entity" }, edge = { default = "" }, in_place_of = { type = "string" } },
})

---@param plot Plot
---@param edge string
---@param buyer Builder?
function PlotFitting:on_built_into(plot, edge, buyer)
  dee.super(PlotFitting).on_built_into(self, plot, edge, buyer)
  self.plot, self.edge = plot, edge
end

---@return dee.Vector foot its middle, at floor height
---@return number yaw
---@return integer storey
function PlotFitting:footing()
  local plot, storey = assert(self.plot), grid.storey_of(self.edge)
  local at, yaw = Plan.pose(plot, "walls", self.edge)
  return dee.vector(at.x, plot.corner.y + storey * plot.storey_height, at.z), yaw, storey
end

---A door is a frame, and a leaf that swings open for whoever comes near. The leaf is not solid, so paths lead
---through it and it never waits for anyone. A locked door has an unseen, solid bolt.
---@class PlotDoor: PlotFitting
---@field leaf_type string
---@field leaf PlotDoorLeaf?
---@field bolt dee.Entity?
local PlotDoor = dee.class("PlotDoor", {
  extends = "PlotFitting",
  fields = {
    leaf_type = { default = "plot_door_leaf" },
    leaf = { type = "entity" },
    bolt = { type = "entity" },
  },
})

---@param plot Plot
---@param edge string
---@param buyer Builder?
function PlotDoor:on_built_into(plot, edge, buyer)
  dee.super(PlotDoor).on_built_into(self, plot, edge, buyer)
  local foot, yaw, storey = self:footing()
  local hinge = foot + (yaw == 0 and { -HINGE_M, 0, 0 } or { 0, 0, HINGE_M })
  local leaf =
    dee.spawn(self.leaf_type, { at = hinge, yaw = yaw, world = plot.world, fields = { door = self } })
  self.leaf = leaf --[[@as PlotDoorLeaf]]
  self.leaf:on_storey_reached(plot, storey)
end

function PlotDoor:on_destroy()
  for _, part in pairs({ self.leaf, self.bolt }) do
    if part:exists() then
      part:destroy()
    end
  end
end

---@param locked boolean
function PlotDoor:set_locked(locked)
  if locked and not self.bolt then
    local foot, yaw = self:footing()
    local at = foot + { 0, LEAF_HEIGHT_M / 2, 0 }
    self.bolt = dee.spawn("plot_door_bolt", { at = at, yaw = yaw, world = self.world })
  elseif not locked and self.bolt then
    self.bolt:destroy()
    self.bolt = nil
  end
  self.leaf:swing()
end

---@class PlotDoorLeaf: Overhead
---@field door PlotDoor
---@field open boolean
---@field callers table<dee.Entity, true> the characters that are near it
local PlotDoorLeaf = dee.class("PlotDoorLeaf", {
  mixins = { "Overhead" },
  fields = {
    door = { type = "entity" },
    open = { default = false, see = "all" },
    callers = { default = {} },
  },
})

function PlotDoorLeaf:swing()
  local open = next(self.callers) ~= nil and not self.door.bolt
  if self.open and not open then
    self.look:play({ { turn = 90, seconds = 0 }, { turn = -90, seconds = SWING_S } })
  end
  self.open = open
end

function PlotDoorLeaf:on_enter(other)
  if other:exists() and other.body:get("jump") then
    self.callers[other] = true
    self:swing()
  end
end

function PlotDoorLeaf:on_leave(other)
  self.callers[other] = nil
  self:swing()
end

-- A click may land on a door's frame or on its leaf, so both have its verbs.

---@param clicked dee.Entity
---@return dee.Entity fitting
local function fitting_of(clicked)
  return clicked:is("PlotDoorLeaf") and clicked.door or clicked
end

---@param clicked dee.Entity
---@param actor dee.Entity
local function is_theirs(clicked, actor)
  local plot = fitting_of(clicked).plot
  return plot ~= nil and plot:exists() and actor:is("Builder") and plot:admits(actor), "It is not yours."
end

for _, class in ipairs({ PlotFitting, PlotDoorLeaf }) do
  class:verb("take_out", {
    range = "any",
    when = is_theirs,
    run = function(clicked)
      local fitting = fitting_of(clicked)
      local foot, _, storey = fitting:footing()
      fitting.plot:wall_up(foot, storey)
    end,
  })
end

for _, class in ipairs({ PlotDoor, PlotDoorLeaf }) do
  for verb, locks in pairs({ lock = true, unlock = false }) do
    class:verb(verb, {
      range = "any",
      when = function(clicked, actor)
        if (fitting_of(clicked).bolt ~= nil) == locks then
          return false, locks and "It is locked already." or "It is not locked."
        end
        return is_theirs(clicked, actor)
      end,
      run = function(clicked)
        fitting_of(clicked):set_locked(locks)
      end,
    })
  end
end

dee.entity("plot_door", {
  extends = "doorway",
  conceptual = "PlotDoor",
  fields = { price = 0 },
  visual = { label = "Door", states = cutaway.states() },
})

local MIDDLE = { HINGE_M, LEAF_HEIGHT_M / 2, 0 }

dee.entity("plot_door_leaf", {
  conceptual = "PlotDoorLeaf",
  dynamic = { kind = "sensor", shape = { compound = { { box = { 0.8, 1.8, 2 }, at = MIDDLE } } } },
  visual = {
    label = "Door",
    color = "#8a5a2b",
    shape = { compound = { { box = { 2 * HINGE_M, LEAF_HEIGHT_M, 0.05 }, at = MIDDLE } } },
    states = { { field = "open", play = { turn = 90, seconds = SWING_S } }, table.unpack(cutaway.states()) },
  },
})

dee.entity("plot_door_bolt", { dynamic = { kind = "fixed", shape = { box = { 1, LEAF_HEIGHT_M, 0.1 } } } })

dee.entity("plot_window", {
  extends = "wall",
  conceptual = "PlotFitting",
  fields = { price = 0 },
  visual = {
    label = "Window",
    shape = {
      compound = {
        { box = { 1, 1, 0.1 }, at = { 0, -0.8, 0 } },
        { box = { 1, 0.5, 0.1 }, at = { 0, 1.05, 0 } },
      },
    },
    parts = { glass = { shape = { box = { 1, 1.1, 0.02 } }, offset = { 0, 0.25, 0 }, color = "#bfe3f566" } },
    states = cutaway.states(),
  },
})
