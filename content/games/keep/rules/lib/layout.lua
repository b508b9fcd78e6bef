-- Shorthand for world files. North is -Z; a yaw is named for the way that the thing then faces.

local layout = { NORTH = 0, WEST = 90, SOUTH = 180, EAST = 270 }

---Stands something on the ground.
---@param name string
---@param kind string
---@param x number
---@param z number
---@param yaw? number
---@param fields? table<string, any>
function layout.put(name, kind, x, z, yaw, fields)
  dee.place(name, kind, { at = { x, 0, z }, yaw = yaw, fields = fields })
end

---Stands scenery on the ground. It is named for its spot, so adding more leaves the rest as it is.
---@param kind string
---@param x number
---@param z number
---@param yaw? number
function layout.decor(kind, x, z, yaw)
  layout.put(("%s_%.0f_%.0f"):format(kind, x * 10, z * 10), kind, x, z, yaw)
end

---Keeps a population of something round a spot.
---@param name string
---@param x number
---@param z number
---@param fields { spawns: string, population: integer, radius: number?, delay: number? }
function layout.spawner(name, x, z, fields)
  dee.place(name, "spawner", { at = { x, 1.3, z }, fields = fields })
end

---The centres of a pyramid of crates, three wide, from the middle of its foot.
---@param foot dee.Point
---@param along dee.Point the way that its rows run
---@return dee.Vector[]
function layout.pyramid(foot, along)
  local centres = {}
  for row = 0, 2 do
    for column = 0, 2 - row do
      local across = dee.vector(along) * 1.05 * (column + row / 2 - 1)
      table.insert(centres, dee.vector(foot) + across + { 0, 0.5 + row, 0 })
    end
  end
  return centres
end

return layout
