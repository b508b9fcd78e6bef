-- Laid over the crowd: each walker watches a market of its own, in which one price changes each second.
local ROWS = 50

---@class Trader: Walker
---@field prices integer[]
local Trader = dee.class("Trader", { extends = "Walker", fields = { prices = { default = {} } } })

function Trader:on_join()
  dee.super(Trader).on_join(self)
  for index = 1, ROWS do
    self.prices[index] = 100
  end
  dee.open(self, "market")
  self:every(1, "haggle")
end

function Trader:haggle()
  local index = math.random(ROWS)
  self.prices[index] = self.prices[index] + 1
end

Trader:verb("buy", {
  range = "self",
  args = { lot = { type = "integer", min = 1, max = ROWS } },
  ---@param self Trader
  ---@param args { lot: integer }
  run = function(self, _, args)
    self.prices[args.lot] = 100
  end,
})

dee.screen("market", {
  title = "Market",
  ---@param trader Trader
  draw = function(trader)
    local rows = {}
    for index, price in ipairs(trader.prices) do
      rows[index] = {
        row = {
          { text = "Lot " .. index, grow = true },
          { text = dee.text("{n} coin", { n = price }, "{n} coins") },
          { button = "Buy", verb = "buy", args = { lot = index } },
        },
      }
    end
    return { scroll = rows, height = 300, gap = 4 }
  end,
})

dee.entity("trader", { extends = "walker", conceptual = "Trader" })
