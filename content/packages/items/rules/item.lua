-- A thing that can be carried: one object, or a stack of alike ones.

---@class Item: dee.Class
---@field count integer
---@field stack integer how many make one stack
---@field value integer the price of one
---@field bound boolean it stays with whoever takes it
---@field slot string? where it is worn
---@field part dee.LookPart? how it looks there
---@field use_verb string? gets a button in the inventory
local Item = dee.class("Item", {
  fields = {
    count = { type = "integer", default = 1, min = 1, see = "all" },
    stack = { type = "integer", default = 1, min = 1 },
    value = { type = "integer", default = 0, min = 0 },
    bound = { default = false },
    slot = { type = "string" },
    part = { type = "table" },
    use_verb = { type = "string" },
  },
})

---@return string
function Item:title()
  return self.count > 1 and ("%s × %d"):format(self.look.label, self.count) or self.look.label
end

---@return boolean
function Item:is_worn()
  local holder = self.holder
  return holder ~= nil and holder:exists() and holder:is("Carrier") and holder.worn[self.slot] == self
end

function Item:take_off()
  if self:is_worn() then
    self.holder:unequip(self.slot)
  end
end

function Item:on_destroy()
  self:take_off()
end

---Takes some from the stack, and destroys it with the last.
---@param count integer
function Item:deplete(count)
  if count < self.count then
    self.count = self.count - count
  else
    self:destroy()
  end
end

Item:verb("take", {
  when = function(self, actor)
    return not self.holder and actor:is("Inventory"), "You cannot take that."
  end,
  run = function(self, actor)
    local kind, count = self.type, self.count
    actor:tell(("You take: %s."):format(self:title()))
    dee.notify(self, "on_taken", actor)
    actor:stow(self)
    dee.notify(actor, "on_deed", "take", kind, count)
  end,
})

---Declares a verb for whoever holds the item. Its button in the inventory asks for that panel to be redrawn.
---@param name string
---@param when fun(item: Item, actor: Carrier): any, string?
---@param run fun(item: Item, actor: Carrier)
local function holder_verb(name, when, run)
  Item:verb(name, {
    range = "holder",
    args = { redraw = { default = false } },
    when = when,
    run = function(self, actor, args)
      run(self, actor)
      if args.redraw and actor:is("Carrier") then
        actor:show_inventory()
      end
    end,
  })
end

holder_verb("drop", function(item)
  return not item.bound, "You cannot part with that."
end, function(item, actor)
  item:take_off()
  item:drop()
  dee.notify(actor, "on_deed", "drop", item.type, item.count)
end)

holder_verb("equip", function(item, actor)
  return item.slot and item.holder == actor and actor:is("Carrier") and not item:is_worn()
end, function(item, actor)
  actor:equip(item)
  dee.notify(actor, "on_deed", "equip", item.type, 1)
end)

holder_verb("unequip", Item.is_worn, Item.take_off)

dee.entity("item", {
  conceptual = "Item",
  dynamic = { kind = "mobile", shape = { box = { 0.3, 0.3, 0.3 } } },
  visual = { color = "#d9cba8" },
})
