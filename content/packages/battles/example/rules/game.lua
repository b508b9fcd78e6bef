local Player = dee.class("Player", {
  mixins = { "Battler", "Shooter" },
  fields = { initiative = { default = 5 }, regeneration = { default = 1 }, wins = { default = 0 } },
})

function Player:on_battle_won()
  self.wins = self.wins + 1
end

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.entity("troll", {
  conceptual = "Battler",
  fields = { max_health = 30, strength = 6, battle_moves = { "attack" } },
  dynamic = { kind = "character", shape = { capsule = { 0.5, 1.8 } } },
  visual = { color = "#5f9e57" },
})
