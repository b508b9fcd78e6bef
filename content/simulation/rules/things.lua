-- Bodies that cross borders, take requests and raise events, each counting what happens to it.

---@class Shuttle: dee.Entity
---@field heading number
---@field pushes integer
---@field answers integer
---@field slip string?
local Shuttle = dee.class("Shuttle", {
  fields = {
    heading = { default = 0 },
    pushes = { type = "integer", default = 0 },
    answers = { type = "integer", default = 0 },
    slip = { type = "string" },
  },
})

local function dawdle()
  dee.world("main"):find("load"):dawdle()
end

local SPEED = 5
local NUDGE = 1 / 1024

function Shuttle:on_spawn()
  self:every(0.3, "push")
end

--- Its upward speed counts the pushes that the zone has applied.
function Shuttle:push()
  self.pushes = self.pushes + 1
  self.body:impulse({ 0, NUDGE, 0 })
  self.body:locate("located", self.pushes)
end

---@param result dee.Result
---@param push integer
function Shuttle:located(result, push)
  dawdle()
  self.answers = self.answers + 1
  local applied = result.velocity.y / NUDGE
  if push ~= self.answers or math.abs(applied - push) > 0.25 then
    self.slip = self.slip
      or string.format("answer %d is to push %d, after %.1f applied", self.answers, push, applied)
  end
  local heading = result.position.x > 0 and -SPEED or SPEED
  self.body:impulse({ heading - self.heading, 0, 0 })
  self.heading = heading
end

dee.entity("shuttle", {
  conceptual = "Shuttle",
  dynamic = { kind = "mobile", shape = { ball = 0.3 }, mass = 1 },
})

---@class Turnstile: dee.Entity
---@field inside table<dee.Entity, boolean>
---@field entries integer
---@field slip string?
local Turnstile = dee.class("Turnstile", {
  fields = {
    inside = { default = {} },
    entries = { type = "integer", default = 0, see = "all" },
    slip = { type = "string" },
  },
})

---@param other dee.Entity
function Turnstile:on_enter(other)
  dawdle()
  if self.inside[other] then
    self.slip = self.slip or other.id .. " entered twice"
  end
  self.inside[other] = true
  self.entries = self.entries + 1
end

---@param other dee.Entity
function Turnstile:on_leave(other)
  dawdle()
  if not self.inside[other] then
    self.slip = self.slip or other.id .. " left without entering"
  end
  self.inside[other] = nil
end

dee.entity("turnstile", {
  conceptual = "Turnstile",
  dynamic = { kind = "sensor", shape = { box = { 4, 8, 4 } } },
})

dee.entity("crate", {
  dynamic = { kind = "mobile", shape = { box = { 0.8, 0.8, 0.8 } }, mass = 10 },
  visual = { color = "#a16207" },
})
