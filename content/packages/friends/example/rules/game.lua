-- A children's game: phrases only, and no name is shown until a moderator has seen it.
local Player = dee.class("Player", {
  mixins = { "Friend", "Moderator" },
  fields = { needs_approved_name = { default = true }, befriended = { default = 0 } },
})

function Player:on_deed(deed)
  self.befriended = self.befriended + (deed == "befriend" and 1 or 0)
end

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})
