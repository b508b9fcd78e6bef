---@class Player: dee.Class
---@field score number
local Player = dee.class("Player", {
  fields = {
    score = { default = 0, see = "all" },
  },
})

function Player:on_join()
  self:tell("Walk up to a tree and click or tap it.")
end

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 4 },
  visual = { color = "#3d74d6" },
})
