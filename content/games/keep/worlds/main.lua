-- What stands where. Each placement is made once and then belongs to play, but editing its line while the
-- game runs applies the change. North is -Z, the way that a new player faces.

---@param name string
---@param x number
---@param z number
---@param body string the entity type of the tower
---@param roof string that of its roof
local function tower(name, x, z, body, roof)
  dee.place(name, body, { at = { x, 4.5, z } })
  dee.place(name .. "_roof", roof, { at = { x, 9, z } })
end

-- The outer walls.
dee.place("south_west_wall", "front_wall", { at = { -9.5, 2.5, 6 } })
dee.place("south_east_wall", "front_wall", { at = { 9.5, 2.5, 6 } })
dee.place("east_wall", "wall", { at = { 16, 2.5, -10 }, yaw = 90 })
dee.place("north_wall", "wall", { at = { 0, 2.5, -26 }, yaw = 180 })
dee.place("west_wall", "wall", { at = { -16, 2.5, -10 }, yaw = 270 })
tower("south_west_tower", -16, 6, "tower", "tower_roof")
tower("south_east_tower", 16, 6, "tower", "tower_roof")
tower("north_west_tower", -16, -26, "tower", "tower_roof")
tower("north_east_tower", 16, -26, "tower", "tower_roof")

-- The gatehouse.
dee.place("road", "road", { at = { 0, 0.02, 11 } })
dee.place("gate", "portcullis", { at = { 0, 2, 6 } })
dee.place("gate_arch", "gate_arch", { at = { 0, 5.5, 6 } })
dee.place("outer_lever", "gate_lever", { at = { 2.8, 0.7, 14 } })
dee.place("inner_lever", "gate_lever", { at = { 2.8, 0.7, 2.5 } })
for name, side in pairs({ west = -1, east = 1 }) do
  tower(name .. "_gate_tower", 3.8 * side, 6, "gate_tower", "gate_roof")
  dee.place(name .. "_window", "window", { at = { 3.8 * side, 6, 7.65 } })
  dee.place(name .. "_banner", "banner", { at = { 9.5 * side, 3.2, 7.25 } })
  dee.place(name .. "_moat", "moat", { at = { 10.5 * side, 0.015, 10.8 } })
end

-- The great tower, with the treasury on its ground floor.
dee.place("great_tower", "great_tower", { at = { 0, 0, -19 } })
dee.place("spire", "tower_roof", { at = { 0, 13.1, -19 } })
dee.place("flagpole", "pole", { at = { 0, 18.6, -19 } })
dee.place("flag", "flag", { at = { 0.75, 19.3, -19 } })
for column = -1, 1 do
  dee.place("tower_window_" .. column + 2, "window", { at = { 3.4 * column, 10, -14.1 } })
end
dee.place("treasury_door", "treasury_door", { at = { 0, 2, -14.5 } })
dee.place("treasury", "treasury", { at = { 0, 1.5, -20.5 } })
dee.place("hoard", "hoard", { at = { 0, 0, -21.5 } })

-- The courtyard.
dee.place("square", "square", { at = { 0, 0.03, -5 } })
dee.place("lift", "lift", { at = { -13.25, 0.1, -4 } })
dee.place("plinth", "plinth", { at = { 9, 0.05, -3 } })
dee.place("golden_crate", "golden_crate", { at = { 11, 0.5, -18 } })
dee.place("crate_lever", "crate_lever", { at = { 11, 0.7, -3 }, fields = { plinth = { 9, 0.65, -3 } } })
for index = 1, 3 do
  dee.place("barrel_" .. index, "barrel", { at = { -13.5, 0.6, -9 - 1.1 * index } })
end

-- The green, where a cannon fires across the border at a pile of crates.
dee.place("stray_crate", "crate", { at = { -1.2, 0.5, 20 } })
dee.place("cannon", "cannon", {
  at = { 7, 0.7, 17 },
  yaw = 90,
  fields = { muzzle = { 5.6, 0.9, 17 }, shot = { -30, 0, 0 } },
})
for row = 0, 2 do
  for column = 0, 2 - row do
    local name = ("target_%d_%d"):format(row + 1, column + 1)
    dee.place(name, "crate", { at = { -7, 0.5 + row, 15.95 + 1.05 * (column + row / 2) } })
  end
end

-- The woods. While a file loads, dee.random draws the same numbers every time, so the trees stay put.
for index = 1, 28 do
  local bearing, distance = 2 * math.pi * (index + 1.5) / 32, 30 + 12 * dee.random()
  local x, z = distance * math.sin(bearing), distance * math.cos(bearing) - 8
  dee.place("trunk_" .. index, "trunk", { at = { x, 1.2, z } })
  dee.place("crown_" .. index, index % 3 == 0 and "oak" or "pine", { at = { x, 1.9, z } })
end
