local Board = dee.class("Board", { fields = { ranks = { default = {} } } })
dee.entity("board", { conceptual = "Board" })

---@param score integer
function Board:post(score)
  dee.request(
    self,
    "scores",
    { method = "POST", path = "/scores", json = { score = score } },
    "ranked",
    score
  )
end

---@param answer table
---@param score integer
function Board:ranked(answer, score)
  table.insert(self.ranks, { score = score, rank = answer.ok and answer.json.rank })
end
