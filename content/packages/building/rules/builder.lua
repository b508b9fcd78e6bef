-- A player who builds: the catalogue, and the verbs behind its buttons. Each builds first and pays after,
-- because a refusal for want of coins undoes the building too.

local goods = require("items.goods")

---@class Builder: Purse
---@field plot Plot?
local Builder = dee.class("Builder", {
  mixins = { "Purse" },
  fields = { plot = { type = "entity", see = "owner" } },
})

local POINT = { type = "vector" }
local KIND = { type = "string", max_length = 128 }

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

function Builder:show_catalogue()
  local plot, rows = assert(self.plot), {}
  local function button(label, verb, kind)
    return { label = label, entity = self, verb = verb, args = { kind = kind } }
  end
  local function price(kind)
    return { coins = goods.coins(dee.type(kind).fields.price) }
  end
  local function add(kind, detail, ...)
    table.insert(rows, { text = dee.type(kind).label, detail = detail, buttons = { ... } })
  end
  for kind in pairs(catalogue("Furniture")) do
    add(kind, price(kind).coins, button("Buy", "furnish", kind))
  end
  local by_metre = dee.text("{coins} a metre", price(plot.wall_type))
  add(plot.wall_type, by_metre, button("Draw", "draw_wall"), button("Remove", "remove_wall"))
  add(plot.doorway_type, price(plot.doorway_type).coins, button("Cut", "cut_doorway"))
  for kind in pairs(catalogue("Floor")) do
    add(kind, dee.text("{coins} a tile", price(kind)), button("Lay", "lay_floor", kind))
  end
  local purse = dee.text("You have {coins}.", { coins = goods.coins(self.coins) })
  self:show({ title = "Build", text = purse, rows = rows })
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

---`build` gives the cost, and the deed with its subject.
---@param name string
---@param args table<string, dee.Argument>
---@param build fun(plot: Plot, args: table, builder: Builder): integer, string?, (string|dee.Entity)?
local function building_verb(name, args, build)
  Builder:verb(name, {
    range = "self",
    hidden = true,
    args = args,
    when = has_plot,
    run = function(self, _, given)
      local plot = self.plot
      local before = plot.pieces_built
      local cost, deed, subject = build(plot, given, self)
      self:pay(cost)
      self:show_catalogue()
      -- Drawing over what is there already builds nothing.
      if deed and (deed ~= "build" or plot.pieces_built > before) then
        dee.notify(self, "on_deed", deed, subject, 1)
      end
    end,
  })
end

building_verb("furnish", { kind = KIND, at = POINT }, function(plot, args, builder)
  local price = price_of("Furniture", args.kind)
  local object = plot:put(args.kind, args.at)
  object.bought_by, object.price_paid = builder, price
  return price, "furnish", object
end)

building_verb("draw_wall", { from = POINT, to = POINT }, function(plot, args)
  return plot:draw_wall(args.from, args.to), "build", plot.wall_type
end)

building_verb("cut_doorway", { at = POINT }, function(plot, args)
  return plot:cut_doorway(args.at), "build", plot.doorway_type
end)

building_verb("remove_wall", { at = POINT }, function(plot, args)
  plot:remove_wall(args.at)
  return 0
end)

building_verb("lay_floor", { kind = KIND, from = POINT, to = POINT }, function(plot, args)
  price_of("Floor", args.kind)
  return plot:lay_floor(args.kind, args.from, args.to), "build", args.kind
end)
