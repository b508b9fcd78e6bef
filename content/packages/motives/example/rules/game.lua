local activity = require("motives.activity")

local BODY = { kind = "character", shape = { capsule = { 0.3, 1 } } }

dee.entity("player", { dynamic = BODY, visual = { color = "#3d74d6" } })

---@class Cat: Motivated
---@field news string?
local Cat = dee.class("Cat", { mixins = { "Motivated" }, fields = { news = { type = "string" } } })

function Cat:on_standing(_, standing)
  self.news = standing
end

activity(Cat, "groom", {
  offers = { company = 40 },
  duration = 4,
  run = function(self, actor)
    actor:relate(self, 20 + 15 * actor:affinity(self))
  end,
})

dee.entity("cat", { conceptual = "Cat", brain = "motivated", dynamic = BODY, visual = { color = "#d98c3a" } })

---@param name string
---@param verb string
---@param use Activity
local function thing(name, verb, use)
  local class = dee.class(name:upper(), {})
  activity(class, verb, use)
  dee.entity(name, {
    conceptual = name:upper(),
    dynamic = { kind = "fixed", shape = { box = { 0.6, 0.5, 0.6 } } },
    visual = { color = "#8a5a2b" },
  })
end

thing("bowl", "eat", { offers = { hunger = 60 }, duration = 6, exclusive = true })
thing("basket", "nap", { offers = { energy = 60 }, duration = 60 })
thing("yarn", "play", { offers = { fun = 60 }, duration = 6 })
thing("box", "hide", { offers = { shelter = 10 }, duration = 6 })
