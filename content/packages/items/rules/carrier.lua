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

---@param _item Item one that it holds
---@return boolean
---@return string? reason
function Carrier:may_equip(_item)
  return true
end

---@param item Item
---@return dee.Button[]
function Carrier:item_buttons(item)
  local buttons = {}
  local function add(label, verb, args)
    table.insert(buttons, { label = label, entity = item, verb = verb, args = args })
  end
  if item.use_verb then
    add(item.use_verb:gsub("_", " "):gsub("^%l", string.upper), item.use_verb)
  end
  if item:is_worn() then
    add("Unequip", "unequip", { redraw = true })
  elseif item.slot then
    add("Equip", "equip", { redraw = true })
  end
  if not item:stays_with_holder() then
    add("Drop", "drop", { redraw = true })
  end
  return buttons
end

---@return string
function Carrier:bag_summary()
  local args = { coins = goods.coins(self.coins), used = #self:items(), places = self.capacity }
  return dee.text("{coins}. {used} of {places} places used.", args)
end

function Carrier:show_inventory()
  if self:is("GridCarrier") then
    return dee.open(self, "inventory_grid")
  end
  local rows = {}
  for _, item in ipairs(self:items()) do
    local detail = item:is_worn() and item.slot or nil
    table.insert(rows, { text = item:shown_title(), detail = detail, buttons = self:item_buttons(item) })
  end
  self:show({ title = "Inventory", text = self:bag_summary(), rows = rows })
end

Carrier:verb("inventory", { range = "self", key = "I", run = Carrier.show_inventory })
