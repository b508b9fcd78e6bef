-- A sensor. Zones report only the events that a class handles, so nothing else that moves costs the rules
-- anything.

local palette = require("lib.palette")

---@class Treasury: dee.Class
---@field last_visit table<Knight, number> when each knight was last paid
---@field restocks_after number seconds
local Treasury = dee.class("Treasury", {
  fields = {
    last_visit = { default = {} },
    restocks_after = { default = 300, min = 0 },
  },
})

---@param other dee.Entity
function Treasury:on_enter(other)
  if not other:is("Knight") then
    return
  end
  local last = self.last_visit[other]
  if last and dee.now() < last + self.restocks_after then
    other:tell("You have had your share. Come back later.")
  else
    self.last_visit[other] = dee.now()
    other:win("treasury")
  end
end

dee.entity("treasury", {
  conceptual = "Treasury",
  dynamic = { kind = "sensor", shape = { box = { 9, 3, 4 } } },
})

dee.entity("hoard", {
  visual = {
    color = palette.gold,
    shape = {
      compound = {
        { ball = 1.3, at = { 0, -0.4, 0 } },
        { ball = 0.9, at = { 1.5, -0.3, 0.3 } },
        { ball = 0.8, at = { -1.4, -0.3, 0.5 } },
      },
    },
  },
})
