-- Buying and selling, one item at a time.

local goods = require("items.goods")

---@class Shop: dee.Class
---@field wares string[] entity types
---@field buyback number the share of an item's value that it pays
local Shop = dee.class("Shop", {
  fields = {
    wares = { default = {}, max_length = 50 },
    buyback = { default = 0.5, min = 0, max = 1 },
  },
})

function Shop:on_spawn()
  self:check_wares()
end

function Shop:check_wares()
  for _, kind in ipairs(self.wares) do
    goods.check_type("wares", kind)
  end
end

---@param kind string
---@return boolean
function Shop:deals_in(kind)
  for _, ware in ipairs(self.wares) do
    if ware == kind then
      return true
    end
  end
  return false
end

---@param kind string one of its wares
---@return integer? price nil if it has none to sell
function Shop:price_of(kind)
  return dee.type(kind).fields.value
end

---@param kind string
---@return integer? offer nil if it does not want one
function Shop:offer_for(kind)
  local offer = math.floor(dee.type(kind).fields.value * self.buyback)
  return offer > 0 and offer or nil
end

---An item whose own value differs from its type's fetches that much more or less.
---@param shop Shop
---@param item Item
---@return integer? offer
local function offer_for_one(shop, item)
  local offer, usual = shop:offer_for(item.type), dee.type(item.type).fields.value
  if not offer or usual == 0 or usual == item.value then
    return offer
  end
  offer = math.floor(offer / usual * item.value)
  return offer > 0 and offer or nil
end

---@param customer Carrier
function Shop:show_wares(customer)
  self:check_wares()
  local rows = {}
  local function add(text, coins, label, verb, args)
    local button = { label = label, entity = self, verb = verb, args = args }
    table.insert(rows, { text = text, detail = goods.coins(coins), buttons = { button } })
  end
  for _, kind in ipairs(self.wares) do
    local label, price = dee.type(kind).label, self:price_of(kind)
    if price then
      add(label, price, "Buy", "buy", { kind = kind, limit = price })
    else
      table.insert(rows, { text = label, detail = "sold out" })
    end
  end
  for _, item in ipairs(customer:items()) do
    local offer = not item:stays_with_holder() and offer_for_one(self, item)
    if offer then
      add(
        dee.text("Your {item}", { item = item:shown_title() }),
        offer,
        "Sell",
        "sell",
        { item = item, limit = offer }
      )
    end
  end
  local purse = dee.text("You have {coins}.", { coins = goods.coins(customer.coins) })
  customer:show({ title = self.look.label, text = purse, rows = rows })
end

---Others may have dealt since the panel was drawn. This is no refusal, which would undo the fresh panel too.
---@param customer Carrier
function Shop:requote(customer)
  customer:tell("The price has changed.")
  self:show_wares(customer)
end

local function is_customer(_, actor)
  return actor:is("Carrier")
end

Shop:verb("browse", { when = is_customer, run = Shop.show_wares })

Shop:verb("buy", {
  hidden = true,
  args = { kind = { type = "string", max_length = 128 }, limit = { default = 1e15 } },
  when = is_customer,
  run = function(self, customer, args)
    local price = self:deals_in(args.kind) and self:price_of(args.kind)
    if not price then
      return dee.refuse("That is not for sale.")
    elseif price > args.limit then
      return self:requote(customer)
    end
    customer:pay(price)
    customer:stow(dee.spawn(args.kind, { holder = customer, fields = { count = 1 } }))
    dee.notify(self, "on_sold", args.kind)
    self:show_wares(customer)
    dee.notify(customer, "on_deed", "buy", args.kind, 1)
  end,
})

Shop:verb("sell", {
  hidden = true,
  args = { item = { type = "entity", any = true }, limit = { default = 0 } },
  when = is_customer,
  run = function(self, customer, args)
    customer:require_own(args.item)
    goods.require_empty(args.item)
    local kind, offer = args.item.type, offer_for_one(self, args.item)
    if not offer then
      return dee.refuse("The shop does not want that.")
    elseif offer < args.limit then
      return self:requote(customer)
    end
    args.item:deplete(1)
    customer:earn(offer)
    dee.notify(self, "on_bought", kind)
    self:show_wares(customer)
    dee.notify(customer, "on_deed", "sell", kind, 1)
  end,
})
