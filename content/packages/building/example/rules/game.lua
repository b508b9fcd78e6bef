dee.class("Player", { mixins = { "Builder" }, fields = { coins = { default = 500 } } })

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.entity("signpost", {
  conceptual = "Plot",
  dynamic = { kind = "fixed", shape = { box = { 0.2, 2, 0.2 } } },
  visual = { color = "#8a5a2b" },
})

dee.entity("sofa", {
  conceptual = "Furniture",
  fields = { price = 100 },
  dynamic = { kind = "fixed", shape = { box = { 2, 0.8, 0.9 } } },
  visual = { color = "#b5503c" },
})

dee.entity("oak_floor", { extends = "floor", fields = { price = 3 } })
