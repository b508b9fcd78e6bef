-- Things to sit on, which keep what they have heard for the tests to read.

---@class Hero: dee.Class
---@field answer table the last answer to a request
local Hero = dee.class("Hero", { fields = { answer = { default = {} } } })

---@param result dee.Result
function Hero:keep(result)
  self.answer = result
end

dee.entity("hero", {
  conceptual = "Hero",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } },
  visual = { color = "#3d74d6" },
})

---@class Carrier: dee.Class
---@field heard string
local Carrier = dee.class("Carrier", { fields = { heard = { default = "" } } })

---@param seat string
function Carrier:on_sit(_, seat)
  self.heard = self.heard .. "+" .. seat
end

---@param seat string
function Carrier:on_stand(_, seat)
  self.heard = self.heard .. "-" .. seat
end

local SEATS = { driver = { at = { -0.4, 1.2, -0.5 }, steers = true }, back = { at = { 0.4, 1.2, 0.8 } } }

dee.entity("cart", {
  conceptual = "Carrier",
  dynamic = { kind = "vehicle", moves = "wheels", shape = { box = { 1.6, 0.6, 3 } }, seats = SEATS },
  visual = { color = "#b07d48" },
})

dee.entity("boat", { extends = "cart", dynamic = { moves = "boat" } })

dee.entity("horse", {
  conceptual = "Carrier",
  dynamic = { kind = "character", shape = { capsule = { 0.6, 1.8 } }, speed = 9, seats = SEATS },
  visual = { color = "#6b4a2f" },
})

dee.entity("bench", {
  conceptual = "Carrier",
  dynamic = {
    kind = "fixed",
    shape = { box = { 1.6, 0.5, 2 } },
    seats = { left = { at = { -0.4, 1.2, -0.5 } } },
  },
  visual = { color = "#8a8a8a" },
})

dee.entity("crate", {
  dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 12 },
  visual = { color = "#c9a36a" },
})
