dee.class("Player", { mixins = { "Visitor", "Friend" } })

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

---The first to ring the bell wins.
---@class Race: Match
local Race = dee.class("Race", { extends = "Match" })

function Race:start_place(seat)
  return { at = { 2 * seat - 4, 1, 0 }, world = self.world }
end

function Race:on_start()
  self:announce("Go!")
end

dee.entity("race", { conceptual = "Race" })

dee.class("Bell"):verb("ring", {
  range = 5,
  run = function(_, actor)
    dee.find("high_scores"):record(actor, #actor.match.players)
    actor.match:finish()
  end,
})

local POST = { kind = "fixed", shape = { box = { 0.5, 2, 0.5 } } }
dee.entity("bell", { conceptual = "Bell", dynamic = POST, visual = { color = "#d8b04a" } })
dee.entity("gate", { conceptual = "MatchGate", dynamic = POST, visual = { color = "#b5503c" } })
dee.entity("board", { conceptual = "Scoreboard", dynamic = POST, visual = { color = "#8a5a2b" } })
