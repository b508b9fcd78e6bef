-- Whatever has seats: the cart, the boat and horses. The camp lends one of each.

local TAMING = { berries = 3 }
local RESTOCK_S = 20
local ABANDONED_S = 900

---@class Ride: dee.Class
---@field post Post? Where it was borrowed from.
local Ride = dee.class("Ride", { fields = { post = { type = "entity" } } })

-- It has no key, because the keys of whatever is ridden are shown to its rider.
Ride:verb("ride", {
  range = 4,
  when = function(self, actor)
    if actor.body:carrier() then
      return false, "Get off first."
    end
    return not (self.body:rider("driver") and self.body:rider("passenger")), "There is no room."
  end,
  run = function(self, actor)
    actor.body:sit(self, self.body:rider("driver") and "passenger" or "driver")
  end,
})

function Ride:on_sit()
  self:cancel("give_back")
  if self.post and self.post.stock == self then
    self.post.stock = nil
    self.post:after(RESTOCK_S, "restock")
  end
end

function Ride:on_stand()
  if self.post and self:exists() and not (self.body:rider("driver") or self.body:rider("passenger")) then
    self:after(ABANDONED_S, "give_back")
  end
end

function Ride:give_back()
  self:destroy()
end

dee.entity("cart", {
  conceptual = "Ride",
  dynamic = {
    kind = "vehicle",
    moves = "wheels",
    shape = { box = { 1.6, 0.5, 2.8 } },
    mass = 300,
    speed = 17,
    acceleration = 7,
    turn = 95,
    wheels = {
      { at = { -0.95, -0.25, -1 }, radius = 0.5, steers = true },
      { at = { 0.95, -0.25, -1 }, radius = 0.5, steers = true },
      { at = { -0.95, -0.25, 1 }, radius = 0.5 },
      { at = { 0.95, -0.25, 1 }, radius = 0.5 },
    },
    seats = { driver = { at = { 0, 0.65, -0.1 }, steers = true }, passenger = { at = { 0, 0.65, 0.95 } } },
  },
  visual = { label = "sail cart", model = "cart.glb", wheel = "wheel.glb" },
})

dee.entity("boat", {
  conceptual = "Ride",
  dynamic = {
    kind = "vehicle",
    moves = "boat",
    shape = { box = { 1.8, 0.8, 4.2 } },
    mass = 400,
    speed = 12,
    acceleration = 4,
    turn = 55,
    seats = { driver = { at = { 0, 1.05, 1.45 }, steers = true }, passenger = { at = { 0, 1.05, 0.3 } } },
  },
  visual = { model = "boat.glb" },
})

---@class Horse: Ride
---@field tame boolean
local Horse = dee.class("Horse", { extends = "Ride", fields = { tame = { default = false, see = "all" } } })

Horse:verb("ride", {
  when = function(self, actor)
    if not self.tame then
      return false, "It is wild. Berries might win it over."
    end
    return dee.super(Horse, "ride").when(self, actor)
  end,
})

Horse:verb("feed", {
  label = "Offer berries",
  when = function(self)
    return not self.tame, "It trusts you already."
  end,
  run = function(self, actor)
    actor:spend(TAMING)
    self.tame = true
    self.look:sound("neigh.wav")
  end,
})

dee.entity("horse", {
  conceptual = "Horse",
  brain = "horse",
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.7, 1.8 } },
    speed = 8,
    jump = 6.5,
    step = 0.6,
    swim = 3,
    modes = { amble = { speed = 1.5 }, gallop = { key = "Shift", speed = 14 } },
    seats = { driver = { at = { 0, 0.95, -0.05 }, steers = true }, passenger = { at = { 0, 0.9, 0.55 } } },
  },
  visual = {
    model = "horse.glb",
    offset = { 0, -0.9, 0 },
    color = "#a9683a",
    gaits = { idle = 0, walk = 1.8, run = 10 },
    states = { { field = "tame", look = { parts = { saddle = { model = "saddle.glb", bone = "back" } } } } },
  },
})
dee.entity("pony", { extends = "horse", fields = { tame = true }, visual = { color = "#e6dccb" } })

---@class Post: dee.Class
---@field lends string An entity type.
---@field berth dee.Vector
---@field yaw number
---@field stock dee.Entity? What is waiting there now.
local Post = dee.class("Post", {
  fields = {
    lends = { default = "cart" },
    berth = { type = "vector" },
    yaw = { default = 0 },
    stock = { type = "entity" },
  },
})

function Post:on_spawn()
  self:restock()
end

function Post:restock()
  self.stock = dee.spawn(self.lends, { at = self.berth, yaw = self.yaw, fields = { post = self } })
end

dee.entity("post", { conceptual = "Post" })
