dee.class("Player", { mixins = { "Carrier" }, fields = { coins = { default = 1000 } } })

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.class("Crop", { extends = "Item", mixins = { "Spawned" } })
dee.entity("truffle", { extends = "item", conceptual = "Crop", fields = { stack = 50, value = 20 } })
dee.entity("boot", { extends = "item", fields = { value = 20 } })

dee.entity("market_stall", {
  conceptual = "Market",
  dynamic = { kind = "fixed", shape = { box = { 1, 1, 1 } } },
  visual = { color = "#b5503c" },
})
