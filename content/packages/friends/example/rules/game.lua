-- A children's game: phrases only, and no name is shown until a moderator has seen it.
dee.class("Player", {
  mixins = { "Friend", "Moderator" },
  fields = { needs_approved_name = { default = true } },
})

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})
