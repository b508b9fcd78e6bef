dee.class("Player")

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.entity("brass_key", {})
dee.entity("lever", {
  conceptual = "Lever",
  dynamic = { kind = "fixed", shape = { box = { 0.4, 1, 0.4 } } },
  visual = { color = "#b5503c" },
})
dee.entity("plate", {
  conceptual = "Plate",
  dynamic = { kind = "sensor", shape = { box = { 2, 1, 2 } } },
  visual = { color = "#58a6d880" },
})
dee.entity(
  "shop_door",
  { extends = "swinging_door", conceptual = "ScheduledDoor", fields = { day_length = 24 } }
)
