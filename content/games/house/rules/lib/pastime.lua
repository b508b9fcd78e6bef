-- Declares something for residents to do. They choose it for themselves by what it offers, and a player can
-- ask for it from the pie menu.

local activity = require("motives.activity")

---@class Pastime: Activity
---@field unasked? boolean it follows from another, so it is on no menu
---@field prop? string a model to hold meanwhile
---@field sound? string played at the start

---@param class dee.Class
---@param name string
---@param pastime Pastime
return function(class, name, pastime)
  ---@param self any what the pastime belongs to
  ---@param resident Resident
  local function is_possible(self, resident)
    if self:is("Furnishing") and not self:has_room_for(resident) then
      return false, "It is taken."
    elseif pastime.when then
      return pastime.when(self, resident)
    end
    return true
  end

  local keys = { when = is_possible, exclusive = true }
  for key, value in pairs(pastime) do
    keys[key] = key == "when" and is_possible or value
  end

  function keys.start(self, resident)
    resident.prop = pastime.prop
    if self:is("Furnishing") then
      self:welcome(resident)
    end
    if pastime.sound then
      self.look:sound(pastime.sound)
    end
    if pastime.start then
      pastime.start(self, resident)
    end
  end

  function keys.stop(self, resident)
    if self:exists() and self:is("Furnishing") then
      self:release(resident)
    end
    if resident:exists() then
      resident.prop = nil
      resident:stand_up()
    end
  end

  activity(class, name, keys)
  if pastime.unasked then
    return
  end

  class:verb("ask_to_" .. name, {
    label = pastime.label,
    range = "any",
    when = function(self, host)
      local resident = host:is("Host") and host:directed()
      if not resident or (self.plot ~= resident.plot and self:is("Furnishing")) then
        return false, "Choose someone who lives here first."
      end
      return is_possible(self, resident)
    end,
    run = function(self, host)
      host:directed():oblige(self, name)
    end,
  })
end
