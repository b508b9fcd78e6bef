-- A carrier whose inventory is a grid, with equipment beside it, in which items are dragged about.

local widgets = require("items.widgets")

local COLUMNS = 5

---@class GridCarrier: Carrier
---@field equipment_slots { slot: string, label: string }[]
---@field item_cells table<Item, integer> where the player has put things
---@field selected_item Item?
local GridCarrier = dee.class("GridCarrier", {
  mixins = { "Carrier" },
  fields = {
    equipment_slots = { default = { { slot = "head", label = "Head" }, { slot = "hand", label = "Hand" } } },
    item_cells = { default = {} },
    selected_item = { type = "entity", save = false },
  },
})

---What is not worn, each in the cell where it was put, or else in the first that is free.
---@return table<integer, Item> cells
---@return integer count of cells, which is more than the capacity while rewards overfill the bag
function GridCarrier:grid_cells()
  local items, cells, unplaced = self:items(), {}, {}
  local count = math.max(self.capacity, #items)
  for _, item in ipairs(items) do
    local cell = self.item_cells[item]
    if not item:is_worn() then
      if cell and cell <= count and not cells[cell] then
        cells[cell] = item
      else
        table.insert(unplaced, item)
      end
    end
  end
  local free = 1
  for _, item in ipairs(unplaced) do
    while cells[free] do
      free = free + 1
    end
    cells[free] = item
  end
  return cells, count
end

---Refuses unless it holds the item, and may use that verb on it now.
---@param carrier GridCarrier
---@param item Item
---@param verb? string
local function require_held(carrier, item, verb)
  if not (item:exists() and item:is("Item") and item.holder == carrier) then
    dee.refuse("That is not there.")
  elseif verb and dee.notify(carrier, "may_act", item, verb) == false then
    dee.refuse("You cannot do that now.")
  end
end

GridCarrier:verb("select_item", {
  range = "self",
  hidden = true,
  args = { item = { type = "entity" } },
  run = function(self, _, args)
    require_held(self, args.item)
    self.selected_item = args.item
  end,
})

GridCarrier:verb("arrange_item", {
  range = "self",
  hidden = true,
  args = { dragged = { type = "entity" }, cell = { type = "integer", min = 1 } },
  run = function(self, _, args)
    local item = args.dragged
    require_held(self, item)
    local cells, count = self:grid_cells()
    if args.cell > count then
      dee.refuse("That is not there.")
    elseif item:is_worn() then
      require_held(self, item, "unequip")
      item:take_off()
    end
    -- Writing the whole table anew forgets the items that have left.
    local places, other = {}, cells[args.cell]
    for cell, placed in pairs(cells) do
      places[placed] = cell
    end
    if other and other.count < other.stack and other:stacks_with(item) then
      other:absorb_from(item, math.min(item.count, other.stack - other.count))
    else
      places[other or item] = places[item]
      places[item] = args.cell
    end
    self.item_cells = places
  end,
})

GridCarrier:verb("wear_item", {
  range = "self",
  hidden = true,
  args = { dragged = { type = "entity" }, slot = { type = "string", max_length = 64 } },
  run = function(self, _, args)
    local item = args.dragged
    require_held(self, item, "equip")
    local allowed, why_not = self:may_equip(item)
    if item.slot ~= args.slot then
      dee.refuse("That is not worn there.")
    elseif not allowed then
      dee.refuse(why_not or "You cannot do that now.")
    elseif not item:is_worn() then
      self:equip(item)
      dee.notify(self, "on_deed", "equip", item.type, 1)
    end
  end,
})

---@param carrier GridCarrier
---@param item Item?
---@param selected Item?
---@param keys table
---@return dee.Widget
local function slot(carrier, item, selected, keys)
  keys.group = "inventory"
  if item then
    keys.press = { entity = carrier, verb = "select_item", args = { item = item } }
    keys.border = item == selected and "accent" or nil
  end
  return widgets.slot(item, keys)
end

---@param carrier GridCarrier
---@param selected Item?
---@return dee.Widget
local function equipment(carrier, selected)
  local slots, listed = {}, {}
  local function add(name, label)
    listed[name] = true
    table.insert(
      slots,
      slot(carrier, carrier.worn[name], selected, {
        label = label,
        content = { { text = label, color = "muted", text_size = 12 } },
        verb = "wear_item",
        args = { slot = name },
      })
    )
  end
  for _, place in ipairs(carrier.equipment_slots) do
    add(place.slot, place.label)
  end
  for name in pairs(carrier.worn) do
    if not listed[name] then
      add(name, name)
    end
  end
  return { row = slots, gap = 4, wrap = true }
end

---@param carrier GridCarrier
---@param item Item
---@return dee.Widget
local function details(carrier, item)
  local row = { { text = item:shown_title(), grow = true } }
  for _, button in ipairs(carrier:item_buttons(item)) do
    table.insert(row, { button = button.label, entity = item, verb = button.verb })
  end
  return widgets.entry(row)
end

dee.screen("inventory_grid", {
  title = "Inventory",
  draw = function(carrier)
    local cells, count = carrier:grid_cells()
    local selected = carrier.selected_item
    if not (selected and selected:exists() and selected.holder == carrier) then
      selected = select(2, next(cells)) or carrier:items()[1]
    end
    local bag = {}
    for cell = 1, count do
      local label = dee.text("Empty place {n}", { n = cell })
      local keys = { label = label, verb = "arrange_item", args = { cell = cell } }
      bag[cell] = slot(carrier, cells[cell], selected, keys)
    end
    return {
      column = {
        selected and details(carrier, selected) or { text = "You carry nothing.", color = "muted" },
        equipment(carrier, selected),
        { grid = bag, columns = COLUMNS, gap = 4 },
        { text = carrier:bag_summary(), color = "muted", text_size = 13 },
      },
      gap = 10,
      width = COLUMNS * (widgets.CELL + 4),
    }
  end,
})
