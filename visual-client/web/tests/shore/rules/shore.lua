local Rambler = dee.class("Rambler", {
  fields = {
    doing = { default = {}, see = "owner" },
    seat = { default = "", see = "owner" },
    held = { default = 0, see = "owner" },
    eastward = { default = 0, see = "owner" },
  },
})

function Rambler:on_mode(name, on)
  self.doing[name] = on or nil
end

Rambler:verb("shoot", {
  range = "self",
  key = "MouseLeft",
  aim = true,
  hold = true,
  run = function(self, _, args)
    self.held, self.eastward = args.held, args.aim.direction.x
  end,
})

local Craft = dee.class("Craft", {})

Craft:verb("board", {
  key = "F",
  run = function(self, actor)
    if actor.seat == "" then
      actor.body:sit(self, "driver")
    else
      actor.body:stand()
    end
  end,
})

function Craft:on_sit(rider)
  rider.seat = self.type
end

function Craft.on_stand(_, rider)
  rider.seat = ""
end

dee.entity("rambler", {
  conceptual = "Rambler",
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.4, 1.8 } },
    modes = {
      sprint = { key = "Shift", speed = 8 },
      soar = { key = "X", toggle = true, fly = true },
    },
  },
  visual = {},
})

for name, moves in pairs({ cart = "wheels", boat = "boat" }) do
  dee.entity(name, {
    conceptual = "Craft",
    dynamic = {
      kind = "vehicle",
      moves = moves,
      shape = { box = { 1.6, 0.6, 3 } },
      speed = 6,
      seats = { driver = { at = { 0, 1.2, 0 }, steers = true } },
    },
    visual = { color = "#b07040" },
  })
end

dee.entity("post", { dynamic = { kind = "fixed", shape = { box = { 0.4, 2, 0.4 } } }, visual = {} })
