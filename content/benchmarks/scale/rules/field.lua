-- Balls that roll about a walled field, and so never sleep.

local SIDE = 512

---@class Field: dee.Entity
local Field = dee.class("Field", {})

--- Scatters some of `count` balls evenly over the field, each rolling its own way.
---@param first integer from 0
---@param last integer
---@param count integer
function Field:scatter(first, last, count)
  local columns = math.ceil(math.sqrt(count))
  local function spread(place)
    return ((place + 0.25 + 0.5 * dee.random()) / columns - 0.5) * (SIDE - 4)
  end
  for index = first, last do
    local heading = 2 * math.pi * dee.random()
    dee.spawn("ball", {
      at = { spread(index % columns), 0.5, spread(index // columns) },
      velocity = { 2 * math.cos(heading), 0, 2 * math.sin(heading) },
    })
  end
end

dee.entity("field", { conceptual = "Field" })

dee.entity("ball", {
  dynamic = { kind = "mobile", shape = { ball = 0.5 }, mass = 5, restitution = 1 },
  visual = { color = "#0284c7" },
})

dee.entity("wall", {
  dynamic = { kind = "fixed", shape = { box = { SIDE - 1, 3, 1 } }, restitution = 1 },
  visual = { color = "#78716c" },
})

dee.entity("walker", {
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 4 },
  visual = { color = "#d97706" },
})
