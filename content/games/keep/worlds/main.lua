-- The valley. Each placement is made once and then belongs to play, but editing its line while the game runs
-- applies the change. A new player stands in the camp and faces north, up the road to the castle.

local layout = require("lib.layout")

local put, decor, spawner = layout.put, layout.decor, layout.spawner
local NORTH, WEST, SOUTH, EAST = layout.NORTH, layout.WEST, layout.SOUTH, layout.EAST
local places = dee.data.places

dee.place("hall_of_fame", "high_scores")
dee.place("inn_rooms", "districts", { fields = { template = "inn", size = 12 } })

-- The camp.
put("wren", "wren", 0.3, 32.4, 215)
put("pedlar", "pedlar", 4.5, 31.8, 145)
put("supply_chest", "supply_chest", 4.7, 34.6, WEST)
put("campfire", "campfire", 8, 37)
decor("tent", 9, 30.5, 120)
decor("bench", 11, 37.5, 80)
-- These stand astride the border at x = 0.
for index, centre in ipairs(layout.pyramid({ 0, 0, 46 }, { 1, 0, 0 })) do
  dee.place("stores_" .. index, "crate", { at = centre })
end

-- The practice ground, where the crates stand astride the border at z = 32.
put("dummy", "dummy", -5, 27, 220)
put("field_gun", "cannon", -6, 32, WEST, { muzzle = { -7.4, 0.9, 32 }, shot = { -30, 0, 0 } })
dee.place("pyramid", "pyramid", { fields = { foot = { -15, 0, 32 } } })

-- The roads.
for z = -24, 40, 8 do
  decor("road", 0, z)
end
for x = 12, 36, 8 do
  decor("road", x, 8, EAST)
  decor("road", -x, 8, WEST)
end
decor("bunting", 0, 21)
decor("bunting", 0, -6)
put("crossroads", "signpost", -3.2, 18, SOUTH, {
  text = "North: the castle. West: the windmill and Maud's farm. East: the standing stones.",
})
put("warning", "signpost", 36, -6, 140, { text = "Wolves ahead. This sign has been replaced four times." })

-- The square.
decor("square", 0, 8)
put("well", "well", 0, 8)
put("inn", "inn", 14.5, -1, WEST)
dee.place("inn_step", "doorstep", { at = { 8.5, 1, -1 } })
put("swap_barrel", "swap_barrel", 10.2, 2.2)
put("notice_board", "notice_board", -6, 1, 215)
put("herb_stall", "herb_stall", 7.5, 15.5, 120)
put("isolde", "isolde", 4.6, 14.2, 130)
put("armoury", "armoury", -8, 14.5, 240)
put("auctions", "auction_stall", -6.5, -4.5, EAST)
decor("red_cottage", -15, 0, EAST)
decor("thatched_cottage", -15, 19, EAST)
decor("red_cottage", 15, 20, WEST)
decor("thatched_cottage", 10, -13, WEST)
decor("red_cottage", -10, -12, EAST)
decor("bench", 5.5, 1.5, 140)
for _, z in ipairs({ -16, -2, 25 }) do
  decor("lamp_post", 2.8, z)
  decor("lamp_post", -2.8, z)
end
dee.place("ale_1", "barrel", { at = { 10.2, 0.6, -3.6 } })
dee.place("ale_2", "barrel", { at = { 10.1, 0.6, -4.7 } })
dee.place("tess", "villager", { at = { 3, 0.9, 4 } })
dee.place("wilf", "farmhand", { at = { -4, 0.9, 11 } })
dee.place(
  "watchman",
  "guard",
  { at = { 4, 0.9, 10 }, fields = { beat = { "square", "stones", "square", "gate" } } }
)

-- The farm and the windmill.
put("maud", "maud", -24, 12, 250)
put("cabbages", "crops", -27, 1)
put("turnips", "crops", -27, -4)
spawner("flock", places.farm.x, places.farm.z, { spawns = "sheep", population = 4, radius = 4 })
for x = -36, -24, 4 do
  decor("fence", x, 29)
end
for z = 15, 27, 4 do
  decor("fence", -38, z, WEST)
end
decor("hay_bale", -35, 13, 20)
decor("hay_bale", -36.5, 12, 80)
decor("windmill", places.mill.x - 5, places.mill.z - 2, 250)
put("mill_winch", "winch", places.mill.x + 2, places.mill.z + 2.5, EAST)

-- The standing stones and the wood.
put("stones_winch", "winch", places.stones.x, places.stones.z, WEST)
for index = 1, 6 do
  local bearing = math.rad(60 * index)
  local x, z = places.stones.x + 6 * math.sin(bearing), places.stones.z + 6 * math.cos(bearing)
  decor("standing_stone", x, z, 60 * index)
end
spawner(
  "fairy_ring",
  places.stones.x,
  places.stones.z,
  { spawns = "glowcap", population = 7, radius = 9, delay = 5 }
)
spawner("den", places.wood.x, places.wood.z, { spawns = "wolf", population = 3, radius = 8, delay = 12 })
decor("bones", places.wood.x, places.wood.z)
decor("pond", places.pond.x, places.pond.z)
spawner("herd", places.pond.x + 4, places.pond.z - 9, { spawns = "deer", population = 2 })
spawner("warren", 17, 36, { spawns = "rabbit", population = 3 })

-- The lists, where battles are fought.
local LISTS_X, LISTS_Z = -16, 45
decor("square", LISTS_X, LISTS_Z)
spawner("lists", LISTS_X, LISTS_Z, { spawns = "champion", population = 2, radius = 2, delay = 10 })

-- The castle.
decor("gatehouse", 0, -28, SOUTH)
dee.place("castle_gate", "portcullis", { at = { 0, 2, -28 } })
put(
  "gate_sign",
  "signpost",
  3.2,
  -22,
  SOUTH,
  { text = "Pull both winches. They are nowhere near. The Management." }
)
put("latch", "latch", 3, -33, NORTH)
decor("rampart", 0, -60, NORTH)
for side, outward in pairs({ [-1] = WEST, [1] = EAST }) do
  for along = 8, 16, 8 do
    decor("rampart", side * along, -28, SOUTH)
    decor("rampart", side * along, -60, NORTH)
  end
  for z = -56, -32, 8 do
    decor("rampart", side * 20, z, outward)
  end
  decor("round_tower", side * 6.6, -28)
  decor("round_tower", side * 20, -28)
  decor("round_tower", side * 20, -60)
  dee.place("banner_" .. side + 2, "banner", { at = { side * 13.5, 1.8, -26.7 }, yaw = SOUTH })
  decor("brazier", side * 3, -45.5)
end

-- The courtyard.
decor("square", 0, -38)
dee.place("courtyard", "courtyard", { at = { 0, 1.5, -45 } })
decor("moon_tower", 0, -52, SOUTH)
dee.place("moon_door", "moon_door", { at = { 0, 1.5, -47.5 } })
dee.place("vault", "vault", { at = { 0, 1.5, -53.5 } })
decor("gold_heap", 0, -54.5, SOUTH)
put("crypt", "crypt", 13, -50, SOUTH)
dee.place("crypt_step", "doorstep", { at = { 13, 1, -46 } })
decor("tomb", 17, -45, 5)
decor("tomb", 16.5, -39, -15)
decor("tent", -11, -36, 250)
dee.place("wall_lift", "wall_lift", { at = { -17.2, 0.1, -44 } })
dee.place(
  "sentry_chest",
  "chest",
  { at = { -19.8, 5, -52 }, yaw = SOUTH, fields = { holds = "battlements" } }
)
dee.place("sentry", "guard", { at = { -4, 0.9, -38 }, fields = { beat = { "courtyard" } } })

-- The country round about. While a file loads, dee.random draws the same numbers every time, so it stays put.
local CENTRE_Z = -8

for index = 1, 17 do
  local bearing = 2 * math.pi * index / 17
  decor("hill", 88 * math.sin(bearing), CENTRE_Z + 88 * math.cos(bearing), dee.random(360))
end

---@param x number
---@param z number
---@return boolean
local function is_open_country(x, z)
  local in_town = math.abs(x) < 25 and z > -66 and z < 50
  local on_road = math.abs(z - 8) < 4
  for _, place in pairs(places) do
    if math.abs(x - place.x) < 10 and math.abs(z - place.z) < 10 and place ~= places.wood then
      return false
    end
  end
  return not in_town and not on_road and not (x < 0 and x > -33 and math.abs(z) < 8)
end

local WOOD = { "pine", "pine", "pine", "pine", "rock", "stump", "bush" }
local FIELDS = { "oak", "oak", "oak", "pine", "bush", "flowers", "rock", "flowers" }

-- A sunflower's spiral spreads things evenly without rows.
for index = 1, 260 do
  local bearing, distance = index * 2.39996, 66 * math.sqrt(index / 260)
  local x, z = distance * math.sin(bearing), CENTRE_Z + distance * math.cos(bearing)
  local kinds = x > 0 and z < 0 and WOOD or FIELDS
  if is_open_country(x, z) then
    decor(kinds[dee.random(#kinds)], x + dee.random() * 3 - 1.5, z + dee.random() * 3 - 1.5, dee.random(360))
  end
end

local GARDENS = {
  oak = { { -9, 23 }, { 21, 13 }, { 19, -16 }, { -19, -17 }, { -9, 41 }, { 15, 44 }, { -21, 39 } },
  bush = { { -11.5, 3.5 }, { 11.5, 24 }, { 6.5, -9 }, { -6.5, -16 }, { -12, -24 }, { 13, -24 } },
  flowers = {
    { 4.5, 27 },
    { -3.8, 23 },
    { -3.5, 37 },
    { 5, 21 },
    { 5, -5 },
    { -5, -20 },
    { 7, 41 },
    { -11, 27 },
  },
}
for kind, spots in pairs(GARDENS) do
  for _, spot in ipairs(spots) do
    decor(kind, spot[1], spot[2], dee.random(360))
  end
end
