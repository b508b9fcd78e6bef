local Athlete = dee.class("Athlete", {
  fields = { notes = { default = {} } },
})

function Athlete:on_mode(name, on)
  table.insert(self.notes, (on and "+" or "-") .. name)
end

dee.entity("athlete", {
  conceptual = "Athlete",
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.4, 1.8 } },
    modes = {
      sprint = { key = "Shift", speed = 8 },
      crouch = { key = "Ctrl", speed = 1.5, shape = { capsule = { 0.4, 1 } } },
      soar = { key = "X", toggle = true, fly = true, speed = 12 },
    },
  },
  visual = { color = "#d97706" },
})

local function block(name, size)
  dee.entity(name, { dynamic = { kind = "fixed", shape = { box = size } }, visual = { color = "#78716c" } })
end

block("roof", { 4, 0.2, 4 })
block("ledge", { 8, 0.6, 4 })
block("tower", { 8, 5, 4 })

-- These have no look, and a client must predict them all the same.
local function sensor(name, size, medium, push)
  dee.entity(name, { dynamic = { kind = "sensor", shape = { box = size }, medium = medium, push = push } })
end

sensor("ladder", { 0.6, 5, 1 }, "ladder")
sensor("tank", { 16, 4.7, 4 }, "water")
sensor("gale", { 12, 4, 4 }, nil, { 6, 0, 0 })
sensor("pad", { 2, 1, 2 }, nil, { 0, 100, 0 })
