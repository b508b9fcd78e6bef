-- Objects that stand on a plot's grid, and can be turned, moved and sold.

local goods = require("items.goods")

---@class Furniture: dee.Class
---@field price integer 0: it is not in the catalogue
---@field resale number the share of its price that selling refunds
---@field bought_by Builder? who bought it from the catalogue
---@field price_paid integer? what that cost
---@field plot Plot?
---@field anchor dee.Vector where it was asked to be; its snapped centre would creep with every turn
---@field yaw number
---@field storey integer
---@field preview_look { model: string?, color: string?, scale: dee.Scale? } what a preview draws of it
---@field cells string[]
local Furniture = dee.class("Furniture", {
  fields = {
    price = { type = "integer", default = 0, min = 0 },
    resale = { default = 0.75, min = 0, max = 1 },
    bought_by = { type = "entity" },
    price_paid = { type = "integer", min = 0 },
    plot = { type = "entity", see = "all" },
    anchor = { type = "vector" },
    yaw = { default = 0 },
    storey = { type = "integer", default = 0 },
    preview_look = { default = {} },
    cells = { default = {} },
  },
})

---@return boolean
function Furniture:in_use()
  return false
end

---Never more than a share of what was paid, so neither a gift nor a rise in price makes money.
---@return integer
function Furniture:resale_price()
  return math.floor(math.min(self.price, self.price_paid or self.price) * self.resale)
end

---@return Builder?
function Furniture:present_buyer()
  return self.bought_by and self.bought_by:exists() and self.bought_by or nil
end

---Whether a player may not take it, or reach into it, because it is on someone else's plot.
---@param actor dee.Entity
---@return boolean
function Furniture:keeps_out(actor)
  local plot = self.plot
  if plot == nil or not plot:exists() or plot.owner == nil then
    return false
  end
  return dee.account(actor) ~= nil and not plot:admits(actor)
end

---Gives up every cell but these.
---@param cells string[]
function Furniture:cover(cells)
  for _, cell in ipairs(self.cells) do
    self.plot.objects[cell] = nil
  end
  for _, cell in ipairs(cells) do
    self.plot.objects[cell] = self
  end
  self.cells = cells
end

---One that is also an item leaves its plot when it is carried off.
function Furniture:on_taken()
  if self.plot and self.plot:exists() then
    self:cover({})
  end
  self.plot = nil
end

function Furniture:on_destroy()
  if self.plot and self.plot:exists() then
    self:cover({})
  end
end

---The zone may refuse, if someone is standing there. Until it answers, the object holds both sets of cells.
---@param at dee.Point
---@param yaw number
---@param builder dee.Entity
---@param storey? integer
function Furniture:shift(at, yaw, builder, storey)
  local plot = assert(self.plot)
  local move = { anchor = at, yaw = yaw, storey = storey or self.storey, from = { table.unpack(self.cells) } }
  move.to = plot:reserve(self, at, yaw, move.storey)
  table.move(move.to, 1, #move.to, #self.cells + 1, self.cells)
  self.body:move_to(
    { at = plot:snap(self.type, at, yaw, move.storey), yaw = yaw },
    "hear_shift",
    move,
    builder
  )
end

---@param result dee.Result
---@param move { anchor: dee.Vector, yaw: number, storey: integer?, from: string[], to: string[] }
---@param builder dee.Entity
function Furniture:hear_shift(result, move, builder)
  self:cover(result.ok and move.to or move.from)
  if result.ok then
    self.anchor, self.yaw, self.storey = move.anchor, move.yaw, move.storey or 0
    dee.notify(self, "on_storey_reached", self.plot, self.storey)
  elseif builder:exists() then
    builder:tell("Someone is in the way.")
  end
end

---@param self Furniture
---@param actor dee.Entity
local function changeable(self, actor)
  local plot = not self.holder and self.plot
  if not (plot and plot:exists() and actor:is("Builder") and plot:admits(actor)) then
    return false, "It is not yours."
  end
  return not self:in_use(), "It is in use."
end

Furniture:verb("turn", {
  range = "any",
  when = changeable,
  run = function(self, actor)
    self:shift(self.anchor, (self.yaw + 90) % 360, actor)
  end,
})

Furniture:verb("move", {
  range = "any",
  args = { to = { type = "vector" } },
  when = changeable,
  run = function(self, actor, args)
    self:shift(args.to, self.yaw, actor, self.plot:storey_at(args.to))
  end,
})

Furniture:verb("sell", {
  range = "any",
  when = function(self, actor)
    local allowed, reason = changeable(self, actor)
    if allowed and (self:present_buyer() or actor) ~= actor and actor ~= self.plot.owner then
      return false, "Someone else bought it."
    end
    return allowed, reason
  end,
  run = function(self, actor)
    goods.require_empty(self)
    local seller = self:present_buyer() or actor
    seller:earn(self:resale_price())
    goods.empty(self, seller)
    self:destroy()
  end,
})
