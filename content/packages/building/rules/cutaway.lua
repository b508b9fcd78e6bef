-- Hides roofs and upper storeys from a player who is under or behind them, and from nobody else.
--
-- A look is the same for everyone, but it can follow a field that only one team is sent. So each player is
-- put on a team for the storey that they view, and each piece on the one team that sees it differently from
-- all the rest. That can tell apart three views: from outdoors, and of two storeys.

local cutaway = { MOST_STOREYS = 2 }

-- Each square of this side that has something overhead gets a sensor on every storey.
cutaway.BLOCK_M = 3
-- Someone on the stairs counts as below until their feet are this high.
cutaway.SENSOR_HEIGHT_M = 1.9

-- How far behind a house of two storeys the top camera loses an avatar.
local MARGIN_M = 3
local ADMIRE_S = 4
local OUTDOORS = "building: outdoors"
local VANISHED = 0.0001

---@param plot Plot
---@param storey integer
---@return string
local function team_viewing(plot, storey)
  return ("building: plot %d, storey %d"):format(plot.id, storey)
end

---The states that make a look vanish. They go last among a visual's states.
---@param also? dee.LookChange what else hides it: a model's parts, and its light, do not shrink with it
---@return dee.State[]
function cutaway.states(also)
  local hidden = { scale = VANISHED, parts = also and also.parts, light = also and also.light }
  return {
    { field = "is_veiled", look = { scale = VANISHED } },
    { field = "for_team", is = "shown", look = { scale = 1 } },
    { field = "for_team", is = "hidden", look = hidden },
  }
end

---Declares the type that is built upstairs in place of a wall, doorway or floor. It is a separate type
---because clients light up whatever has a visible field when it is pointed at, and the ground should not.
---@param kind string
---@param label string
function cutaway.declare_upstairs(kind, label)
  local visual = { label = label, states = cutaway.states() }
  dee.entity(kind .. "_upstairs", { extends = kind, conceptual = "OverheadPiece", visual = visual })
end

---@class Overhead: dee.Class
---@field is_veiled boolean hidden, unless `for_team` shows it
---@field for_team "hidden"|"shown"|nil
local Overhead = dee.class("Overhead", {
  fields = { is_veiled = { default = false, see = "all" }, for_team = { type = "string", see = "team" } },
})

dee.class("OverheadPiece", { extends = "Piece", mixins = { "Overhead" } })

---@param plot Plot?
---@param storey integer
function Overhead:on_storey_reached(plot, storey)
  if plot and plot.cutaway and storey > 0 then
    self.is_veiled, self.for_team = storey > 1, storey > 1 and "shown" or "hidden"
    dee.team(self, storey > 1 and OUTDOORS or team_viewing(plot, 0))
  elseif self.for_team then
    self.is_veiled, self.for_team = false, nil
    dee.team(self, false)
  end
end

-- Who is on which storey

---@class StoreySensor: dee.Class
---@field plot Plot
---@field storey integer
local StoreySensor = dee.class("StoreySensor", {
  fields = { plot = { type = "entity" }, storey = { type = "integer", default = 0 } },
})

---@param plot Plot
---@param storey integer
function StoreySensor:on_storey_reached(plot, storey)
  self.plot, self.storey = plot, storey
end

function StoreySensor:on_enter(other)
  dee.notify(other, "hear_storey_sensor", self, true)
end

function StoreySensor:on_leave(other)
  dee.notify(other, "hear_storey_sensor", self, false)
end

local SENSOR_SIDE_M = cutaway.BLOCK_M + 2 * MARGIN_M

dee.entity("plot_storey_sensor", {
  conceptual = "StoreySensor",
  dynamic = { kind = "sensor", shape = { box = { SENSOR_SIDE_M, cutaway.SENSOR_HEIGHT_M, SENSOR_SIDE_M } } },
})

---@class StoreyWalker: dee.Class
---@field storey_sensors table<StoreySensor, true> those that it is in
local StoreyWalker = dee.class("StoreyWalker", { fields = { storey_sensors = { default = {} } } })

---@return Plot? plot the one whose building it is in or beside
---@return integer storey
function StoreyWalker:whereabouts()
  local plot, storey = nil, 0
  for sensor in pairs(self.storey_sensors) do
    if sensor:exists() and sensor.plot:exists() then
      local is_own = sensor.storey == storey and self:is("Builder") and sensor.plot == self.plot
      if not plot or sensor.storey < storey or is_own then
        plot, storey = sensor.plot, sensor.storey
      end
    end
  end
  return plot, storey
end

---@param sensor StoreySensor
---@param is_inside boolean
function StoreyWalker:hear_storey_sensor(sensor, is_inside)
  local inside = { [sensor] = is_inside or nil }
  for other in pairs(self.storey_sensors) do
    if other ~= sensor and other:exists() then
      inside[other] = true
    end
  end
  self.storey_sensors = inside
  dee.notify(self, "on_storey_reached", self:whereabouts())
end

-- The player

---@class CutawayViewer: Builder, StoreyWalker
---@field storey_stood_on integer
---@field storey_guide Overhead? it exists while they have chosen to build upstairs
---@field admires_roof boolean
local CutawayViewer = dee.class("CutawayViewer", {
  mixins = { "Builder", "StoreyWalker" },
  fields = {
    storey_stood_on = { type = "integer", default = 0 },
    storey_guide = { type = "entity" },
    admires_roof = { default = false },
  },
})

function CutawayViewer:update_cutaway()
  local plot, storey = self:whereabouts()
  if self.storey_guide or self.building_storey ~= storey then
    plot, storey = self:building_site(), self.building_storey
  end
  local team = plot and not self.admires_roof and team_viewing(plot, storey) or OUTDOORS
  if dee.team(self) ~= team then
    dee.team(self, team)
  end
end

function CutawayViewer:drop_storey_guide()
  if self.storey_guide and self.storey_guide:exists() then
    self.storey_guide:destroy()
  end
  self.storey_guide = nil
end

---They go back to building on the storey that they stand on.
function CutawayViewer:follow_feet()
  self:drop_storey_guide()
  self.building_storey = self.storey_stood_on
  self:update_cutaway()
end

CutawayViewer.on_join = CutawayViewer.follow_feet
CutawayViewer.on_quit = CutawayViewer.follow_feet
CutawayViewer.on_plot_left = CutawayViewer.follow_feet
CutawayViewer.on_destroy = CutawayViewer.drop_storey_guide

---@param storey integer
function CutawayViewer:on_storey_reached(_, storey)
  if storey == self.storey_stood_on then
    return self:update_cutaway()
  end
  self.storey_stood_on = storey
  self:follow_feet()
end

---A click goes through thin air to the ground, so a storey with no floor yet gets a sheet to click on.
function CutawayViewer:on_storey_chosen()
  self:drop_storey_guide()
  local plot, storey = assert(self.plot), self.building_storey
  if storey > 0 then
    local at = plot:floor_corner() + { plot.width / 2, storey * plot.storey_height - 0.03, plot.depth / 2 }
    local fields = { is_veiled = true, for_team = "shown" }
    local guide = dee.spawn("plot_storey_guide", { at = at, world = plot.world, fields = fields })
    guide.look:set({
      parts = { sheet = { shape = { box = { plot.width, 0.02, plot.depth } }, color = "#ffffff50" } },
    })
    dee.team(guide, team_viewing(plot, storey))
    dee.open(self, "building_storey", guide)
    self.storey_guide = guide --[[@as Overhead]]
  end
  self:update_cutaway()
end

---Shows the building from outdoors for a moment, or a change to its roof would go unseen.
function CutawayViewer:on_roof_changed()
  self.admires_roof = true
  self:cancel("stop_admiring_roof")
  self:after(ADMIRE_S, "stop_admiring_roof")
  self:update_cutaway()
end

function CutawayViewer:stop_admiring_roof()
  self.admires_roof = false
  self:update_cutaway()
end

dee.entity("plot_storey_guide", {
  conceptual = "Overhead",
  visual = { label = "Upstairs", states = cutaway.states() },
})

dee.screen("building_storey", {
  anchor = "bottom_right",
  draw = function(builder)
    local down =
      { button = "Build on the ground", entity = builder, verb = "choose_storey", args = { storey = 0 } }
    return {
      column = { "You are building upstairs.", down },
      gap = 6,
      padding = 10,
      radius = 12,
      background = "panel",
    }
  end,
})

return cutaway
