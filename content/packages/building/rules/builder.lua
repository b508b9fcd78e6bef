-- A player who builds: the catalogue, and the verbs behind its buttons. Each builds first and pays after,
-- because a refusal for want of coins undoes the building too.

local goods = require("items.goods")

---@class Builder: Purse
---@field plot Plot?
---@field building_storey integer
---@field building_preview BuildPreview?
local Builder = dee.class("Builder", {
  mixins = { "Purse" },
  fields = {
    plot = { type = "entity", see = "owner" },
    building_storey = { type = "integer", default = 0, min = 0 },
    building_preview = { type = "entity" },
  },
})

local POINT = { type = "vector" }
local KIND = { type = "string", max_length = 128 }
local YAW = { default = 0, min = -360, max = 360 }

-- The class whose types each verb sells.
local SELLS =
  { furnish = "Furniture", fit_in_wall = "PlotFitting", lay_floor = "Floor", put_roof = "PlotRoof" }

---@param class string
---@return table<string, integer> prices by type
local function catalogue(class)
  local prices = {}
  for _, kind in ipairs(dee.types(class)) do
    local price = dee.type(kind).fields.price
    prices[kind] = price > 0 and price or nil
  end
  return prices
end

---@param class string
---@param kind string
---@return integer
local function price_of(class, kind)
  return catalogue(class)[kind] or dee.refuse("That is not in the catalogue.") --[[@as integer]]
end

---@return Plot?
function Builder:building_site()
  local plot = self.plot
  return plot and plot:exists() and plot:admits(self) and plot or nil
end

---A verb's arguments, with the storey that they mean: the chosen one, or a higher one that was pointed at.
---@param args table
---@return BuildOrder
function Builder:order_from(args)
  local plot = assert(self.plot)
  local storey =
    math.max(math.min(self.building_storey, plot:top_storey()), plot:storey_at(args.at or args.from))
  return { kind = args.kind, at = args.at, from = args.from, to = args.to, yaw = args.yaw, storey = storey }
end

function Builder:drop_preview()
  if self.building_preview and self.building_preview:exists() then
    self.building_preview:destroy()
  end
  self.building_preview = nil
end

---Forgets what they were doing on a plot that they no longer work on.
function Builder:leave_plot()
  self:drop_preview()
  self.building_storey = 0
  dee.notify(self, "on_plot_left")
end

function Builder:show_catalogue()
  local plot, rows = assert(self.plot), {}
  local function button(label, verb, args)
    return { label = label, entity = self, verb = verb, args = args }
  end
  local function add(kind, per, label, tool, ...)
    local args = { kind = SELLS[tool] and kind or nil, yaw = tool == "furnish" and 0 or nil }
    local preview = (tool == "draw_wall" or tool == "lay_floor") and "preview_span" or "preview_at"
    local buttons = { button(label, tool, args), ... }
    table.insert(buttons, button("Preview", preview, { tool = tool, kind = args.kind }))
    local coins = goods.coins(dee.type(kind).fields.price)
    local detail = per and dee.text(per, { coins = coins }) or coins
    table.insert(rows, { text = dee.type(kind).label, detail = detail, buttons = buttons })
  end
  for kind in pairs(catalogue("Furniture")) do
    add(kind, nil, "Buy", "furnish")
  end
  add(plot.wall_type, "{coins} a metre", "Draw", "draw_wall", button("Remove", "remove_wall"))
  add(plot.doorway_type, nil, "Cut", "cut_doorway", button("Wall up", "wall_up"))
  for kind in pairs(catalogue("PlotFitting")) do
    add(kind, nil, "Fit", "fit_in_wall")
  end
  for kind in pairs(catalogue("Floor")) do
    add(kind, "{coins} a tile", "Lay", "lay_floor", button("Take up", "remove_floor"))
  end
  for kind in pairs(catalogue("PlotRoof")) do
    add(kind, "{coins} a tile", "Put on", "put_roof", button("Take off", "remove_roof"))
  end
  for storey = 0, plot:top_storey() > 0 and plot:top_storey() or -1 do
    local name = storey == 0 and "The ground" or dee.text("Upper storey {n}", { n = storey })
    local is_chosen = storey == self.building_storey
    local buttons = { not is_chosen and button("Build here", "choose_storey", { storey = storey }) or nil }
    table.insert(
      rows,
      { text = name, detail = is_chosen and "You are building here." or nil, buttons = buttons }
    )
  end
  local purse = dee.text("You have {coins}.", { coins = goods.coins(self.coins) })
  self:show({ title = "Build", text = purse, rows = rows })
end

---Gets the catalogue out of the way of a preview.
function Builder:hide_catalogue()
  self:show(nil)
end

local function has_plot(self)
  return self:building_site() ~= nil, "You have no plot."
end

Builder:verb("build", {
  range = "self",
  key = "B",
  when = has_plot,
  run = function(self)
    self:show_catalogue()
  end,
})

---@param name string
---@param args table<string, dee.Argument>?
---@param run fun(self: Builder, args: table)
---@param label? string
local function catalogue_verb(name, args, run, label)
  Builder:verb(name, {
    label = label,
    range = "self",
    hidden = true,
    args = args,
    when = has_plot,
    run = function(self, _, given)
      run(self, given)
    end,
  })
end

catalogue_verb("choose_storey", { storey = { type = "integer", min = 0 } }, function(self, args)
  if args.storey > self.plot:top_storey() then
    dee.refuse("This plot has no such storey.")
  end
  self.building_storey = args.storey
  dee.notify(self, "on_storey_chosen")
  if self.building_preview and self.building_preview:exists() then
    self.building_preview:refresh()
  else
    self:show_catalogue()
  end
end)

-- Building

---`build` gives the cost, and the deed with its subject.
---@param name string
---@param args table<string, dee.Argument>
---@param build fun(plot: Plot, order: table, builder: Builder): integer?, string?, (string|dee.Entity)?
local function building_verb(name, args, build)
  catalogue_verb(name, args, function(self, given)
    if SELLS[name] then
      price_of(SELLS[name], given.kind)
    end
    local plot = assert(self.plot)
    local before = plot.pieces_built
    local cost, deed, subject = build(plot, self:order_from(given), self)
    self:pay(cost or 0)
    self:drop_preview()
    self:show_catalogue()
    -- Drawing over what is there already builds nothing.
    if deed and (deed ~= "build" or plot.pieces_built > before) then
      dee.notify(self, "on_deed", deed, subject, 1)
    end
  end)
end

building_verb("furnish", { kind = KIND, at = POINT, yaw = YAW }, function(plot, order, builder)
  local price = price_of("Furniture", order.kind)
  local object = plot:put(order.kind, order.at, order.yaw, order.storey)
  object.bought_by, object.price_paid = builder, price
  return price, "furnish", object
end)

building_verb("draw_wall", { from = POINT, to = POINT }, function(plot, order)
  return plot:draw_wall(order.from, order.to, order.storey), "build", plot.wall_type
end)

building_verb("cut_doorway", { at = POINT }, function(plot, order)
  return plot:cut_doorway(order.at, order.storey), "build", plot.doorway_type
end)

building_verb("fit_in_wall", { kind = KIND, at = POINT }, function(plot, order, builder)
  return plot:fit_in_wall(order.kind, order.at, order.storey, builder), "build", order.kind
end)

building_verb("wall_up", { at = POINT }, function(plot, order)
  plot:wall_up(order.at, order.storey)
end)

building_verb("remove_wall", { at = POINT }, function(plot, order)
  plot:remove_wall(order.at, order.storey)
end)

building_verb("lay_floor", { kind = KIND, from = POINT, to = POINT }, function(plot, order)
  return plot:lay_floor(order.kind, order.from, order.to, order.storey), "build", order.kind
end)

building_verb("remove_floor", { from = POINT, to = POINT }, function(plot, order)
  plot:remove_floor(order.from, order.to, order.storey)
end)

building_verb("put_roof", { kind = KIND, at = POINT }, function(plot, order, builder)
  dee.notify(builder, "on_roof_changed")
  return plot:put_roof(order.kind, order.at, builder), "build", order.kind
end)

building_verb("remove_roof", { at = POINT }, function(plot, order, builder)
  dee.notify(builder, "on_roof_changed")
  plot:remove_roof(order.at)
end)

-- Previews

---@param self Builder
---@param args table
local function preview(self, args)
  local plot, tool = assert(self.plot), args.tool
  local order = { at = args.at, from = args.from, to = args.to, yaw = tool == "furnish" and args.yaw or nil }
  if SELLS[tool] then
    price_of(SELLS[tool], args.kind)
    order.kind = args.kind
  end
  -- The ghost itself stays at the plot, wherever the builder points.
  local x, z = plot:measure(args.at or args.from)
  local origin = dee.vector(math.max(0, math.min(x, plot.width)), 0, math.max(0, math.min(z, plot.depth)))
  local fields = { builder = self, plot = plot, tool = tool, order = order, origin = origin }
  self:drop_preview()
  local ghost =
    dee.spawn("plot_preview", { at = plot:floor_corner() + origin, world = plot.world, fields = fields })
  self.building_preview = ghost --[[@as BuildPreview]]
  self:hide_catalogue()
  dee.open(self, "building_preview", ghost)
  ghost:refresh()
end

local ANY_KIND = { default = "", max_length = KIND.max_length }
local POINT_TOOLS =
  { "furnish", "cut_doorway", "fit_in_wall", "wall_up", "remove_wall", "put_roof", "remove_roof" }
local POINT_TOOL = { type = "string", one_of = POINT_TOOLS }
local SPAN_TOOL = { type = "string", one_of = { "draw_wall", "lay_floor", "remove_floor" } }

catalogue_verb(
  "preview_at",
  { tool = POINT_TOOL, kind = ANY_KIND, at = POINT, yaw = YAW },
  preview,
  "Preview"
)
catalogue_verb(
  "preview_span",
  { tool = SPAN_TOOL, kind = ANY_KIND, from = POINT, to = POINT },
  preview,
  "Preview"
)

catalogue_verb("end_preview", nil, function(self)
  self:drop_preview()
  self:show_catalogue()
end)
