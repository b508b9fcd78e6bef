-- Spawners that hold a population. Members report their own loss, so a full spawner has no timer and counts
-- nothing.

local goods = require("items.goods")

---@class Spawner: dee.Class
---@field spawns string an entity type whose class mixes in Spawned
---@field population integer
---@field radius number metres
---@field on_ground boolean on terrain, whether members appear on the land and not at the spawner's height
---@field delay number seconds for each replacement
---@field alive integer
---@field breeding boolean a replacement is on its way
local Spawner = dee.class("Spawner", {
  fields = {
    spawns = { type = "string" },
    population = { type = "integer", default = 3, min = 0, max = 1000 },
    radius = { default = 5, min = 0 },
    on_ground = { default = true },
    delay = { default = 30, min = 0.1 },
    alive = { type = "integer", default = 0 },
    breeding = { default = false },
  },
})

---@param kind string
---@return boolean
local function is_spawned(kind)
  for _, name in ipairs(dee.types("Spawned")) do
    if name == kind then
      return true
    end
  end
  return false
end

function Spawner:on_spawn()
  self:fill()
end

function Spawner:on_fields_edited()
  -- A replacement that failed, for a mistake that this edit may mend, would otherwise be awaited for ever.
  self.breeding = false
  self:cancel("replace_member")
  self:fill()
end

---Makes at once whatever it is short of.
function Spawner:fill()
  for _ = self.alive + 1, self.population do
    self:add_member()
  end
end

function Spawner:add_member()
  if not self.spawns then
    error("a spawner needs the field spawns, which names an entity type")
  end
  goods.check_type("spawns", self.spawns)
  local angle, distance = dee.random() * 2 * math.pi, math.sqrt(dee.random()) * self.radius
  local offset = { math.cos(angle) * distance, 0, math.sin(angle) * distance }
  local place = { at = self, offset = offset, on_ground = self.on_ground and self.world.has_terrain }
  local options = { at = place, yaw = dee.random(360), fields = { spawner = self } }
  if is_spawned(self.spawns) then
    dee.spawn(self.spawns, options)
  else
    -- A class may do without the mixin, if it has a `spawner` field of its own.
    local made, why = pcall(dee.spawn, self.spawns, options)
    if not made then
      local reason = tostring(why):match("[^\n]*"):gsub("^%S+:%d+: ", "")
      error(("spawns names %q, whose class must mix in Spawned: %s"):format(self.spawns, reason))
    end
  end
  self.alive = self.alive + 1
end

function Spawner:lose_member()
  self.alive = self.alive - 1
  self:breed()
end

function Spawner:breed()
  if self.alive < self.population and not self.breeding then
    self.breeding = true
    self:after(self.delay, "replace_member")
  end
end

function Spawner:replace_member()
  self.breeding = false
  if self.alive < self.population then
    self:add_member()
  end
  self:breed()
end

dee.entity("spawner", { conceptual = "Spawner", dynamic = { kind = "sensor", shape = { ball = 0.1 } } })

local FLOOR_OF_THE_WORLD = -1000

---@class Spawned: dee.Class
---@field spawner Spawner?
local Spawned = dee.class("Spawned", { fields = { spawner = { type = "entity" } } })

function Spawned:leave_spawner()
  if self.spawner and self.spawner:exists() then
    self.spawner:lose_member()
  end
  self.spawner = nil
end

---Waits a moment, so that another handler can bring it back.
function Spawned:on_out_of_bounds()
  self:after(1, "locate_after_fall")
end

function Spawned:locate_after_fall()
  if self.spawner and not self.holder then
    self.body:locate("destroy_if_fallen")
  end
end

---@param answer dee.Result
function Spawned:destroy_if_fallen(answer)
  if answer.ok and answer.position.y <= FLOOR_OF_THE_WORLD then
    self:destroy()
  end
end

Spawned.on_destroy = Spawned.leave_spawner
Spawned.on_taken = Spawned.leave_spawner
