-- Accounts that pay each other, for `dee bench rules` and `dee bench reload`.
local fee = require("fee")

---@class Account: dee.Entity
---@field coins integer
local Account = dee.class("Account", {
  fields = {
    coins = { type = "integer", default = 0, min = 0 },
  },
})

Account:verb("pay", {
  range = "any",
  args = { to = { type = "entity", any = true } },
  ---@param self Account
  ---@param args { to: Account }
  run = function(self, _, args)
    self.coins = self.coins - 1 - fee()
    args.to.coins = args.to.coins + 1
  end,
})

---@class Bank: dee.Entity
local Bank = dee.class("Bank", {})

---@param count integer
---@return dee.Entity[]
function Bank:open_accounts(count)
  local opened = {}
  for index = 1, count do
    opened[index] = dee.spawn("account", { fields = { coins = 1000000 } })
  end
  return opened
end

---@return integer
function Bank:fee()
  return fee()
end

---@class Teller: dee.Entity
local Teller = dee.class("Teller", {})

--- Each stands out of the others' sight, so that only their transfers are measured.
function Teller:on_join()
  self.body:move_to({ -4 - self.id % 100 * 4, 1, self.id // 100 % 100 * 4 })
end

dee.entity("account", { conceptual = "Account" })
dee.entity("bank", { conceptual = "Bank" })
dee.entity("teller", {
  conceptual = "Teller",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } },
})
dee.entity("post", { dynamic = { kind = "fixed", shape = { box = { 1, 2, 1 } } } })
