-- What a building is made of: metre lengths of wall, doorways, and floor tiles.

---@class Piece: dee.Class
---@field price integer
---@field top_type string? for a wall that is drawn low, the rest of it, added once it carries something
local Piece = dee.class("Piece", {
  fields = { price = { type = "integer", default = 0, min = 0 }, top_type = { type = "string" } },
})

function Piece:demolish()
  if self:is("RefundedPiece") and self.bought_by and self.bought_by:exists() then
    self.bought_by:earn(self:resale_price())
  end
  self:destroy()
end

---A door, a window or a tile of a roof. However it goes, its buyer gets back a share of what they paid.
---@class RefundedPiece: Piece, Overhead
---@field resale number
---@field bought_by Builder?
---@field price_paid integer
local RefundedPiece = dee.class("RefundedPiece", {
  extends = "Piece",
  mixins = { "Overhead" },
  fields = {
    resale = { default = 0.75, min = 0, max = 1 },
    bought_by = { type = "entity" },
    price_paid = { type = "integer", default = 0, min = 0 },
  },
})

---@param buyer Builder?
function RefundedPiece:on_built_into(_, _, buyer)
  if buyer then
    self.bought_by, self.price_paid = buyer, self.price
  end
end

---@return integer
function RefundedPiece:resale_price()
  return math.floor(math.min(self.price, self.price_paid) * self.resale)
end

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
