-- The practice ground: a dummy, a cannon, and crates to topple. Loose things are pushed about by the zones,
-- across borders as anywhere else, and the rules hear only of a hit.

local layout = require("lib.layout")
local props = require("lib.props")

local RESTACK_S = 15
local CANNONBALL_NS, SWORD_NS, BULLET_NS = 90, 45, 40

local Dummy = dee.class("Dummy")

---@param attacker dee.Entity?
function Dummy:hurt(_, attacker)
  local rock =
    { { turn = 25, axis = { 1, 0, 0 }, seconds = 0.1 }, { turn = -25, axis = { 1, 0, 0 }, seconds = 0.3 } }
  self.look:play({ together = { rock, { sound = "hit.wav" }, props.sparks("#dcae55") } })
  dee.notify(attacker, "did", "hit", self)
end

---@param hit dee.Hit
function Dummy:on_shot(hit)
  self:hurt(0, hit.shooter)
end

dee.entity(
  "dummy",
  { conceptual = "Dummy", dynamic = props.post(0.35, 1.8), visual = { model = "dummy.glb" } }
)

---A pyramid of crates that is built again a while after it is hit.
---@class Pyramid: dee.Class
---@field foot dee.Vector
---@field crates dee.Entity[]
---@field toppled boolean
local Pyramid = dee.class("Pyramid", {
  fields = { foot = { type = "vector" }, crates = { default = {} }, toppled = { default = false } },
})

function Pyramid:restack()
  self.toppled = false
  for index, centre in ipairs(layout.pyramid(self.foot, { 0, 0, 1 })) do
    local old = self.crates[index]
    if old and old:exists() then
      old:destroy()
    end
    self.crates[index] = dee.spawn("target", { at = centre, fields = { pyramid = self } })
  end
end

Pyramid.on_spawn = Pyramid.restack

dee.entity("pyramid", { conceptual = "Pyramid" })

---@class Crate: dee.Class
---@field pyramid Pyramid?
local Crate = dee.class("Crate", { fields = { pyramid = { type = "entity" } } })

---@param impulse dee.Point
---@param knight dee.Entity?
function Crate:knock(impulse, knight)
  self.body:impulse(impulse)
  self.look:sound("hit.wav")
  dee.notify(knight, "did", "hit", self)
  if self.pyramid and not self.pyramid.toppled then
    self.pyramid.toppled = true
    self.pyramid:after(RESTACK_S, "restack")
  end
end

---@param hit dee.Hit
function Crate:on_shot(hit)
  self:knock(hit.normal * -BULLET_NS, hit.shooter)
end

---@param attacker Knight
function Crate:hurt(_, attacker)
  self:knock({ 0, SWORD_NS, 0 }, attacker)
end

dee.entity("crate", {
  conceptual = "Crate",
  dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 12 },
  visual = { model = "crate.glb", offset = { 0, -0.5, 0 } },
})
dee.entity("target", { extends = "crate", visual = { label = "Crate" } })
dee.entity("barrel", {
  extends = "crate",
  dynamic = { shape = { cylinder = { 0.45, 1.2 } }, mass = 20 },
  visual = { model = "barrel.glb", offset = { 0, -0.6, 0 } },
})

---@class Cannon: dee.Class
---@field muzzle dee.Vector where a ball starts
---@field shot dee.Vector its velocity
local Cannon = dee.class("Cannon", { fields = { muzzle = { type = "vector" }, shot = { type = "vector" } } })

Cannon:verb("fire", {
  cooldown = 2,
  run = function(self, actor)
    dee.spawn("cannonball", { at = self.muzzle, velocity = self.shot, fields = { gunner = actor } })
    local smoke = { color = "#e8e4dc", size = 0.3, speed = 1.5, offset = { 0, 0.9, -1.2 } }
    local recoil = { { move = { 0, 0, 0.4 }, seconds = 0.08 }, { move = { 0, 0, -0.4 }, seconds = 0.7 } }
    self.look:play({ together = { { sound = "cannon.wav" }, { particles = smoke }, recoil } })
    dee.camera(actor):play({ { shake = 0.3 } })
    self.body:noise(30, "shot")
  end,
})

dee.entity(
  "cannon",
  { conceptual = "Cannon", dynamic = props.block(1, 1.2, 1.9), visual = { model = "cannon.glb" } }
)

---@class Cannonball: dee.Class
---@field gunner Knight
local Cannonball = dee.class("Cannonball", { fields = { gunner = { type = "entity" } } })

---@param other dee.Entity? nil for the ground
---@param hit dee.Hit
function Cannonball:on_hit(other, hit)
  dee.notify(other, "knock", hit.normal * -CANNONBALL_NS, self.gunner)
end

dee.entity("cannonball", {
  conceptual = "Cannonball",
  dynamic = { kind = "projectile", shape = { ball = 0.2 }, lifetime = 1 },
  visual = { model = "cannonball.glb" },
})
