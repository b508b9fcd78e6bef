-- What a building is made of: metre lengths of wall, doorways, and floor tiles.

---@class Piece: dee.Class
---@field price integer

dee.class("Piece", { fields = { price = { type = "integer", default = 0, min = 0 } } })

dee.class("Floor", { extends = "Piece" })

dee.entity("wall", {
  conceptual = "Piece",
  fields = { price = 5 },
  dynamic = { kind = "fixed", shape = { box = { 1, 2.6, 0.1 } } },
  visual = { color = "#e6dcc8" },
})

dee.entity("doorway", {
  conceptual = "Piece",
  fields = { price = 10 },
  dynamic = { kind = "fixed", shape = { compound = { { box = { 1, 0.4, 0.1 }, at = { 0, 1.1, 0 } } } } },
  visual = { color = "#e6dcc8" },
})

dee.entity("floor", {
  conceptual = "Floor",
  visual = { color = "#b08a5a", shape = { box = { 1, 0.02, 1 } } },
})
