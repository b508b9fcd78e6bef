-- A resident does whatever their own home has to offer. Nothing here names a piece of furniture.

local autonomy = require("motives.autonomy")

local STROLL_CHANCE = 0.08

---@param me dee.Me
---@param offer dee.Offer
---@return boolean
local function is_at_home(me, offer)
  local plot = offer.entity.fields.plot
  return plot == nil or plot == me.fields.plot
end

---@param me dee.Me
---@return boolean
local function is_being_talked_to(me)
  for _, other in ipairs(me:nearby("resident", 2)) do
    if other.doing and other.doing.entity == me then
      return true
    end
  end
  return false
end

dee.brain("resident", {
  think = function(me)
    local is_idle = not autonomy.think(me, is_at_home)
    if is_idle and dee.random() < STROLL_CHANCE and not is_being_talked_to(me) then
      me:wander(3)
    end
  end,
})
