-- Players pass coins round. Each payment is numbered by its client, so a lost or repeated one shows.

---@class Payer: dee.Entity
---@field coins number
---@field paid integer
---@field pin string
---@field modes table<string, boolean>
---@field slip string?
local Payer = dee.class("Payer", {
  fields = {
    coins = { default = 1000, see = "owner" },
    paid = { type = "integer", default = 0, see = "all" },
    pin = { default = "secret" },
    modes = { default = {} },
    slip = { type = "string" },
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

-- Riding and digging are the stable's business.
Payer:verb("ride", {
  range = "self",
  run = function(self)
    dee.find("stable"):seat(self)
  end,
})

Payer:verb("alight", {
  range = "self",
  run = function(self)
    self.body:stand()
  end,
})

Payer:verb("dig", {
  range = "self",
  run = function()
    dee.find("stable"):dig()
  end,
})

---@param name string
---@param on boolean
function Payer:on_mode(name, on)
  if (self.modes[name] or false) == on then
    self.slip = self.slip or string.format("%d heard twice that %s is %s", self.id, name, on)
  end
  self.modes[name] = on
end

dee.entity("player", {
  conceptual = "Payer",
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.4, 1.8 } },
    speed = 4,
    modes = { sprint = { speed = 6 }, crouch = { speed = 2, shape = { capsule = { 0.4, 1 } } } },
  },
  visual = { color = "#3b82f6" },
})
