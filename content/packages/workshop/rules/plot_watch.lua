-- Knows which players are on a plot, which is all that the scripts there may sense. It is kept inside the
-- plot's own entity, so it ends with that.

---@class Creation
local Creation = require("workshop.creation")

local SENSOR_SIDES_M = { 1, 2, 4, 8, 16, 32 }
local SENSOR_HEIGHT_M = 14
-- A body that touches a sensor this far inside the edge has its middle on the plot.
local INSET_M = 0.5
local MOST_LISTENERS = 16

---@class PlotWatch: dee.Class
---@field plot Plot
---@field sensors dee.Entity[]
---@field covered string the land that the sensors were laid out for
---@field visitors table<dee.Entity, integer> how many of the sensors each is in
local PlotWatch = dee.class("PlotWatch", {
  fields = {
    plot = { type = "entity", index = true },
    sensors = { default = {} },
    covered = { default = "" },
    visitors = { default = {} },
  },
})

dee.entity("plot_watch", { conceptual = "PlotWatch" })

---@return PlotWatch
function Creation:plot_watch()
  local plot = self.plot
  return dee.where("PlotWatch", "plot", plot)[1]
    or dee.spawn("plot_watch", { holder = plot, fields = { plot = plot } }) --[[@as PlotWatch]]
end

---@param length number
---@param side number
---@return number[] middles of the fewest squares that cover the plot's length, less its insets
local function middles(length, side)
  local inner = math.max(side, length - 2 * INSET_M)
  local count, list = math.ceil(inner / side), {}
  for index = 1, count do
    list[index] = (length - inner + side) / 2 + (index - 1) * (inner - side) / math.max(1, count - 1)
  end
  return list
end

function PlotWatch:remove_sensors()
  for _, sensor in ipairs(self.sensors) do
    if sensor:exists() then
      sensor:destroy()
    end
  end
  self.sensors = {}
end

---A body's shape belongs to its type, so a plot of any size is covered with squares that overlap.
function PlotWatch:spread_sensors()
  local plot = self.plot
  local land = ("%s %d %d"):format(plot.corner, plot.width, plot.depth)
  if self.covered == land then
    return
  end
  self:remove_sensors()
  self.covered = land
  local side = SENSOR_SIDES_M[1]
  for _, larger in ipairs(SENSOR_SIDES_M) do
    side = larger <= math.min(plot.width, plot.depth) - 2 * INSET_M and larger or side
  end
  for _, x in ipairs(middles(plot.width, side)) do
    for _, z in ipairs(middles(plot.depth, side)) do
      local at = plot.corner + { x, SENSOR_HEIGHT_M / 2, z }
      local options = { at = at, world = plot.world, fields = { watch = self } }
      table.insert(self.sensors, dee.spawn("plot_sensor_" .. side, options))
    end
  end
end

---@return boolean
function PlotWatch:has_visitors()
  return next(self.visitors) ~= nil
end

---@param index "greets_on"|"hears_on"
---@param handler string
---@param visitor dee.Entity
---@param text? string
function PlotWatch:tell_scripts(index, handler, visitor, text)
  for count, creation in ipairs(dee.where("Creation", index, self.plot)) do
    if count > MOST_LISTENERS then
      break
    end
    creation:post_visit(handler, visitor, text)
  end
end

---@param player Maker
---@param change 1|-1
function PlotWatch:count(player, change)
  local count = (self.visitors[player] or 0) + change
  self.visitors[player] = count > 0 and count or nil
  if count == 1 and change == 1 then
    player.plot_visited = self
    for _, creation in ipairs(dee.where("Creation", "sleeps_on", self.plot)) do
      creation:wind()
    end
    self:tell_scripts("greets_on", "on_enter", player)
  elseif count <= 0 and player:exists() and player.plot_visited == self then
    player.plot_visited = nil
  end
end

function PlotWatch:on_plot_cleared()
  self:destroy()
end

function PlotWatch:on_destroy()
  self:remove_sensors()
  for _, creation in ipairs(dee.where("Creation", "plot", self.plot)) do
    creation:return_to_owner()
  end
end

---@class PlotSensor: dee.Class
---@field watch PlotWatch
local PlotSensor = dee.class("PlotSensor", { fields = { watch = { type = "entity" } } })

function PlotSensor:on_enter(other)
  if other:exists() and other:is("Maker") and self.watch:exists() then
    self.watch:count(other, 1)
  end
end

function PlotSensor:on_leave(other)
  if self.watch:exists() and self.watch.visitors[other] then
    self.watch:count(other, -1)
  end
end

for _, side in ipairs(SENSOR_SIDES_M) do
  dee.entity("plot_sensor_" .. side, {
    conceptual = "PlotSensor",
    dynamic = { kind = "sensor", shape = { box = { side, SENSOR_HEIGHT_M, side } } },
  })
end
