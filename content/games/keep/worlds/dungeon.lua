-- The crypt under the castle, drawn as a map with north at the top. Each letter is a square of 4 m.

local layout = require("lib.layout")

local MAP = {
  "    #######    ",
  "    #$.C.$#    ",
  "    #b.T.b#    ",
  "    #P.K.P#    ",
  "    #x...x#    ",
  "#######D#######",
  "#tbt#b...b#.m.#",
  "#.s...P.P...j.#",
  "#t.t#xbs.b#b.m#",
  "#x.b###.###.#.#",
  "##.##b...b#.#j#",
  "#.s.#.....#m.x#",
  "#bkx###U#######",
  "##### ###      ",
}

local SCENERY = { b = "brazier", t = "tomb", x = "bones", P = "pillar", T = "throne", ["$"] = "gold_heap" }
local SPAWNS = { s = "skeleton", j = "slime", K = "bone_king", m = "glowcap" }

---@param letter string
---@param x integer
---@param z integer
local function furnish(letter, x, z)
  if SCENERY[letter] then
    layout.decor(SCENERY[letter], x, z, layout.SOUTH)
  elseif SPAWNS[letter] then
    local name = ("%s_spawner_%d_%d"):format(SPAWNS[letter], x, z)
    layout.spawner(name, x, z, { spawns = SPAWNS[letter], population = 1, radius = 0, delay = 25 })
  elseif letter == "k" then
    layout.put("key_chest", "chest", x, z, layout.NORTH, { holds = "crypt" })
  elseif letter == "C" then
    layout.put("hoard_chest", "chest", x, z, layout.SOUTH, { holds = "hoard" })
  elseif letter == "D" then
    dee.place("crypt_door", "crypt_door", { at = { x, 1.5, z } })
  elseif letter == "U" then
    layout.put("stairs", "stairs", x, z, layout.NORTH, { comes_out = "crypt_step" })
  end
end

for row, line in ipairs(MAP) do
  for column, letter in line:gmatch("()(%S)") do
    local x, z = 4 * (column - 1), 4 * (row - 1)
    layout.decor(letter == "#" and "dungeon_wall" or "dungeon_floor", x, z)
    furnish(letter, x, z)
  end
end
