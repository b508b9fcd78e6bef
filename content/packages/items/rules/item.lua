-- A thing that can be carried: one object, or a stack of alike ones.

local goods = require("items.goods")

-- The fields that may differ between two stacks that merge.
local MERGED = { count = true, tally_counts = true, left_by = true, found_in = true }

---@class Item: dee.Class
---@field count integer
---@field stack integer how many make one stack
---@field value integer the price of one
---@field bound boolean it stays with whoever takes it
---@field slot string? where it is worn
---@field part dee.LookPart? how it looks there
---@field use_verb string? gets a button in the inventory
---@field tally_counts table<string, integer> how many of the stack each tally has counted already
---@field left_by Inventory? the player who put it down, until someone takes it
---@field found_in string? the instance that it was found in, and may be left to end with
local Item = dee.class("Item", {
  fields = {
    count = { type = "integer", default = 1, min = 1, see = "all" },
    stack = { type = "integer", default = 1, min = 1 },
    value = { type = "integer", default = 0, min = 0 },
    bound = { default = false },
    slot = { type = "string" },
    part = { type = "table" },
    use_verb = { type = "string" },
    tally_counts = { default = {} },
    left_by = { type = "entity" },
    found_in = { type = "string" },
  },
})

---@return string
function Item:title()
  return self.count > 1 and ("%s × %d"):format(self.look.label, self.count) or self.look.label
end

--- Its title, in each reader's language.
---@return string
function Item:shown_title()
  if self:title() ~= Item.title(self) then
    return dee.text(self:title())
  end
  local args = { item = self, n = self.count }
  return self.count > 1 and dee.text("{item} × {n}", args) or dee.text("{item}", { item = self })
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

---@param thing dee.Entity
---@return boolean
local function has_bound(thing)
  for _, inner in ipairs(thing:contents()) do
    if has_bound(inner) then
      return true
    end
  end
  return thing:is("Item") and thing.bound
end

---@return boolean bound it is, or something inside it is
function Item:stays_with_holder()
  return has_bound(self)
end

---Whether two stacks can become one with nothing lost or gained.
---@param other Item
---@return boolean
function Item:stacks_with(other)
  if other == self or other.type ~= self.type or self:contents()[1] or other:contents()[1] then
    return false
  elseif
    self.world.template
    and self.left_by ~= other.left_by
    and self.holder
    and self.holder:is("Container")
  then
    -- Each goes back to its own player when the instance ends.
    return false
  end
  for _, field in ipairs(dee.field_names(self.type)) do
    if not MERGED[field] and not goods.same(self[field], other[field]) then
      return false
    end
  end
  return true
end

---Moves some of another stack into this one.
---@param other Item
---@param count integer
function Item:absorb_from(other, count)
  for tally, counted in pairs(other.tally_counts) do
    local moved = math.min(counted, count)
    self.tally_counts[tally] = (self.tally_counts[tally] or 0) + moved
    other.tally_counts[tally] = counted > moved and counted - moved or nil
  end
  self.count, self.left_by = self.count + count, other.left_by or self.left_by
  if self.found_in ~= other.found_in then
    self.found_in = nil
  end
  other:deplete(count)
end

---Counts those of the stack that a tally has not counted before, wherever they have been since.
---@param tally string
---@param most integer
---@return integer
function Item:count_toward(tally, most)
  local before = self.tally_counts[tally] or 0
  local fresh = math.max(0, math.min(most, self.count - before))
  if fresh > 0 then
    self.tally_counts[tally] = before + fresh
  end
  return fresh
end

---Takes some from the stack, and destroys it with the last. What was inside it stays with its holder.
---@param count integer
function Item:deplete(count)
  goods.check_amount("deplete", count)
  if count < self.count then
    self.count = self.count - count
    for tally, counted in pairs(self.tally_counts) do
      self.tally_counts[tally] = math.min(counted, self.count)
    end
  else
    goods.empty(self, self.holder)
    self:destroy()
  end
end

---Remembers who is putting it down. Loot that is left where it was found is not theirs, or they could
---carry off a whole dungeon by dropping it all.
---@param actor Inventory
function Item:note_left_by(actor)
  self.left_by = dee.account(actor) and self.found_in ~= actor.world.name and actor or nil
end

---Gives it back to the player who put it down, if one did.
function Item:return_to_player()
  local player = self.left_by
  if player and player:exists() and player:is("Inventory") and self.holder ~= player then
    player:tell(dee.text("You get back: {item}.", { item = self:shown_title() }))
    player:cram(self)
  end
end

Item.on_world_end = Item.return_to_player

Item:verb("take", {
  when = function(self, actor)
    local is_free = not self.holder and not dee.notify(self, "keeps_out", actor)
    return is_free and actor:is("Inventory"), "You cannot take that."
  end,
  run = function(self, actor)
    actor:tell(dee.text("You take: {item}.", { item = self:shown_title() }))
    dee.notify(self, "on_taken", actor)
    actor:pick_up_item(self)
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
  return not item:stays_with_holder(), "You cannot part with that."
end, function(item, actor)
  item:take_off()
  item:note_left_by(actor)
  item:drop()
  dee.notify(actor, "on_deed", "drop", item.type, item.count, { item })
end)

holder_verb("equip", function(item, actor)
  if not (item.slot and item.holder == actor and actor:is("Carrier")) or item:is_worn() then
    return false
  end
  return actor:may_equip(item)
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
