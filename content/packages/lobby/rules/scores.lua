-- A table of high scores, and boards that show it.

---@class HighScores: dee.Class
---@field keeps integer
---@field best { player: dee.Entity, score: number }[] highest first
local HighScores = dee.class("HighScores", {
  fields = {
    keeps = { type = "integer", default = 10, min = 1, max = 100 },
    best = { default = {} },
  },
})

dee.entity("high_scores", { conceptual = "HighScores" })

---@param player dee.Entity
---@param score number
---@return integer? rank if it is a new entry
function HighScores:record(player, score)
  local best = self.best
  for index, entry in ipairs(best) do
    if entry.player == player then
      if entry.score >= score then
        return nil
      end
      table.remove(best, index)
      break
    end
  end
  local rank = #best + 1
  while rank > 1 and best[rank - 1].score < score do
    rank = rank - 1
  end
  table.insert(best, rank, { player = player, score = score })
  while #best > self.keeps do
    table.remove(best)
  end
  return rank <= self.keeps and rank or nil
end

---@param reader dee.Entity
function HighScores:show_to(reader)
  local rows = {}
  for rank, entry in ipairs(self.best) do
    local name = entry.player:exists() and entry.player or dee.text("Someone")
    rows[rank] = {
      text = dee.text("{rank}. {name}", { rank = rank, name = name }),
      detail = ("%.14g"):format(entry.score),
      color = entry.player == reader and "#ffd75e" or nil,
    }
  end
  reader:show({ title = self.look.label, text = #rows == 0 and "Nobody has scored yet." or nil, rows = rows })
end

---@class Scoreboard: dee.Class
---@field shows string the name of a HighScores
local Scoreboard = dee.class("Scoreboard", { fields = { shows = { default = "high_scores" } } })

Scoreboard:verb("read", {
  range = 5,
  run = function(self, actor)
    dee.find(self.shows):show_to(actor)
  end,
})
