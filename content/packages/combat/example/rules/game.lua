---@class Player: Fighter, Shooter, Trader
local Player = dee.class("Player", {
  mixins = { "Fighter", "Shooter", "Trader" },
  fields = { respawn_after = { default = 3 } },
})

---@param victim Fighter
function Player:on_kill(victim)
  self:earn(victim.max_health // 10)
end

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.entity("dummy", {
  conceptual = "Fighter",
  dynamic = { kind = "fixed", shape = { box = { 1, 2, 1 } } },
  visual = { color = "#d9cba8" },
})

dee.class("Bandit", { mixins = { "Fighter", "Shooter" } })
dee.entity("bandit", { extends = "player", conceptual = "Bandit" })
