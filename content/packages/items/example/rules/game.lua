dee.class("Player", {
  mixins = { "Trader" },
  fields = { coins = { default = 20 }, capacity = { default = 3 } },
})

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.entity("apple", { extends = "item", fields = { stack = 10, value = 2 } })
dee.entity("helmet", {
  extends = "item",
  fields = { value = 15, slot = "head", part = { shape = { ball = 0.3 }, offset = { 0, 0.8, 0 } } },
})
dee.entity("heirloom", { extends = "item", fields = { value = 100, bound = true } })

dee.class("Bag", { extends = "Item", mixins = { "Inventory" } })
dee.entity("bag", { extends = "item", conceptual = "Bag", fields = { stack = 5, value = 4 } })

local BOX = { kind = "fixed", shape = { box = { 1, 1, 1 } } }
dee.entity("chest", { conceptual = "Container", dynamic = BOX, visual = { color = "#8a5a2b" } })
dee.entity("stall", { conceptual = "Shop", dynamic = BOX, visual = { color = "#b5503c" } })
