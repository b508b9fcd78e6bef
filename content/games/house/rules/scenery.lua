-- What homes are built of, and what stands along the lane.

-- Walls are drawn cut away, so that a player sees into every room. They are still too high to jump or reach
-- over.
local WALL = { kind = "fixed", shape = { box = { 1, 1.3, 0.14 } } }
local WALL_COLOR = "#f7e3c8"

for name, model in pairs({ low_wall = "wall_low.glb", tall_wall = "wall.glb", window = "window.glb" }) do
  dee.entity(name, {
    extends = "wall",
    dynamic = WALL,
    visual = { model = model, color = WALL_COLOR, offset = { 0, -0.65, 0 }, label = "Wall" },
  })
end

dee.entity("door_frame", {
  extends = "doorway",
  dynamic = false,
  visual = { model = "doorway.glb", color = WALL_COLOR, offset = { 0, -0.65, 0 }, label = "Doorway" },
})

---@param name string
---@param model string
---@param price integer
---@param color? string
local function floor(name, model, price, color)
  local visual = { model = model, color = color or "#ffffff" }
  dee.entity(name, { extends = "floor", fields = { price = price }, visual = visual })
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
