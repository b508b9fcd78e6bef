-- Someone with a purse, a bag and equipment, and the panel that shows them.

local goods = require("items.goods")

---@class Carrier: Purse, Inventory
---@field worn table<string, Item> by slot
local Carrier = dee.class("Carrier", {
  mixins = { "Purse", "Inventory" },
  fields = { worn = { default = {}, see = "owner" } },
})

---@param item Item one that it holds
function Carrier:equip(item)
  if type(item) == "string" then
    error(("equip takes an item, not a type's name; write self:equip(self:grant(%q))"):format(item), 2)
  end
  local slot = item.slot or error(("the type %q needs a slot to be equipped"):format(item.type), 2)
  self:unequip(slot)
  self.worn[slot] = item
  if item.part then
    self.look:set({ parts = { [slot] = item.part } })
  end
  dee.notify(item, "on_equip", self)
end

---@param slot string
function Carrier:unequip(slot)
  local item = self.worn[slot]
  if not item then
    return
  end
  self.worn[slot] = nil
  if item.part then
    self.look:set({ parts = { [slot] = false } })
  end
  dee.notify(item, "on_unequip", self)
end

---@param item Item
---@return dee.Button[]
local function buttons_for(item)
  local buttons = {}
  local function add(verb, args)
    local label = verb:gsub("_", " "):gsub("^%l", string.upper)
    table.insert(buttons, { label = label, entity = item, verb = verb, args = args })
  end
  if item.use_verb then
    add(item.use_verb)
  end
  if item.slot then
    add(item:is_worn() and "unequip" or "equip", { redraw = true })
  end
  if not item:stays_with_holder() then
    add("drop", { redraw = true })
  end
  return buttons
end

function Carrier:show_inventory()
  local rows = {}
  for _, item in ipairs(self:items()) do
    local detail = item:is_worn() and item.slot or nil
    table.insert(rows, { text = item:title(), detail = detail, buttons = buttons_for(item) })
  end
  local summary = ("%s. %d of %d places used."):format(goods.coins(self.coins), #rows, self.capacity)
  self:show({ title = "Inventory", text = summary, rows = rows })
end

Carrier:verb("inventory", { range = "self", key = "I", run = Carrier.show_inventory })
