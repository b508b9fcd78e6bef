-- A sweeping blow that hurts every enemy in front of a fighter, with no need to pick a target.

---@class ArcStriker: Fighter
---@field swing_reach number metres from its centre
---@field swing_arc number degrees, centred on the way that it faces
---@field swing_interval number seconds
local ArcStriker = dee.class("ArcStriker", {
  mixins = { "Fighter" },
  fields = {
    swing_reach = { default = 2, min = 0, max = 20 },
    swing_arc = { default = 120, min = 1, max = 360 },
    swing_interval = { default = 1, min = 0 },
  },
})

ArcStriker:verb("swing", {
  range = "self",
  key = "MouseLeft",
  hidden = true,
  when = function(self)
    return self.strength > 0, "You are too weak."
  end,
  run = function(self)
    -- This clock is also that of `strike`, so using both gains nothing.
    if dee.now() < self.struck_at + self.swing_interval then
      dee.refuse("You are still off balance.")
    end
    self.struck_at = dee.now()
    dee.notify(self, "on_swing")
    self.body:overlap({ radius = self.swing_reach, arc = self.swing_arc, sight = true }, "land_swing")
  end,
})

---@param result dee.Result
function ArcStriker:land_swing(result)
  for _, found in ipairs(result.found or {}) do
    local victim = found.entity
    -- One victim's handlers may kill the striker, or remove another victim.
    if not self:exists() or self.dead then
      return
    elseif victim and victim:exists() and victim:is("Fighter") then
      if not victim.dead and victim:vulnerable_to(self) then
        dee.notify(self, "on_strike", victim)
        victim:hurt(self.strength, self)
      end
    end
  end
end
