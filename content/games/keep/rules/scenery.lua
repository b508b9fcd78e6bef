-- Things with no rules. A type needs only the representatives that it uses: a wall has a body and a look,
-- and a flag has only a look.

local masonry = require("lib.masonry")
local palette = require("lib.palette")

---Something to bump into.
---@param name string
---@param color string
---@param shape dee.Shape
local function solid(name, color, shape)
  dee.entity(name, { dynamic = { kind = "fixed", shape = shape }, visual = { color = color } })
end

---Something only to look at.
---@param name string
---@param color string
---@param shape dee.Shape
local function ornament(name, color, shape)
  dee.entity(name, { visual = { color = color, shape = shape } })
end

solid("wall", palette.stone, masonry.wall(32, 5))
solid("tower", palette.dark_stone, masonry.tower(2.8, 9))
solid("gate_tower", palette.dark_stone, masonry.tower(1.8, 9))
ornament("tower_roof", palette.roof, masonry.cone(3.6, 4.5, 12))
ornament("gate_roof", palette.slate, masonry.cone(2.5, 3.5, 10))

-- A type that extends another changes only the keys that it names.
dee.entity("front_wall", { extends = "wall", dynamic = { shape = masonry.wall(13, 5) } })
dee.entity("gate_arch", { extends = "wall", dynamic = { shape = masonry.wall(5, 3) } })

-- The great tower is hollow at the bottom, with a doorway in its front.
local great_tower = {
  { box = { 12, 9, 10 }, at = { 0, 8.5, 0 } },
  { box = { 12.8, 0.8, 10.8 }, at = { 0, 12.7, 0 } },
  { box = { 1, 4, 10 }, at = { -5.5, 2, 0 } },
  { box = { 1, 4, 10 }, at = { 5.5, 2, 0 } },
  { box = { 10, 4, 1 }, at = { 0, 2, -4.5 } },
  { box = { 3.5, 4, 1 }, at = { -3.25, 2, 4.5 } },
  { box = { 3.5, 4, 1 }, at = { 3.25, 2, 4.5 } },
}
for _, side in ipairs({ -1, 1 }) do
  masonry.battlements(great_tower, { -6, 13.1, 5 * side }, { 6, 13.1, 5 * side })
  masonry.battlements(great_tower, { 6 * side, 13.1, -3 }, { 6 * side, 13.1, 3 })
end
solid("great_tower", palette.stone, { compound = great_tower })

ornament("window", palette.iron, { capsule = { 0.25, 1.6 } })
ornament("banner", palette.red, { box = { 1.1, 2.8, 0.08 } })
ornament("pole", palette.dark_wood, { cylinder = { 0.06, 2.4 } })
ornament("flag", palette.gold, { box = { 1.4, 0.8, 0.05 } })
ornament("road", palette.paving, { box = { 4, 0.04, 50 } })
ornament("square", palette.paving, { cylinder = { 6, 0.06 } })
ornament("moat", palette.water, { box = { 17, 0.03, 3.5 } })

solid("trunk", palette.dark_wood, { cylinder = { 0.3, 2.4 } })
ornament("pine", palette.pine, masonry.cone(2, 5.5, 5))
ornament("oak", palette.leaves, {
  compound = {
    { ball = 1.8, at = { 0, 1.6, 0 } },
    { ball = 1.2, at = { 1.2, 1, 0.4 } },
    { ball = 1.3, at = { -1.1, 1.1, -0.3 } },
  },
})

-- Loose things are pushed by whoever walks into them, across zone borders as anywhere else, and the rules
-- never hear of it.
dee.entity("crate", {
  dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 12 },
  visual = { color = palette.wood },
})

dee.entity("barrel", {
  extends = "crate",
  dynamic = { shape = { cylinder = { 0.45, 1.2 } }, mass = 20 },
  visual = { color = palette.dark_wood },
})
