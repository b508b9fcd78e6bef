-- A hero whose verbs keep what they were given, for the tests to read.

---@class Hero: dee.Class
---@field given table the arguments of its last verb
---@field poses table what `dee.poses` gave in its last verb
---@field uses integer
---@field answer table the last answer to a request
local Hero = dee.class("Hero", {
  fields = {
    given = { default = {} },
    poses = { default = {} },
    uses = { default = 0 },
    answer = { default = {} },
  },
})

local function record(_, actor, args)
  actor.given, actor.poses, actor.uses = args, dee.poses(), actor.uses + 1
end

---@param result dee.Result
function Hero:keep(result)
  self.answer = result
end

Hero:verb("point", { range = "self", key = "MouseLeft", aim = true, run = record })
Hero:verb("charge", { range = "self", key = "C", hold = true, args = { n = { default = 1 } }, run = record })

Hero:verb("shoot", {
  range = "self",
  key = "MouseRight",
  aim = true,
  hold = true,
  args = { kind = { default = "arrow" } },
  run = function(self, _, args)
    local speed = 10 + 20 * math.min(args.held, 1)
    dee.spawn(
      args.kind,
      { at = args.aim.from, velocity = args.aim.direction * speed, fields = { archer = self } }
    )
  end,
})

dee.entity("hero", {
  conceptual = "Hero",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } },
  visual = { color = "#3d74d6" },
})

local Thing = dee.class("Thing")
Thing:verb("touch", { run = record })
Thing:verb("weigh", { range = "holder", run = record })
Thing:verb("study", { range = 20, duration = 1, run = record })

dee.entity("crate", {
  conceptual = "Thing",
  dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 12 },
  visual = { color = "#b07d48" },
})
dee.entity("drifter", { extends = "crate", dynamic = { gravity = 0 } })
dee.entity("post", { extends = "crate", dynamic = { kind = "fixed", shape = { box = { 0.2, 2, 0.2 } } } })
dee.entity("wall", { extends = "post", dynamic = { shape = { box = { 4, 3, 0.2 } } } })
dee.entity("ramp", { extends = "post", dynamic = { shape = { box = { 4, 0.2, 10 } } } })

---@class Arrow: dee.Class
---@field archer Hero
local Arrow = dee.class("Arrow", { fields = { archer = { type = "entity" } } })

function Arrow:on_hit(other, hit)
  local archer = hit.shooter or self.archer
  archer.answer = { struck = other, position = hit.position }
end

dee.entity("dart", {
  conceptual = "Arrow",
  dynamic = { kind = "projectile", shape = { ball = 0.04 }, lifetime = 10 },
  visual = { color = "#8a5a2b" },
})
dee.entity("arrow", { extends = "dart", dynamic = { gravity = 1 } })
