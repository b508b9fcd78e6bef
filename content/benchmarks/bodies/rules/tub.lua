-- Boxes and balls in a round tub, kept awake by a paddle that they tumble over.

-- The tub widens with what it holds, so that the heap is always as deep.
local WIDENING = math.sqrt(dee.data.tub.bodies.count / 2000)
local DEGREES_A_SECOND = 20 / WIDENING
local A_DAY = 24 * 60 * 60

---@class Paddle: dee.Entity
local Paddle = dee.class("Paddle", {})

function Paddle:on_spawn()
  self.body:drive(DEGREES_A_SECOND * A_DAY, A_DAY)
end

dee.entity("paddle", {
  conceptual = "Paddle",
  dynamic = { kind = "hinge", shape = { box = { 17 * WIDENING, 0.4, 0.4 } } },
  visual = { color = "#b91c1c" },
})

dee.entity("stave", {
  dynamic = { kind = "fixed", shape = { box = { 4.2 * WIDENING, 6, 0.6 } } },
  visual = { color = "#cbd5e140" },
})

dee.entity("box", {
  dynamic = { kind = "mobile", shape = { box = { 0.5, 0.5, 0.5 } }, mass = 2 },
  visual = { color = "#d97706" },
})

dee.entity("ball", {
  dynamic = { kind = "mobile", shape = { ball = 0.25 }, mass = 1 },
  visual = { color = "#0284c7" },
})

dee.entity("onlooker", {
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 4 },
  visual = { color = "#f8fafc" },
})
