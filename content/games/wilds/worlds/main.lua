-- An endless land, with one camp. Everything else grows from the seeds.

local map = require("lib.map")

dee.scatter(
  "firs",
  "fir",
  { spacing = 9, seed = 1, above = 14, below = 95, max_slope = 38, clumps = { size = 160, cover = 0.45 } }
)
dee.scatter(
  "beeches",
  "beech",
  { spacing = 13, seed = 2, above = 11, below = 35, max_slope = 25, clumps = { size = 120, cover = 0.25 } }
)
dee.scatter(
  "birches",
  "birch",
  { spacing = 11, seed = 3, above = 3, below = 60, max_slope = 30, clumps = { size = 70, cover = 0.22 } }
)
dee.scatter("boulders", "boulder", { spacing = 38, seed = 4, above = -1 })
dee.scatter("bushes", "bush", { spacing = 30, seed = 5, above = 3, below = 70, max_slope = 25 })
dee.scatter(
  "lupins",
  "lupins",
  { spacing = 9, seed = 6, above = 3, below = 45, max_slope = 14, clumps = { size = 45, cover = 0.2 } }
)
dee.scatter("reeds", "reeds", { spacing = 7, seed = 7, above = -0.4, below = 0.4, max_slope = 15 })
dee.scatter("beacons", "beacon", { spacing = 320, seed = 8, above = 30, max_slope = 20 })

dee.scatter("deer", "deer", { spacing = 110, seed = 9, above = 3, below = 80, max_slope = 25 })
dee.scatter("hares", "hare", { spacing = 130, seed = 10, above = 3, below = 60, max_slope = 25 })
dee.scatter("horses", "horse", { spacing = 260, seed = 11, above = 3, below = 40, max_slope = 15 })

-- Scattered things are drawn from afar, and placed ones are not. So the lighthouse is a scatter of one cell.
local cell = { map.LIGHTHOUSE, map.LIGHTHOUSE + dee.vector(20, 0, 20) }
dee.scatter("lighthouse", "lighthouse", { spacing = 20, area = cell })

dee.place("sky", "sky", {})

---@param name string
---@param kind string
---@param x number Metres east of the camp's middle.
---@param z number Metres south of it.
---@param yaw? number
local function pitch(name, kind, x, z, yaw)
  dee.place(name, kind, { at = map.CAMP + dee.vector(x, 0, z), yaw = yaw, on_ground = true })
end

pitch("fire", "campfire", -4, -5)
pitch("west tent", "tent", -10, -7, -110)
pitch("south tent", "tent", -9, 1, -40)
pitch("workbench", "workbench", -4, 5, 20)
pitch("signpost", "signpost", 2, -5, 170)
for index, spot in ipairs({ { -6.5, -10 }, { -5.6, -10.4 }, { -6.3, -11 } }) do
  pitch("keg " .. index, "keg", spot[1], spot[2], index * 25)
end

---@param kind string
---@param at dee.Vector
---@param yaw number
local function lend(kind, at, yaw)
  local berth = dee.vector(at.x, math.max(dee.height(at.x, at.z) + 1.2, map.SEA_LEVEL + 0.3), at.z)
  dee.place(kind .. " post", "post", { fields = { lends = kind, berth = berth, yaw = yaw } })
end

lend("cart", map.CAMP + dee.vector(7, 0, -8), -20)
lend("pony", map.CAMP + dee.vector(9, 0, -2), 60)
lend("boat", map.MOORING, 0)
