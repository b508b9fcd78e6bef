-- Everything that only stands there. The worlds place it by its feet, with `scenery.stand`.

local layout = require("lib.layout")

local scenery = {}

local half_heights = {}

---@param name string also its model's
---@param box? number[] what blocks hunters and shots; without one it is only drawn
---@param extra? { conceptual: string?, label: string?, sign: string?, light: dee.Light? }
local function prop(name, box, extra)
  extra = extra or {}
  half_heights[name] = box and box[2] / 2 or 0
  dee.entity(name, {
    conceptual = extra.conceptual,
    dynamic = box and { kind = "fixed", shape = { box = box } },
    visual = {
      model = name .. ".glb",
      offset = { 0, -half_heights[name], 0 },
      label = extra.label,
      sign = extra.sign,
      light = extra.light,
    },
  })
end

prop("hedge", { 2, 1.6, 1 })
prop("hedge_long", { 8, 1.6, 1 })
prop("hedge_block", { 2, 2, 2 })
prop("lodge", { 8, 6, 6 })
prop("bench", { 1.8, 0.9, 0.6 })
prop("fence", { 2, 1, 0.15 })
prop("hay_bale", { 1.2, 0.7, 0.8 })
prop("trophy", { 1, 2, 1 })
prop("oak", { 0.6, 3, 0.6 })
prop("pine", { 0.6, 3, 0.6 })
prop("lantern", { 0.2, 2.6, 0.2 })
prop("scoreboard", { 3, 3, 0.4 }, { conceptual = "Scoreboard", label = "High scores", sign = "podium" })
for _, name in ipairs({ "burrow", "bush", "bunting", "flowers", "lawn", "patio", "pumpkin" }) do
  prop(name)
end

---Places a prop on the ground.
---@param kind string
---@param x number
---@param z number
---@param yaw? number
---@param quarter? integer turns its place and its yaw round the middle
function scenery.stand(kind, x, z, yaw, quarter)
  -- Flat things lie just above the ground, or the two would flicker.
  local at = layout.at(x, math.max(half_heights[kind], 0.01), z, quarter)
  local name = ("%s at %g, %g"):format(kind, at.x, at.z)
  dee.place(name, kind, { at = at, yaw = (yaw or 0) + 90 * (quarter or 0) })
end

return scenery
