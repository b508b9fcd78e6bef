-- Things with no rules. A type needs only the representatives that it uses: a wall has a body and a look, and
-- a road has only a look.

local props = require("lib.props")

local block, post, scenery = props.block, props.post, props.scenery

for _, name in ipairs({ "road", "square", "pond", "flowers", "bunting", "banner", "bones" }) do
  scenery(name)
end

-- The country.
scenery("hill", post(20, 12))
scenery("oak", post(0.35, 3))
scenery("pine", post(0.35, 3))
scenery("bush")
scenery("rock", post(0.9, 1.2))
scenery("stump", post(0.45, 0.5))
scenery("standing_stone", block(1.2, 3.2, 0.8))

-- The village.
scenery("red_cottage", block(6, 4, 5), { model = "cottage.glb", color = "#c8553d", label = "Cottage" })
scenery("thatched_cottage", block(6, 4, 5), { model = "cottage.glb", color = "#dcae55", label = "Cottage" })
scenery("windmill", post(2.9, 9))
scenery("tent", post(1.9, 2.5), { color = "#4470b0" })
scenery("fence", block(4, 1, 0.2))
scenery("hay_bale", block(1.2, 0.7, 0.8))
scenery("bench", block(1.8, 0.9, 0.6))
scenery("lamp_post", post(0.12, 2.6))

---Boxes that stand together, each given as its width, height and depth and then the middle of its foot.
---@param boxes number[][]
---@return dee.Dynamic
local function masonry(boxes)
  local parts = {}
  for index, box in ipairs(boxes) do
    local width, height, depth, x, y, z = table.unpack(box)
    parts[index] = { box = { width, height, depth }, at = { x, y + height / 2, z } }
  end
  return { kind = "fixed", shape = { compound = parts } }
end

-- The castle.
scenery("rampart", masonry({ { 8, 5, 2.4, 0, 0, 0 }, { 8, 1.1, 0.5, 0, 5, -1.05 } }), { model = "wall.glb" })
scenery("round_tower", post(2.8, 10), { model = "tower.glb" })
scenery(
  "gatehouse",
  masonry({ { 2, 4, 2.6, -3, 0, 0 }, { 2, 4, 2.6, 3, 0, 0 }, { 8, 3.5, 2.6, 0, 4, 0 } }),
  { model = "gate_arch.glb" }
)
scenery(
  "moon_tower",
  masonry({
    { 12, 9, 10, 0, 4, 0 },
    { 1, 4, 10, -5.5, 0, 0 },
    { 1, 4, 10, 5.5, 0, 0 },
    { 10, 4, 1, 0, 0, 4.5 },
    { 3.5, 4, 1, -3.25, 0, -4.5 },
    { 3.5, 4, 1, 3.25, 0, -4.5 },
    { 3, 1, 1, 0, 3, -4.5 },
  }),
  { model = "great_tower.glb" }
)
scenery(
  "gold_heap",
  post(1.3, 0.8),
  { model = "hoard.glb", light = { color = "#ffd95e", offset = { 0, 2, 0 } } }
)

-- The dungeon.
scenery("dungeon_wall", block(4, 3.3, 4))
scenery("dungeon_floor")
scenery("pillar", post(0.55, 3.3))
scenery("tomb", block(1.3, 1, 2.5))
scenery("throne", block(1.6, 3, 1.4))
scenery("brazier", post(0.3, 1.3), { light = props.FIRELIGHT })

-- The inn.
scenery(
  "inn_room",
  masonry({
    { 12, 4, 0.4, 0, 0, -5.2 },
    { 12, 4, 0.4, 0, 0, 5.2 },
    { 0.4, 4, 10, -6.2, 0, 0 },
    { 0.4, 4, 10, 6.2, 0, 0 },
    { 4, 1, 0.8, -3.5, 0, -3 },
    { 2.6, 3, 1, 2.5, 0, -4.5 },
  }),
  {
    sound = "fire.wav",
    light = { color = "#ffb060", range = 12, flicker = 0.3, offset = { 2.5, 1.2, -3.2 } },
  }
)
