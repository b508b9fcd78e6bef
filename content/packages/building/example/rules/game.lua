dee.class("Player", { mixins = { "Builder", "Carrier" }, fields = { coins = { default = 500 } } })

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

---@class Lot: Plot
---@field guest Builder? who may build there besides its owner
local Lot =
  dee.class("Lot", { extends = "Plot", fields = { guest = { type = "entity" }, storeys = { default = 3 } } })

function Lot:admits(builder)
  return builder == self.owner or builder == self.guest
end

dee.entity("signpost", {
  conceptual = "Lot",
  dynamic = { kind = "fixed", shape = { box = { 0.2, 2, 0.2 } } },
  visual = { color = "#8a5a2b" },
})

dee.entity("sofa", {
  conceptual = "Furniture",
  fields = { price = 100 },
  dynamic = { kind = "fixed", shape = { box = { 2, 0.8, 0.9 } } },
  visual = { color = "#b5503c" },
})

dee.class("Wardrobe", { mixins = { "Furniture", "Container" } })
dee.entity("wardrobe", {
  conceptual = "Wardrobe",
  fields = { price = 20 },
  dynamic = { kind = "fixed", shape = { box = { 0.9, 2, 0.9 } } },
  visual = { color = "#8a5a2b" },
})

dee.entity("oak_floor", { extends = "floor", fields = { price = 3 } })
dee.entity("oak_door", { extends = "plot_door", fields = { price = 40 } })
dee.entity("sash_window", { extends = "plot_window", fields = { price = 20 } })
dee.entity("stairs", { extends = "plot_stairs", fields = { price = 80 } })
dee.entity("slates", { extends = "plot_roof", fields = { price = 4 } })
