-- An object that a player has made: where it stands, how it looks, and who may do what with it.

local filter = require("chat.filter")

local MOST_HEIGHT_M = 10
local MOST_ON_A_PLOT = 1000
local LIGHT_RANGE_M = 4
local LOG_LINES = 20

---@alias workshop.Right "use"|"copy"|"read"|"change"

---@class workshop.Style
---@field color? string
---@field light? string

---@class Creation: dee.Class
---@field owner Maker
---@field title string
---@field address string what its owner's other objects send messages to
---@field style workshop.Style
---@field plot Plot? nil while it is carried
---@field spot dee.Vector the middle of its base, from the plot's corner
---@field yaw number
---@field rights table<workshop.Right, "owner"|"co-builders"|"anyone">
---@field price integer of a copy; 0 if none is for sale
---@field parent Creation? what it is a copy of
---@field follows Creation? its parent, while it takes that one's updates
---@field sealed boolean its source is hidden, even from its owner
---@field bought boolean it cannot be copied
---@field source string
---@field revision integer rises whenever a call that is under way must be ignored
---@field started boolean
---@field paused string? why
---@field suspended boolean by a moderator
---@field state table
---@field state_bytes integer
---@field timers table<string, { due: number, every: number? }>
---@field options string[]
---@field advert dee.Entity?
---@field advertises string? a need
---@field greets_on Plot?
---@field hears_on Plot?
---@field sleeps_on Plot? where a timer is due, but nobody is there
---@field waits_for ScriptQueue? in which a timer that is due has found no room
---@field log string[]
local Creation = dee.class("Creation", {
  fields = {
    owner = { type = "entity", index = true, see = "all" },
    title = { default = "Object", see = "all" },
    address = { type = "string", index = true },
    style = { default = {} },
    plot = { type = "entity", index = true },
    spot = { type = "vector" },
    yaw = { default = 0 },
    rights = {
      default = { use = "anyone", copy = "co-builders", read = "co-builders", change = "co-builders" },
    },
    price = { type = "integer", default = 0, min = 0 },
    parent = { type = "entity" },
    follows = { type = "entity", index = true },
    sealed = { default = false },
    bought = { default = false },
    source = { default = "" },
    revision = { type = "integer", default = 0 },
    started = { default = false },
    paused = { type = "string" },
    suspended = { default = false },
    state = { default = {} },
    state_bytes = { type = "integer", default = 0 },
    timers = { default = {} },
    options = { default = {} },
    advert = { type = "entity" },
    advertises = { type = "string" },
    greets_on = { type = "entity", index = true },
    hears_on = { type = "entity", index = true },
    sleeps_on = { type = "entity", index = true },
    waits_for = { type = "entity", index = true },
    log = { default = {}, save = false },
  },
})

---@param line string
function Creation:note(line)
  table.insert(self.log, dee.one_line(line))
  if #self.log > LOG_LINES then
    table.remove(self.log, 1)
  end
end

---An owner may be one of the game's own entities, with no player to tell.
---@param line string
function Creation:tell_owner(line)
  if dee.account(self.owner) then
    self.owner:tell(line)
  end
end

---@param actor dee.Entity
---@param right workshop.Right
---@return boolean
function Creation:allows(actor, right)
  if (right == "read" and self.sealed) or (right == "copy" and (self.bought or self.suspended)) then
    return false
  end
  local who = self.rights[right]
  return actor == self.owner
    or who == "anyone"
    or (who == "co-builders" and self.owner.co_builders[actor] == true)
end

-- Looks

---Whatever it says follows this label, so it cannot pass for a player or for the game.
---@param title string
function Creation:rename(title)
  self.title = filter.clean(title)
  self.address = self.owner:address_of(self.title)
  self.look:set({ label = dee.text("(object) {name}", { name = self.title }) })
end

---A colour has no opacity, so that nothing is invisible.
---@param style workshop.Style keys that are left out stay as they are; a light may be "off"
function Creation:restyle(style)
  for _, key in ipairs({ "color", "light" }) do
    local color = style[key]
    if key == "light" and color == "off" then
      self.style.light = nil
    elseif color and (color:find("^#%x%x%x$") or color:find("^#%x%x%x%x%x%x$")) then
      self.style[key] = color
    elseif color then
      dee.refuse("Write a colour like this: #ff8800")
    end
  end
  local light = self.style.light and { color = self.style.light, range = LIGHT_RANGE_M }
  self.look:set({ color = self.style.color or false, light = light or false })
end

-- Places

---@param plot Plot
---@param spot dee.Vector from its corner
---@param yaw number
---@return dee.Vector? spot the nearest at which all of it is over the plot, if that one is
function Creation:fit(plot, spot, yaw)
  local size = assert(dee.type(self.type).size)
  local cos, sin = math.abs(math.cos(math.rad(yaw))), math.abs(math.sin(math.rad(yaw)))
  local half_x, half_z = (cos * size.x + sin * size.z) / 2, (sin * size.x + cos * size.z) / 2
  local is_over = spot.x >= 0 and spot.z >= 0 and spot.x <= plot.width and spot.z <= plot.depth
  if not is_over or spot.y > MOST_HEIGHT_M or 2 * half_x > plot.width or 2 * half_z > plot.depth then
    return nil
  end
  local x = math.min(math.max(spot.x, half_x), plot.width - half_x)
  return dee.vector(x, math.max(spot.y, 0), math.min(math.max(spot.z, half_z), plot.depth - half_z))
end

---@return dee.Vector
function Creation:centre()
  return self.plot.corner + self.spot + dee.vector(0, dee.type(self.type).size.y / 2, 0)
end

---@param spot dee.Vector one that `fit` has given
---@param yaw number
function Creation:shift(spot, yaw)
  self.spot, self.yaw = spot, yaw
  self.body:move_to({ at = self:centre(), yaw = yaw }, "hear_shift", self.plot)
end

---The zone refuses a place that is taken, so that nobody is pushed.
---@param result dee.Result
---@param plot Plot
function Creation:hear_shift(result, plot)
  if self.plot ~= plot then
    return
  elseif not result.ok then
    self.spot = result.position - plot.corner - dee.vector(0, dee.type(self.type).size.y / 2, 0)
    self.yaw = result.yaw
    self:note("It could not move, because something is in the way.")
  end
  self:advertise(self.advertises)
end

---Puts it on a plot, from its owner's hands or from elsewhere on that plot.
---@param plot Plot
---@param at dee.Point
function Creation:stand_on(plot, at)
  local spot = self:fit(plot, dee.vector(at) - plot:floor_corner(), self.yaw)
  if not spot then
    return dee.refuse("That is outside the plot.")
  elseif self.plot == plot then
    return self:shift(spot, self.yaw)
  elseif self.plot then
    dee.refuse("Pick it up first.")
  elseif #dee.where("Creation", "plot", plot) >= MOST_ON_A_PLOT then
    dee.refuse("This plot has no room for more objects.")
  end
  self.plot, self.spot = plot, spot
  self:drop({ at = self:centre(), yaw = self.yaw, world = plot.world })
  self:plot_watch()
  self:restart()
end

---Its script does not run while it is carried.
function Creation:return_to_owner()
  self.plot = nil
  self:stop()
  self:put_in(self.owner)
end

Creation.on_world_end = Creation.return_to_owner

function Creation:on_destroy()
  self:advertise(nil)
  if self.owner and self.owner:exists() then
    self.owner.script_state_bytes = self.owner.script_state_bytes - self.state_bytes
  end
end

for name, shape in pairs({
  creation = { box = { 0.5, 0.5, 0.5 } },
  creation_ball = { ball = 0.25 },
  creation_post = { cylinder = { 0.15, 1.5 } },
  creation_cabinet = { box = { 0.9, 1.8, 0.6 } },
  creation_door = { box = { 0.9, 2.1, 0.08 } },
}) do
  dee.entity(name, {
    conceptual = "Creation",
    dynamic = { kind = "fixed", shape = shape },
    visual = { color = "#c9a36b", label = "Object" },
  })
end

return Creation
