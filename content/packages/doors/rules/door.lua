-- Everything that opens and shuts. The rules say where a door should be; its zone moves it there, and waits
-- for whoever is in the way.

---@class Door: dee.Class
---@field open boolean
---@field locked boolean
---@field travel number degrees for a hinge, metres for a slider
---@field takes number seconds to open or shut
---@field closes_after number seconds; 0 is never
---@field by_hand boolean
---@field key string? the entity type that locks and unlocks it
---@field switches integer how many must be on at once
---@field switched_on table<Switch, true>
---@field sound string?
local Door = dee.class("Door", {
  fields = {
    open = { default = false, see = "all" },
    locked = { default = false, see = "all" },
    travel = { default = 90 },
    takes = { default = 1, min = 0.1 },
    closes_after = { default = 0, min = 0 },
    by_hand = { default = true },
    key = { type = "string" },
    switches = { type = "integer", default = 1, min = 1 },
    switched_on = { default = {} },
    sound = { type = "string" },
  },
})

function Door:on_spawn()
  self:check_key()
  if self.open then
    self.body:drive(self.travel, self.takes)
  end
end

function Door:check_key()
  if self.key then
    local known, why = pcall(dee.types, self.key)
    if not known then
      local hint = tostring(why):match('; did you mean ".-"%?') or ""
      error(("key names %q, but there is no such entity type%s"):format(self.key, hint))
    end
  end
end

function Door:on_fields_edited()
  self:check_key()
  self.body:drive(self.open and self.travel or 0, self.takes)
end

---Opens or shuts it, whatever its lock says.
---@param open boolean
function Door:set_open(open)
  self:cancel("set_open")
  if open and self.closes_after > 0 then
    self:after(self.closes_after, "set_open", false)
  end
  if open == self.open then
    return
  end
  self.open = open
  self.body:drive(open and self.travel or 0, self.takes)
  if self.sound then
    self.look:sound(self.sound)
  end
  dee.notify(self, open and "on_open" or "on_shut")
end

---@param switch Switch
---@param on boolean
function Door:hear_switch(switch, on)
  self.switched_on[switch] = on or nil
  local count = 0
  for _ in pairs(self.switched_on) do
    count = count + 1
  end
  if count >= self.switches then
    self:set_open(true)
  elseif not on and self.closes_after == 0 then
    self:set_open(false)
  end
end

---@param actor dee.Entity
---@return boolean
function Door:has_key(actor)
  self:check_key()
  for _, thing in ipairs(self.key and actor:contents() or {}) do
    if thing:is(self.key) then
      return true
    end
  end
  return false
end

---@param actor dee.Entity
function Door:unlock(actor)
  self.locked = false
  actor:tell("The key turns.")
  dee.notify(actor, "on_deed", "unlock", self, 1)
end

Door:verb("open", {
  when = function(self, actor)
    if self.open or not self.by_hand then
      return false, self.open and "It is open already." or "It does not open by hand."
    end
    return not self.locked or self:has_key(actor), "It is locked."
  end,
  run = function(self, actor)
    if self.locked then
      self:unlock(actor)
    end
    self:set_open(true)
    dee.notify(actor, "on_deed", "open", self, 1)
  end,
})

Door:verb("shut", {
  when = function(self)
    return self.open and self.by_hand, self.open and "It does not shut by hand." or "It is shut already."
  end,
  run = function(self, actor)
    self:set_open(false)
    dee.notify(actor, "on_deed", "shut", self, 1)
  end,
})

Door:verb("lock", {
  when = function(self, actor)
    if self.locked or self.open then
      return false, self.open and "Shut it first." or "It is locked already."
    end
    return self:has_key(actor), "You have no key for it."
  end,
  run = function(self, actor)
    self.locked = true
    actor:tell("You lock it.")
  end,
})

dee.entity("swinging_door", {
  conceptual = "Door",
  dynamic = { kind = "hinge", shape = { box = { 2, 3, 0.2 } }, pivot = { -1, 0, 0 } },
  visual = { color = "#8a5a2b", label = "Door" },
})

dee.entity("sliding_door", {
  conceptual = "Door",
  fields = { travel = 2.8 },
  dynamic = { kind = "slider", shape = { box = { 2, 3, 0.2 } } },
  visual = { color = "#6b7078", label = "Door" },
})
