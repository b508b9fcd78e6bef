-- Creatures that do as a test tells them, and things for them to ride, drive and walk round.

local Walker = dee.class("Walker", {
  fields = {
    orders = { default = {}, see = "owner" },
    notes = { default = {} },
    swam = { default = false },
  },
})

---Has its brain call a method of `me`, or report a probe's answer.
---@param call string
function Walker:order(call, ...)
  table.insert(self.orders, { call = call, args = { ... } })
end

function Walker:on_mode(name, on)
  self.swam = self.swam or (name == "swim" and on)
end

Walker:verb("note", {
  range = "self",
  args = { text = { type = "string" } },
  run = function(self, _, args)
    table.insert(self.notes, args.text)
  end,
})

Walker:verb("shoot", {
  range = "self",
  aim = true,
  hold = true,
  run = function(self, _, args)
    table.insert(self.notes, { held = args.held, direction = args.aim.direction })
  end,
})

dee.entity("rambler", {
  conceptual = "Walker",
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.4, 1.8 } },
    speed = 5,
    jump = 5,
    air_jumps = 1,
    swim = 3,
    modes = {
      sprint = { key = "Shift", speed = 10 },
      crouch = { key = "Ctrl", speed = 3, shape = { capsule = { 0.4, 1 } } },
      soar = { key = "X", fly = true, speed = 8 },
    },
  },
  visual = { color = "#3d74d6" },
})

dee.entity("pupil", { extends = "rambler", brain = "pupil" })

dee.entity("deer", {
  brain = "deer",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.4 } }, speed = 3, swim = 0 },
  visual = { color = "#a5713f" },
})

dee.class("Ride"):verb("board", {
  run = function(self, actor)
    actor.body:sit(self, "driver")
  end,
})

local SEATS = { driver = { at = { 0, 1.2, 0 }, steers = true }, back = { at = { 0, 1.2, 1 } } }

for name, moves in pairs({ cart = "wheels", boat = "boat", kite = "air", submarine = "submarine" }) do
  dee.entity(name, {
    conceptual = "Ride",
    dynamic = {
      kind = "vehicle",
      moves = moves,
      shape = { box = { 1.6, 0.6, 3 } },
      speed = 12,
      seats = SEATS,
    },
    visual = { color = "#8a5a2b" },
  })
end

dee.entity("horse", {
  conceptual = "Ride",
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.7, 2 } },
    speed = 6,
    modes = { gallop = { speed = 14 } },
    seats = SEATS,
  },
  visual = { color = "#5a3a1b" },
})

dee.class("Pearl"):verb("take", {
  range = 1.2,
  run = function(self, actor)
    self:put_in(actor)
  end,
})

dee.entity("pearl", {
  conceptual = "Pearl",
  dynamic = { kind = "fixed", shape = { ball = 0.2 } },
  visual = { color = "#ffffff" },
})

for name, shape in pairs({
  tree = { cylinder = { 0.3, 6 } },
  rock = { ball = 1 },
  wall = { box = { 12, 4, 0.4 } },
  bridge = { box = { 3, 0.2, 16 } },
  lintel = { box = { 200, 4, 1 } },
}) do
  dee.entity(name, { dynamic = { kind = "fixed", shape = shape }, visual = { color = "#777777" } })
end

dee.entity("pool", { dynamic = { kind = "sensor", shape = { box = { 12, 3, 12 } }, medium = "water" } })
