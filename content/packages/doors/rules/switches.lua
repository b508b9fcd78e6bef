-- Levers and pressure plates. All the rules share one address space, so a switch may be any distance from its
-- door.

---@class Switch: dee.Class
---@field on boolean
---@field door string the name of a Door
local Switch = dee.class("Switch", {
  fields = {
    on = { default = false, see = "all" },
    door = { type = "string" },
  },
})

---@param on boolean
function Switch:set_on(on)
  if on == self.on then
    return
  end
  self.on = on
  self:signal_door()
end

function Switch:signal_door()
  local on = self.on
  local door = self.door and (self.world:find(self.door) or dee.find(self.door))
  if door then
    door:hear_switch(self, on)
  elseif self.door and on then
    -- This is no error, since a door may be made or destroyed in play.
    dee.log(
      ("the switch %q moves nothing: there is no door named %q"):format(self.name or self.type, self.door)
    )
  end
end

function Switch:on_fields_edited()
  local door = self.door and (self.world:find(self.door) or dee.find(self.door))
  if door and (door.switched_on[self] or false) ~= self.on then
    self:signal_door()
  end
end

function Switch:on_destroy()
  self:set_on(false)
end

---@class Lever: Switch
---@field resets_after number seconds; 0 is never
local Lever = dee.class("Lever", {
  extends = "Switch",
  fields = { resets_after = { default = 0, min = 0 } },
})

Lever:verb("pull", {
  run = function(self, actor)
    self:cancel("set_on")
    self:set_on(not self.on)
    if self.on and self.resets_after > 0 then
      self:after(self.resets_after, "set_on", false)
    end
    dee.notify(actor, "on_deed", "pull", self, 1)
  end,
})

---@class Plate: Switch
---@field bodies integer
local Plate = dee.class("Plate", {
  extends = "Switch",
  fields = { bodies = { type = "integer", default = 0 } },
})

function Plate:on_enter()
  self.bodies = self.bodies + 1
  self:set_on(true)
end

function Plate:on_leave()
  self.bodies = self.bodies - 1
  self:set_on(self.bodies > 0)
end
