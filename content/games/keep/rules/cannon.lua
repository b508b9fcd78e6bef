-- A projectile. Its zone sweeps it along its path, and the rules hear only of the hit.

local palette = require("lib.palette")

---@class Cannon: dee.Class
---@field muzzle dee.Vector where a ball starts
---@field shot dee.Vector its velocity
local Cannon = dee.class("Cannon", {
  fields = {
    muzzle = { type = "vector" },
    shot = { type = "vector" },
  },
})

Cannon:verb("fire", {
  label = "Fire",
  cooldown = 2,
  run = function(self, actor)
    dee.spawn("cannonball", { at = self.muzzle, velocity = self.shot, fields = { gunner = actor } })
  end,
})

dee.entity("cannon", {
  conceptual = "Cannon",
  dynamic = { kind = "fixed", shape = { box = { 1, 1.4, 2 } } },
  visual = {
    color = palette.iron,
    shape = {
      compound = {
        { box = { 1, 0.6, 1.3 }, at = { 0, -0.4, 0.2 } },
        { box = { 0.5, 0.5, 1.7 }, at = { 0, 0.2, -0.15 } },
        { ball = 0.42, at = { 0, 0.2, 0.6 } },
      },
    },
  },
})

---@class Cannonball: dee.Class
---@field gunner Knight
---@field punch number newton seconds
local Cannonball = dee.class("Cannonball", {
  fields = {
    gunner = { type = "entity" },
    punch = { default = 90, min = 0, max = 1000 },
  },
})

---@param other dee.Entity? nil for the ground
---@param hit dee.Contact
function Cannonball:on_hit(other, hit)
  if other and other:is("crate") then
    other.body:impulse(hit.normal * -self.punch)
    self.gunner:win("bullseye")
  end
end

dee.entity("cannonball", {
  conceptual = "Cannonball",
  dynamic = { kind = "projectile", shape = { ball = 0.2 }, lifetime = 3 },
  visual = { color = palette.iron },
})
