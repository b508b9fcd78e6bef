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

Item:verb("drop", {
  range = "holder",
  when = function(self)
    return not self.bound, "You cannot part with that."
  end,
  run = function(self, actor)
    self:take_off()
    self:drop()
    dee.notify(actor, "on_deed", "drop", self.type, self.count)
  end,
})

Item:verb("equip", {
  range = "holder",
  when = function(self, actor)
    return self.slot and self.holder == actor and actor:is("Carrier") and not self:is_worn()
  end,
  run = function(self, actor)
    actor:equip(self)
    dee.notify(actor, "on_deed", "equip", self.type, 1)
  end,
})

Item:verb("unequip", {
  range = "holder",
  when = function(self)
    return self:is_worn()
  end,
  run = function(self)
    self:take_off()
  end,
})

dee.entity("item", {
  conceptual = "Item",
  dynamic = { kind = "mobile", shape = { box = { 0.3, 0.3, 0.3 } } },
  visual = { color = "#d9cba8" },
})
