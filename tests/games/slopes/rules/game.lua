---@class Settler: Builder, Carrier, ArcStriker, BowShooter
---@field quiver integer
local Settler = dee.class("Settler", {
  mixins = { "Builder", "Carrier", "ArcStriker", "BowShooter" },
  fields = { coins = { default = 1000 }, side = { default = "settlers" }, quiver = { default = 2 } },
})

function Settler:on_loose()
  if self.quiver == 0 then
    dee.refuse("You have no arrows.")
  end
  self.quiver = self.quiver - 1
end

dee.entity("settler", {
  conceptual = "Settler",
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.4, 1.8 } },
    face = "aim",
    modes = { sprint = { key = "Shift", speed = 8 }, soar = { key = "X", fly = true, allowed = false } },
  },
  visual = { color = "#3d74d6" },
})

---@param name string
---@param class string
---@param size number[]
---@param fields? table
local function block(name, class, size, fields)
  dee.entity(name, {
    conceptual = class,
    fields = fields,
    dynamic = { kind = "fixed", shape = { box = size } },
    visual = { color = "#8a5a2b" },
  })
end

block("signpost", "Plot", { 0.2, 2, 0.2 })
block("sofa", "Furniture", { 2, 0.8, 0.9 }, { price = 100 })
block("ore", "Spawned", { 0.5, 1, 0.5 })
block("dummy", "Fighter", { 0.6, 2, 0.6 })

dee.class("Crop", { extends = "Item", mixins = { "Spawned" } })
dee.entity("truffle", { extends = "item", conceptual = "Crop" })
dee.entity("oak_floor", { extends = "floor", fields = { price = 1 } })
dee.entity("bench", {
  dynamic = { kind = "fixed", shape = { box = { 1, 0.5, 1 } }, seats = { seat = { at = { 0, 1.2, 0 } } } },
})
