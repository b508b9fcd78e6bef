-- Permissions, copies, gifts and sales. Coins move only when their holder answers a dialogue that is titled
-- and worded here. A script's own dialogues bear its object's label, and move nothing.

local allowance = require("workshop.allowance")
local goods = require("items.goods")

---@class Creation
local Creation = require("workshop.creation")

local DECLINE = "No"
local PRICE = { type = "integer", default = 0, min = 0, max = 1000000 }

---@param self Creation
---@param actor dee.Entity
local function is_owner(self, actor)
  return actor == self.owner, "It is not yours."
end

---@param coins integer
---@return string[]
local function choices_for(coins)
  return { DECLINE, coins > 0 and dee.text("Pay {coins}", { coins = goods.coins(coins) }) or "Accept" }
end

Creation:verb("permit", {
  range = "any",
  hidden = true,
  args = {
    right = { type = "string", one_of = { "use", "copy", "read", "change" } },
    who = { type = "string", one_of = { "owner", "co-builders", "anyone" } },
  },
  when = is_owner,
  run = function(self, _, args)
    if args.right == "change" and args.who == "anyone" then
      dee.refuse("It speaks and trades in your name, so only you and your co-builders may change it.")
    end
    self.rights[args.right] = args.who
  end,
})

-- Copies

---The copy has the look and the script, but none of the state, and is put in its new owner's hands.
---@param maker Maker
---@return Creation
function Creation:copy_for(maker)
  local copy = maker:make_creation(self.type, self.title)
  copy.parent, copy.source = self, self.source
  copy.sealed, copy.bought = not self:allows(maker, "read"), not self:allows(maker, "copy")
  copy:restyle(self.style)
  maker:tell(dee.text("You have a copy of {name}. Find it under Workshop.", { name = self.title }))
  return copy
end

---@param self Creation
---@param actor dee.Entity
local function may_copy(self, actor)
  return actor:is("Maker") and self:allows(actor, "copy"), "You may not copy it."
end

Creation:verb("copy", {
  range = "any",
  menu_label = function(self, actor)
    return may_copy(self, actor) and "Copy" or nil
  end,
  when = may_copy,
  run = function(self, actor)
    self:copy_for(actor)
  end,
})

Creation:verb("follow", {
  range = "any",
  hidden = true,
  args = { on = { default = true } },
  when = is_owner,
  run = function(self, _, args)
    local parent = self.parent
    if not args.on then
      self.follows = nil
    elseif parent and parent:exists() and (self.bought or parent:allows(self.owner, "copy")) then
      self.follows = parent
      self:take_update()
    else
      dee.refuse("It has no original that it may follow.")
    end
  end,
})

-- Selling

---@return boolean
function Creation:is_for_sale()
  return self.price > 0 and self:allows(self.owner, "copy")
end

Creation:verb("set_price", {
  range = "any",
  hidden = true,
  args = { price = PRICE },
  when = function(self, actor)
    return actor == self.owner and self:allows(actor, "copy"), "You may not copy it."
  end,
  run = function(self, _, args)
    self.price = args.price
  end,
})

---@param buyer dee.Entity
---@param coins integer
---@param ware? Creation what the buyer gets a copy of
function Creation:ask_for_payment(buyer, coins, ware)
  if not buyer:is("Maker") then
    return
  end
  local args = { seller = self.owner, coins = goods.coins(coins), name = (ware or self).title }
  local text = ware and dee.text("Pay {seller} {coins} for a copy of the object “{name}”?", args)
    or dee.text(
      "Pay {seller} {coins}? The object “{name}” asks for it. The game promises nothing in return.",
      args
    )
  local deal = { seller = self.owner, coins = coins, ware = ware, source = ware and ware.source }
  buyer:ask({ title = "Payment", text = text, choices = choices_for(coins) }, self, "hear_payment", deal)
end

---@param buyer Maker
---@param choice string
---@param deal { seller: Maker, coins: integer, ware: Creation?, source: string? }
function Creation:hear_payment(buyer, choice, deal)
  if choice == DECLINE then
    return
  end
  local ware, stands = deal.ware, self:is_running()
  if ware then
    stands = ware:exists() and ware.owner == deal.seller and ware:is_for_sale() and ware.source == deal.source
  end
  if not stands or self.owner ~= deal.seller then
    return buyer:tell("That offer has ended, and you have paid nothing.")
  end
  goods.move_coins(buyer, self.owner, deal.coins)
  if ware then
    ware:copy_for(buyer)
  end
  local is_heard = self:post_visit("on_pay", buyer, deal.coins, ware and ware.title)
  if not (ware or is_heard) then
    dee.refuse("It is busy.")
  end
end

Creation:verb("buy", {
  menu_label = function(self, actor)
    return self:is_for_sale() and actor ~= self.owner and "Buy a copy" or nil
  end,
  when = function(self)
    return self:is_for_sale(), "It is not for sale."
  end,
  run = function(self, actor)
    self:ask_for_payment(actor, self.price, self)
  end,
})

-- Giving

Creation:verb("give", {
  range = "any",
  hidden = true,
  args = { to = { type = "entity" }, price = PRICE },
  when = is_owner,
  run = function(self, actor, args)
    if args.to == actor or not (args.to:is("Maker") and dee.account(args.to)) then
      dee.refuse("Choose another player.")
    elseif not allowance.spend(actor, "offers") then
      dee.refuse("Wait a little before your next offer.")
    end
    local text = dee.text("{giver} offers you the object “{name}”.", { giver = actor, name = self.title })
    local question = { title = args.price > 0 and "Payment" or "Gift", text = text }
    question.choices = choices_for(args.price)
    args.to:ask(question, self, "hear_gift", { seller = actor, coins = args.price, source = self.source })
  end,
})

---@param taker Maker
---@param choice string
---@param deal { seller: Maker, coins: integer, source: string }
function Creation:hear_gift(taker, choice, deal)
  local giver = self.owner
  if choice == DECLINE then
    return
  elseif giver ~= deal.seller or self.source ~= deal.source then
    return taker:tell("That offer has ended, and you have paid nothing.")
  end
  taker:require_room_for_creation()
  goods.move_coins(taker, giver, deal.coins)
  -- What it has saved may be about its old owner's visitors.
  giver.script_state_bytes = giver.script_state_bytes - self.state_bytes
  self.owner, self.state, self.state_bytes, self.log = taker, {}, 0, {}
  self.rights, self.price, self.follows = dee.type(self.type).fields.rights, 0, nil
  self:rename(self.title)
  self:return_to_owner()
  giver:tell(dee.text("{name} has taken {object}.", { name = taker, object = self.title }))
end
