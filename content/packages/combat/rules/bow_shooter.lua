-- Arrows that fly faster and hurt more the longer that the bow was drawn, and that fall as they go.

-- The share of its speed and damage that an arrow has with no draw at all.
local LEAST_POWER = 0.25

---@class BowArrow: Bullet
---@field archer dee.Entity?
---@field power number the share of its damage that it does
local BowArrow = dee.class("BowArrow", {
  extends = "Bullet",
  fields = { archer = { type = "entity" }, power = { default = 1, min = 0 } },
})

function BowArrow:on_hit(other, hit)
  hit.shooter = self.archer
  self.damage = self.damage * self.power
  dee.super(BowArrow).on_hit(self, other, hit)
end

dee.entity("bow_arrow", {
  conceptual = "BowArrow",
  fields = { damage = 40 },
  dynamic = { kind = "projectile", shape = { ball = 0.04 }, gravity = 1, lifetime = 8 },
  visual = { color = "#8a5a2b", label = "Arrow", shape = { box = { 0.03, 0.03, 0.7 } } },
})

---@class BowShooter: dee.Class
---@field arrow_type string
---@field arrow_speed number at full draw
---@field draw_time number seconds to full draw
local BowShooter = dee.class("BowShooter", {
  fields = {
    arrow_type = { default = "bow_arrow" },
    arrow_speed = { default = 40, min = 1, max = 400 },
    draw_time = { default = 1, min = 0.01 },
  },
})

BowShooter:verb("loose", {
  label = "Shoot an arrow",
  range = "self",
  key = "MouseRight",
  hidden = true,
  aim = true,
  hold = true,
  cooldown = 0.4,
  run = function(self, _, args)
    local power = LEAST_POWER + (1 - LEAST_POWER) * math.min(args.held / self.draw_time, 1)
    local arrow = dee.spawn(self.arrow_type, {
      at = args.aim.from,
      velocity = args.aim.direction * (self.arrow_speed * power),
      fields = { archer = self, power = power },
    })
    dee.notify(self, "on_loose", arrow)
  end,
})
