dee.class("Player", { mixins = { "Maker", "FreeTalker" }, fields = { coins = { default = 100 } } })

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

dee.entity("cat", {
  dynamic = { kind = "character", shape = { capsule = { 0.2, 0.5 } } },
  visual = { color = "#555555", label = "Cat" },
  brain = "cat",
})
