dee.class("Player", { mixins = { "Carrier", "Crafter" }, fields = { capacity = { default = 4 } } })

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

for _, material in ipairs({ "wood", "iron", "arrow" }) do
  dee.entity(material, { extends = "item", fields = { stack = 10 } })
end
dee.entity("sword", { extends = "item", fields = { slot = "hand" } })

dee.entity("anvil", {
  conceptual = "Station",
  fields = { station = "anvil" },
  dynamic = { kind = "fixed", shape = { box = { 1, 1, 1 } } },
  visual = { color = "#474b5a" },
})
