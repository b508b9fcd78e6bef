-- The bow. The longer its key is held, the faster the arrow leaves, and so the less it falls.

local FULL_DRAW_S = 1
local SLOWEST, FASTEST = 12, 48

---@class Archer: dee.Class
---@field arrows integer
local Archer = dee.class("Archer", {
  fields = { arrows = { type = "integer", default = 12, min = 0, see = "owner" } },
})

Archer:verb("shoot", {
  label = "Bow",
  range = "self",
  key = "F",
  aim = true,
  hold = true,
  hidden = true,
  cooldown = 0.4,
  when = function(self)
    return self.arrows > 0, "Your quiver is empty. Arrows are made from wood."
  end,
  run = function(self, _, args)
    local aim, draw = args.aim, math.min(args.held / FULL_DRAW_S, 1)
    self.arrows = self.arrows - 1
    dee.spawn("arrow", {
      at = aim.from + aim.direction * 1.2,
      velocity = aim.direction * (SLOWEST + (FASTEST - SLOWEST) * draw),
      fields = { archer = self },
    })
    self.look:play({ together = { { clip = "loose" }, { sound = "bow.wav" } } })
  end,
})

---@class Arrow: dee.Class
---@field archer Ranger
local Arrow = dee.class("Arrow", { fields = { archer = { type = "entity" } } })

---@param other dee.Entity?
function Arrow:on_hit(other)
  dee.notify(other, "on_shot", self.archer)
end

dee.entity("arrow", {
  conceptual = "Arrow",
  dynamic = { kind = "projectile", shape = { ball = 0.15 }, gravity = 1, lifetime = 8 },
  visual = { model = "arrow.glb" },
})
