-- Trophies stand still, and take their worth from a sheet. A judge's polish changes every one of them.

local Prize = dee.class("Prize", {
  fields = {
    worth = { default = dee.data.races.sprint.prize },
    shine = { type = "integer", default = 0 },
    plinth = { type = "vector" },
    notes = { default = {} },
  },
})

function Prize:glint()
  local shine = self.shine
  self.shine = shine + 1
end

dee.class("Trophy", { extends = "Prize" })

local Judge = dee.class("Judge")

function Judge:polish()
  for _, prize in ipairs(dee.all("Prize")) do
    prize.shine = prize.shine + 1
  end
end

dee.entity("cup", {
  conceptual = "Trophy",
  dynamic = { kind = "fixed", shape = { ball = 0.3 } },
  visual = { color = "#f2c14e", label = "Silver chalice" },
})
dee.entity("judge", { conceptual = "Judge" })
