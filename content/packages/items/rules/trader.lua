-- A player's side of a trade: asking for one, and the verbs behind its buttons.

---@class Trader: Carrier
---@field trade Trade?
local Trader = dee.class("Trader", {
  mixins = { "Carrier" },
  fields = { trade = { type = "entity" } },
})

function Trader:leave_trade()
  if self.trade then
    self.trade:call_off()
  end
end

Trader.on_quit = Trader.leave_trade
Trader.on_death = Trader.leave_trade
Trader.on_destroy = Trader.leave_trade

Trader:verb("trade", {
  cooldown = 3,
  when = function(self, actor)
    if self == actor or not actor:is("Trader") then
      return false
    end
    return self.trade == actor.trade, "One of you is trading already."
  end,
  run = function(self, actor)
    if self.trade then
      return self.trade:show_table()
    end
    local text = dee.text("{name} wants to trade.", { name = actor })
    self:ask({ text = text, choices = { "Trade", "No, thanks" } }, actor, "hear_trade_answer")
  end,
})

---An invitation may be answered long after, when either has left, died or begun another trade.
---@param trader Trader
---@param partner Trader
---@return boolean
local function can_trade(trader, partner)
  local account = dee.account(trader)
  return not trader.trade
    and (not account or account.online)
    and trader.world == partner.world
    and dee.notify(trader, "may_act", partner, "trade") ~= false
end

---@param partner Trader
---@param choice string
function Trader:hear_trade_answer(partner, choice)
  if choice ~= "Trade" then
    return self:tell(dee.text("{name} does not want to trade.", { name = partner }))
  elseif not (can_trade(self, partner) and can_trade(partner, self)) then
    dee.refuse("It is too late for that trade.")
  end
  -- Not in the traders' world, which may be an instance that ends with the goods still on the table.
  dee.spawn("trade", { world = "main" }):begin(self, partner)
end

---@param name string
---@param args table<string, dee.Argument>?
---@param run fun(trade: Trade, trader: Trader, args: table)
local function trade_verb(name, args, run)
  Trader:verb(name, {
    range = "self",
    hidden = true,
    args = args,
    when = function(self)
      return self.trade ~= nil, "You are not trading."
    end,
    run = function(self, _, given)
      run(self.trade, self, given)
    end,
  })
end

trade_verb("offer", { item = { type = "entity" } }, function(trade, trader, args)
  trade:add(trader, args.item)
end)

trade_verb("retract", { item = { type = "entity", any = true } }, function(trade, trader, args)
  trade:remove(trader, args.item)
end)

trade_verb("offer_coins", { coins = { type = "integer", min = 0 } }, function(trade, trader, args)
  trade:set_coins(trader, args.coins)
end)

trade_verb("agree", { revision = { type = "integer" } }, function(trade, trader, args)
  trade:agree(trader, args.revision)
end)

trade_verb("end_trade", nil, function(trade)
  trade:call_off()
end)
