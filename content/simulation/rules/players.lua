-- Players pass coins round. Each payment is numbered by its client, so a lost or repeated one shows.

---@class Payer: dee.Entity
---@field coins number
---@field paid integer
---@field pin string
local Payer = dee.class("Payer", {
  fields = {
    coins = { default = 1000, see = "owner" },
    paid = { type = "integer", default = 0, see = "all" },
    pin = { default = "secret" },
  },
})

Payer:verb("pay", {
  range = "self",
  args = { number = { type = "integer" } },
  run = function(self, _, args)
    local payers = dee.all("Payer")
    local payee = payers[dee.random(#payers)]
    self.coins = self.coins - 1
    payee.coins = payee.coins + 1
    self.paid = self.paid + 1
    self:tell(string.format("%d %d", args.number, self.paid))
  end,
})

dee.entity("player", {
  conceptual = "Payer",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 4 },
  visual = { color = "#3b82f6" },
})
