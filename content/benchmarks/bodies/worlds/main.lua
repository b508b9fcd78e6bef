-- The tub stands in the middle of a zone.
local MIDDLE, STAVES, BODIES = 32, 16, dee.data.tub.bodies.count
local RADIUS, ACROSS = 10 * math.sqrt(BODIES / 2000), math.ceil(math.sqrt(BODIES / 5))

for index = 1, STAVES do
  local angle = 2 * math.pi * index / STAVES
  local at = { MIDDLE + RADIUS * math.sin(angle), 3, MIDDLE + RADIUS * math.cos(angle) }
  dee.place("stave_" .. index, "stave", { at = at, yaw = math.deg(angle) })
end
dee.place("paddle", "paddle", { at = { MIDDLE, 0.21, MIDDLE } })

for index = 0, BODIES - 1 do
  local column, row, level = index % ACROSS, index // ACROSS % ACROSS, index // (ACROSS * ACROSS)
  local function spread(place)
    return MIDDLE + (place - (ACROSS - 1) / 2) * 0.65 + 0.1 * (dee.random() - 0.5)
  end
  local kind = (column + row + level) % 2 == 0 and "box" or "ball"
  dee.place("body_" .. index, kind, { at = { spread(column), 0.8 + level * 0.6, spread(row) } })
end
