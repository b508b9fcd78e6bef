-- The player. Walking needs no rule: the client predicts each step, and the zone checks it.

local palette = require("lib.palette")

---@class Knight: dee.Class
---@field gold integer
local Knight = dee.class("Knight", {
  fields = {
    gold = { type = "integer", default = 10, min = 0, see = "owner" },
  },
})

function Knight:on_join()
  self:tell("Welcome to the keep. The red lever raises the gate.")
end

---@param prize string a row of data/prizes.csv
function Knight:win(prize)
  local row = dee.data.prizes[prize]
  self.gold = self.gold + row.gold
  self:tell(("%s You have %d gold."):format(row.message, self.gold))
end

---Refuses the whole transaction if the purse is too light, so callers need not check.
---@param price integer
function Knight:pay(price)
  if self.gold < price then
    dee.refuse(("That costs %d gold, and you have %d."):format(price, self.gold))
  end
  self.gold = self.gold - price
end

dee.entity("knight", {
  conceptual = "Knight",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 5 },
  visual = { color = palette.knight },
})
