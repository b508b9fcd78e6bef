-- A trade between two players. It holds whatever is on the table, so an offer cannot be spent, used or
-- altered behind the other's back; and it is saved like any entity, so a crash leaves the table as it was.

local goods = require("items.goods")

local MOST_STACKS = 8
local PATIENCE_S = 300

---@class TradeSide
---@field items Item[]
---@field coins integer
---@field agreed boolean

---@class Trade: dee.Class
---@field sides table<Trader, TradeSide>
---@field revision integer rises with every change
local Trade = dee.class("Trade", {
  fields = {
    sides = { default = {} },
    revision = { type = "integer", default = 0 },
  },
})

dee.entity("trade", { conceptual = "Trade" })

---@param a Trader
---@param b Trader
function Trade:begin(a, b)
  for _, trader in ipairs({ a, b }) do
    trader.trade = self
    self.sides[trader] = { items = {}, coins = 0, agreed = false }
  end
  self:revise()
end

---@param trader Trader
---@return Trader
function Trade:partner_of(trader)
  local first = next(self.sides)
  return first ~= trader and first or next(self.sides, first) --[[@as Trader]]
end

---Any change withdraws both consents.
function Trade:revise()
  self.revision = self.revision + 1
  for _, side in pairs(self.sides) do
    side.agreed = false
  end
  self:cancel("call_off")
  self:after(PATIENCE_S, "call_off")
  self:show_table()
end

---@param trader Trader
---@param item Item
function Trade:add(trader, item)
  local items = self.sides[trader].items
  if #items >= MOST_STACKS then
    dee.refuse(dee.text("You can offer at most {n} things at once.", { n = MOST_STACKS }))
  end
  trader:part_with(item):put_in(self)
  table.insert(items, item)
  self:revise()
end

---@param trader Trader
---@param item Item
function Trade:remove(trader, item)
  local items = self.sides[trader].items
  for index, offered in ipairs(items) do
    if offered == item then
      table.remove(items, index)
      trader:cram(item)
      return self:revise()
    end
  end
  dee.refuse("You have not offered that.")
end

---@param trader Trader
---@param coins integer
function Trade:set_coins(trader, coins)
  local side = self.sides[trader]
  trader:earn(side.coins)
  trader:pay(coins)
  side.coins = coins
  self:revise()
end

---An item with a life of its own, such as one that rots, may be gone from the table. That is a change too.
---@return boolean changed
function Trade:sweep()
  local changed = false
  for _, side in pairs(self.sides) do
    for index = #side.items, 1, -1 do
      local item = side.items[index]
      if not item:exists() or item.holder ~= self then
        table.remove(side.items, index)
        changed = true
      end
    end
  end
  return changed
end

---@param trader Trader
---@param revision integer the one that the trader was shown
function Trade:agree(trader, revision)
  if revision ~= self.revision then
    dee.refuse("The offer has changed. Look again.")
  elseif trader.world ~= self:partner_of(trader).world then
    dee.refuse("You are too far apart.")
  elseif self:sweep() then
    return self:revise()
  end
  self.sides[trader].agreed = true
  if self.sides[self:partner_of(trader)].agreed then
    self:swap()
  else
    self:show_table()
  end
end

function Trade:swap()
  local partners = {}
  for giver, side in pairs(self.sides) do
    local taker = self:partner_of(giver)
    taker:earn(side.coins)
    for _, item in ipairs(side.items) do
      taker:stow(item)
    end
    partners[taker] = giver
  end
  self:close("The trade is done.")
  for taker, giver in pairs(partners) do
    dee.notify(taker, "on_deed", "trade", giver, 1)
  end
end

function Trade:call_off()
  self:sweep()
  for trader, side in pairs(self.sides) do
    trader:earn(side.coins)
    for _, item in ipairs(side.items) do
      trader:cram(item)
    end
  end
  self:close("The trade is off.")
end

---@param news string
function Trade:close(news)
  for trader in pairs(self.sides) do
    trader.trade = nil
    trader:show(nil)
    trader:tell(news)
  end
  self.sides = {}
  self:destroy()
end

function Trade:on_destroy()
  if next(self.sides) then
    self:call_off()
  end
end

function Trade:show_table()
  self:sweep()
  for trader in pairs(self.sides) do
    local partner = self:partner_of(trader)
    local title = dee.text("Trade with {name}", { name = partner })
    trader:show({ title = title, rows = self:rows_for(trader, partner) })
  end
end

---@param trader Trader
---@param partner Trader
---@return dee.Row[]
function Trade:rows_for(trader, partner)
  local mine, theirs, rows = self.sides[trader], self.sides[partner], {}
  local function button(label, verb, args)
    return { label = label, entity = trader, verb = verb, args = args }
  end
  local function add(text, detail, ...)
    table.insert(rows, { text = text, detail = detail, buttons = { ... } })
  end
  add(goods.coins(theirs.coins), dee.text("you get"))
  for _, item in ipairs(theirs.items) do
    add(item:shown_title(), dee.text("you get"))
  end
  add(goods.coins(mine.coins), dee.text("you give"), button("Change", "offer_coins"))
  for _, item in ipairs(mine.items) do
    add(item:shown_title(), dee.text("you give"), button("Take back", "retract", { item = item }))
  end
  local state = mine.agreed and "You have agreed." or theirs.agreed and "They have agreed." or "Is it a deal?"
  add(state, nil, button("Agree", "agree", { revision = self.revision }), button("Call it off", "end_trade"))
  for _, item in ipairs(trader:items()) do
    if not item:stays_with_holder() then
      add(item:shown_title(), dee.text("in your bag"), button("Offer", "offer", { item = item }))
    end
  end
  return rows
end
