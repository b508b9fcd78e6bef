-- What homes are built of, and what stands along the lane.

local cutaway = require("building.cutaway")
local stairs = require("building.stairs")

-- Walls are drawn low, so that a player sees into every room. They are still too high to jump or reach over.
-- The top of a wall that carries a roof or a floor is drawn whenever that is.
local WALL = { kind = "fixed", shape = { box = { 1, 1.3, 0.14 } } }
local STOREY_M = 2.5

---@param model string
---@param label string
---@param states? dee.State[]
---@return dee.Visual
local function plaster(model, label, states)
  return { model = model, color = "#f7e3c8", offset = { 0, -0.65, 0 }, label = label, states = states }
end

dee.entity("low_wall", {
  extends = "wall",
  fields = { top_type = "wall_top" },
  dynamic = WALL,
  visual = plaster("wall_low.glb", "Wall"),
})
dee.entity(
  "wall_top",
  { conceptual = "Overhead", visual = plaster("wall_top.glb", "Wall", cutaway.states()) }
)
dee.entity("tall_wall", { extends = "wall", dynamic = WALL, visual = plaster("wall.glb", "Wall") })
dee.entity("door_frame", { extends = "doorway", dynamic = false, visual = plaster("doorway.glb", "Doorway") })
cutaway.declare_upstairs("low_wall", "Wall")
cutaway.declare_upstairs("door_frame", "Doorway")

dee.entity("window", {
  extends = "wall",
  conceptual = "PlotFitting",
  fields = { price = 20 },
  dynamic = WALL,
  visual = plaster("window.glb", "Window", cutaway.states()),
})

dee.entity("door", {
  extends = "plot_door",
  fields = { price = 40, leaf_type = "door_leaf" },
  dynamic = false,
  visual = plaster("doorway.glb", "Door"),
})
dee.entity(
  "door_leaf",
  { extends = "plot_door_leaf", visual = { model = "door_leaf.glb", color = "#ffffff" } }
)

dee.entity("stairs", {
  extends = "plot_stairs",
  fields = { price = 120, preview_look = { model = "stairs.glb" } },
  dynamic = { shape = stairs.shape(STOREY_M) },
  visual = { model = "stairs.glb", color = "#ffffff", offset = { 0, -STOREY_M / 2, 0 } },
})

dee.entity("roof", {
  extends = "plot_roof",
  fields = {
    price = 4,
    models = {
      flat = "roof_flat.glb",
      slope = "roof_slope.glb",
      hip = "roof_hip.glb",
      valley = "roof_valley.glb",
      saddle = "roof_saddle.glb",
    },
  },
  visual = { color = "#faf7f0" },
})

---@param name string
---@param model string
---@param price integer
---@param color? string
local function floor(name, model, price, color)
  local visual = { model = model, color = color or "#ffffff" }
  dee.entity(name, { extends = "floor", fields = { price = price }, visual = visual })
  cutaway.declare_upstairs(name, "Floor")
end

floor("floorboards", "floor_wood.glb", 2)
floor("tiles", "floor_tile.glb", 2)
floor("carpet", "floor_carpet.glb", 3, "#c9b6e4")
floor("paving", "paving.glb", 1)

---@param name string
---@param size number[]
---@param color? string
local function solid(name, size, color)
  dee.entity(name, {
    dynamic = { kind = "fixed", shape = { box = size } },
    visual = { model = name .. ".glb", color = color, offset = { 0, -size[2] / 2, 0 } },
  })
end

solid("oak", { 0.5, 2, 0.5 })
solid("bush", { 1.2, 1, 1 })
solid("street_lamp", { 0.2, 3, 0.2 })
solid("picket_fence", { 2, 0.9, 0.1 })
solid("neighbour", { 7.6, 4, 6.6 }, "#f4b6c2")

dee.entity("street", { visual = { model = "street.glb" } })
dee.entity("flowers", { visual = { model = "flowers.glb" } })
