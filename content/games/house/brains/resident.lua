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

dee.brain("resident", {
  think = function(me)
    if not autonomy.think(me, is_at_home) and dee.random() < STROLL_CHANCE then
      me:wander(3)
    end
  end,
})
