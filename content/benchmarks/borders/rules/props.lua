-- The bodies that the scenes are built from.

---@param name string
---@param dynamic table
local function prop(name, dynamic)
  dee.entity(name, { dynamic = dynamic, visual = { color = "#b45309" } })
end

prop("light_ball", { kind = "mobile", shape = { ball = 0.5 }, mass = 1, restitution = 0.5 })
prop("heavy_ball", { kind = "mobile", shape = { ball = 0.5 }, mass = 5, restitution = 0.5 })
prop("rolling_ball", { kind = "mobile", shape = { ball = 0.5 }, mass = 5 })
prop("crate", { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 10 })
prop("box", { kind = "mobile", shape = { box = { 0.5, 0.5, 0.5 } }, mass = 2 })
prop("link", { kind = "mobile", shape = { box = { 0.2, 0.45, 0.2 } }, mass = 1 })
prop("hook", { kind = "fixed", shape = { box = { 0.2, 0.2, 0.2 } } })

-- It rises a centimetre a tick, so its height tells how many ticks ago a scene was set going.
prop("clock", { kind = "slider", shape = { box = { 0.1, 0.1, 0.1 } } })
