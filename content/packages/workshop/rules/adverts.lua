-- Draws creatures to a creation. What a verb offers belongs to its type, so each need in data/adverts.csv has
-- an unseen type of its own, one of which stands wherever a creation advertises that need.

---@class Creation
local Creation = require("workshop.creation")

---@class CreationAdvert: dee.Class
---@field creation Creation

dee.class("CreationAdvert", { fields = { creation = { type = "entity" } } })

for need, row in dee.rows(dee.data.adverts) do
  local offers = { [need] = row.amount }
  dee.class("CreationAdvert_" .. need, { extends = "CreationAdvert" }):verb("enjoy", {
    hidden = true,
    range = 1.5,
    through = true,
    exclusive = true,
    offers = offers,
    duration = row.seconds,
    when = function(self, actor)
      return not dee.account(actor) and self.creation:allows(actor, "use"), "You have no need of that."
    end,
    start = function(self, actor)
      self.creation:post_visit("on_use", actor)
    end,
    run = function(_, actor)
      dee.notify(actor, "satisfy", offers)
    end,
  })
  dee.entity("creation_advert_" .. need, {
    conceptual = "CreationAdvert_" .. need,
    dynamic = { kind = "sensor", shape = { ball = 0.25 } },
  })
end

---@param need string? nil stops advertising
function Creation:advertise(need)
  if self.advert and self.advert:exists() then
    self.advert:destroy()
  end
  if need and dee.data.adverts[need] then
    local options = { at = self:centre(), world = self.plot.world, fields = { creation = self } }
    self.advert, self.advertises = dee.spawn("creation_advert_" .. need, options), need
  elseif self.advert then
    self.advert, self.advertises = nil, nil
  end
end
