-- Holding money and items. What cannot be done is refused, which undoes the whole transaction: so a caller
-- never checks first, and never has half a deal to unwind.

local goods = require("items.goods")

---@class Purse: dee.Class
---@field coins integer
local Purse = dee.class("Purse", {
  fields = { coins = { type = "integer", default = 0, min = 0, see = "owner" } },
})

---@param coins integer
function Purse:earn(coins)
  self.coins = self.coins + coins
end

---@param coins integer
function Purse:pay(coins)
  goods.check_amount("pay", coins)
  if coins > self.coins then
    dee.refuse(dee.text("That costs {price}, and you have {coins}.", { price = coins, coins = self.coins }))
  end
  self.coins = self.coins - coins
end

---@class Inventory: dee.Class
---@field capacity integer the most stacks
---@field starts_with table<string, integer> counts by type
local Inventory = dee.class("Inventory", {
  fields = {
    capacity = { type = "integer", default = 20, min = 0, max = 100 },
    starts_with = { default = {} },
  },
})

function Inventory:on_spawn()
  for kind, count in pairs(self.starts_with) do
    if type(kind) ~= "string" or type(count) ~= "number" then
      local example = type(count) == "string" and type(kind) ~= "string" and count or kind
      error(("starts_with takes counts by type, such as { %s = 1 }"):format(example))
    end
    goods.check_type("starts_with", kind)
    self:grant(kind, count)
  end
end

---What players have left in it goes back to them.
function Inventory:on_destroy()
  for _, item in ipairs(self:items()) do
    item:return_to_player()
  end
end

---@param kind? string only those of this type or class
---@return Item[]
function Inventory:items(kind)
  local items = {}
  for _, thing in ipairs(self:contents()) do
    if thing:is("Item") and (not kind or thing:is(kind)) then
      table.insert(items, thing)
    end
  end
  return items
end

---@param kind string
---@return integer
function Inventory:count_of(kind)
  local count = 0
  for _, item in ipairs(self:items(kind)) do
    count = count + item.count
  end
  return count
end

---Takes an item in whether or not there is room, topping up stacks first.
---@param item Item
---@return Item stack the one that it ended in
function Inventory:cram(item)
  if item.holder ~= self then
    item:take_off()
  end
  if item.left_by and dee.account(self) then
    item.left_by = nil
  end
  for _, stack in ipairs(item.stack > 1 and self:items(item.type) or {}) do
    local moved = math.min(item.count, stack.stack - stack.count)
    if moved > 0 and stack:stacks_with(item) then
      stack:absorb_from(item, moved)
      if not item:exists() then
        return stack
      end
    end
  end
  if item.holder ~= self then
    item:put_in(self)
  end
  return item
end

---@param item Item
---@return Item stack the one that it ended in
function Inventory:stow(item)
  local title = item:shown_title()
  local stack = self:cram(item)
  if stack == item and #self:items() > self.capacity then
    dee.refuse(dee.text("There is no room for: {item}.", { item = title }))
  end
  return stack
end

---Takes an item from the ground or from a container, as a deed.
---@param item Item
---@param container? Container its panel is redrawn first, since the deed may show another
function Inventory:pick_up_item(item, container)
  local kind, count = item.type, item.count
  if self.world.template and not item.left_by then
    item.found_in = self.world.name
  end
  item.left_by = nil
  self:stow(item)
  if container then
    container:show_contents(self)
  end
  dee.notify(self, "on_deed", "take", kind, count, self:items(kind))
end

---Makes new items. A reward must not be lost to a full bag, so this ignores the capacity.
---@param kind string
---@param count? integer
---@return Item stack the last that they ended in; nil for a count of 0
function Inventory:grant(kind, count)
  local left = count or 1
  goods.check_amount("grant", left)
  local stack
  while left > 0 do
    local item = dee.spawn(kind, { holder = self }) --[[@as Item]]
    item.count = math.min(left, item.stack)
    left = left - item.count
    stack = self:cram(item)
  end
  return stack
end

---@param kind string
---@param count? integer
function Inventory:use_up(kind, count)
  local left = count or 1
  goods.check_amount("use_up", left)
  for _, item in ipairs(self:items(kind)) do
    local used = math.min(left, item.count)
    left = left - used
    item:deplete(used)
  end
  if left > 0 then
    dee.refuse("You do not have enough.")
  end
end

---Refuses unless it holds an item and may let it go.
---@param item Item
function Inventory:require_own(item)
  if not (item:exists() and item:is("Item") and item.holder == self) then
    dee.refuse("That is not there.")
  end
  if (self:is("Carrier") or dee.account(self)) and item:stays_with_holder() then
    dee.refuse("You cannot part with that.")
  end
end

---Readies an item to leave.
---@param item Item
---@return Item
function Inventory:part_with(item)
  self:require_own(item)
  item:take_off()
  return item
end
