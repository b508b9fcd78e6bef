-- A plot of land, and the grid of what stands on it. The rules know no positions, so the plot keeps its own
-- maps, whose keys are those of `grid`.

local Plan = require("building.plan")
local cutaway = require("building.cutaway")
local framing = require("building.framing")
local goods = require("items.goods")
local grid = require("building.grid")
local levelling = require("building.levelling")
local planners = require("building.planners")
local roofs = require("building.roofs")

local MOST_CELLS = 64
local MOST_STOREYS = 4

---@class Plot: dee.Class
---@field corner dee.Vector
---@field width integer
---@field depth integer
---@field on_ground boolean on terrain, whether the land is levelled and gives the floor its height
---@field land_levelled boolean
---@field price integer
---@field owner Builder?
---@field price_paid integer? what its owner gave for it
---@field pieces_built integer
---@field wall_type string
---@field doorway_type string
---@field storeys integer
---@field storey_height number
---@field cutaway boolean
---@field built_upward boolean whether it may have anything above the ground storey
---@field objects table<string, Furniture> by cell
---@field walls table<string, Piece> by edge
---@field floors table<string, Piece> by cell
---@field roof_tiles table<string, PlotRoof> by the cell whose floor they take the place of
---@field framing table<string, dee.Entity>
local Plot = dee.class("Plot", {
  fields = {
    corner = { type = "vector", see = "all" },
    width = { type = "integer", default = 10, min = 1, max = MOST_CELLS, see = "all" },
    depth = { type = "integer", default = 10, min = 1, max = MOST_CELLS, see = "all" },
    on_ground = { default = true },
    land_levelled = { default = false },
    price = { type = "integer", default = 0, min = 0, see = "all" },
    owner = { type = "entity", see = "all" },
    price_paid = { type = "integer", min = 0 },
    pieces_built = { type = "integer", default = 0 },
    wall_type = { default = "wall" },
    doorway_type = { default = "doorway" },
    storeys = { type = "integer", default = 1, min = 1, max = MOST_STOREYS },
    storey_height = { default = grid.STOREY_M, min = 2 },
    cutaway = { default = false },
    built_upward = { default = false },
    objects = { default = {} },
    walls = { default = {} },
    floors = { default = {} },
    roof_tiles = { default = {} },
    framing = { default = {} },
  },
})

---Levels its land the first time that it is needed, so that a plot for sale leaves the hill as it was.
---@return dee.Vector corner at floor height
function Plot:floor_corner()
  if self.on_ground and not self.land_levelled and self.world.has_terrain then
    local corner = self.corner
    local height = levelling.level(self.world, corner, self.width, self.depth)
    self.corner, self.land_levelled = dee.vector(corner.x, height, corner.z), true
  end
  return self.corner
end

---A designer may have moved it, or made it larger.
function Plot:on_fields_edited()
  if self.land_levelled then
    self.land_levelled = false
    self:floor_corner()
  end
end

---@param point dee.Point
---@return number x
---@return number z metres from the corner
function Plot:measure(point)
  local offset = dee.vector(point) - self.corner
  return offset.x, offset.z
end

---@return integer
function Plot:top_storey()
  return math.min(self.storeys, self.cutaway and cutaway.MOST_STOREYS or MOST_STOREYS) - 1
end

---@param point dee.Point
---@return integer storey the highest that has a floor under the point, or else the ground
function Plot:storey_at(point)
  local offset = dee.vector(point) - self.corner
  for storey = self:top_storey(), 1, -1 do
    local is_above = offset.y > storey * self.storey_height - grid.SLAB_M / 2
    if is_above and self.floors[grid.key(math.floor(offset.x), math.floor(offset.z), storey)] then
      return storey
    end
  end
  return 0
end

---Refuses a rectangle of cells, or with no width or depth a line, that is not all on the plot.
---@param x integer
---@param z integer
---@param width integer
---@param depth integer
function Plot:require_within(x, z, width, depth)
  local plan = Plan.new(self)
  if not plan:keep_within(x, z, width, depth, 0) then
    dee.refuse(assert(plan.problem))
  end
end

---@param builder dee.Entity
---@return boolean
function Plot:admits(builder)
  return builder == self.owner
end

---@param plot Plot
---@param plan Plan
---@param buyer? Builder
---@return integer cost
local function carry_out(plot, plan, buyer)
  plan:carry_out(buyer)
  if plot.built_upward and plan.steps[1] then
    framing.update(plot)
  end
  if next(plan.planned.roof_tiles) then
    roofs.reshape(plot)
  end
  return plan.cost
end

-- Furniture

---Marks the cells that an object would cover, or refuses.
---@param object Furniture
---@param at dee.Point about where its centre goes
---@param yaw number a multiple of 90
---@param storey? integer
---@return string[] cells
function Plot:reserve(object, at, yaw, storey)
  local order = { kind = object.type, at = at, yaw = yaw, storey = storey or 0, object = object }
  local plan = planners.furnish(self, order)
  carry_out(self, plan)
  for _, cell in ipairs(plan.cells) do
    self.objects[cell] = object
  end
  return plan.cells
end

---@param kind string
---@param at dee.Point
---@param yaw number
---@return integer x
---@return integer z
---@return integer width
---@return integer depth
function Plot:cells_under(kind, at, yaw)
  local size = dee.type(kind).size or dee.vector(1, 0, 1)
  -- The parts of a compound shape may add up to a hair over a whole number.
  local width, depth = math.ceil(size.x - 1e-6), math.ceil(size.z - 1e-6)
  if yaw % 180 ~= 0 then
    width, depth = depth, width
  end
  local x, z = self:measure(at)
  return grid.round(x - width / 2), grid.round(z - depth / 2), width, depth
end

---@param kind string
---@param at dee.Point
---@param yaw number
---@param storey? integer
---@return dee.Vector centre of an object of that type, snapped to the grid and standing on the floor
function Plot:snap(kind, at, yaw, storey)
  local x, z, width, depth = self:cells_under(kind, at, yaw)
  self:require_within(x, z, width, depth)
  local size = dee.type(kind).size
  local height = (storey or 0) * self.storey_height + (size and size.y / 2 or 0)
  return self:floor_corner() + dee.vector(x + width / 2, height, z + depth / 2)
end

---@param kind string
---@param at dee.Point
---@param yaw? number
---@param storey? integer
---@return Furniture
function Plot:put(kind, at, yaw, storey)
  yaw, storey = grid.round((yaw or 0) / 90) * 90 % 360, storey or 0
  local centre = self:snap(kind, at, yaw, storey)
  local fields = { plot = self, anchor = at, yaw = yaw, storey = storey, price_paid = 0 }
  local object = dee.spawn(kind, { at = centre, yaw = yaw, world = self.world, fields = fields })
  ---@cast object Furniture
  object.cells = self:reserve(object, at, yaw, storey)
  dee.notify(object, "on_storey_reached", self, storey)
  return object
end

-- Walls, floors and roofs. Those that build return the cost, and take no payment.

---Puts a piece of any type on one edge of the ground storey, in place of what is there.
---@param x integer
---@param z integer
---@param along "x"|"z"
---@param kind string
---@return integer cost
function Plot:set_wall(x, z, along, kind)
  local plan, from = Plan.new(self), self.corner + { x, 0, z }
  if plan:has("walls", grid.key(x, z, 0, along)) then
    plan:build("walls", grid.key(x, z, 0, along), kind)
  else
    local to = from + (along == "x" and { 1, 0, 0 } or { 0, 0, 1 })
    plan = planners.draw_wall(self, { kind = kind, from = from, to = to, storey = 0 })
  end
  return carry_out(self, plan)
end

---@param from dee.Point
---@param to dee.Point
---@param storey? integer
---@return integer cost
function Plot:draw_wall(from, to, storey)
  return carry_out(self, planners.draw_wall(self, { from = from, to = to, storey = storey or 0 }))
end

---@param at dee.Point
---@param storey? integer
---@return integer cost
function Plot:cut_doorway(at, storey)
  return carry_out(self, planners.cut_doorway(self, { at = at, storey = storey or 0 }))
end

---@param kind string a door or a window
---@param at dee.Point
---@param storey? integer
---@param buyer? Builder
---@return integer cost
function Plot:fit_in_wall(kind, at, storey, buyer)
  return carry_out(self, planners.fit_in_wall(self, { kind = kind, at = at, storey = storey or 0 }), buyer)
end

---Puts the wall back in place of a door, a doorway or a window.
---@param at dee.Point
---@param storey? integer
function Plot:wall_up(at, storey)
  carry_out(self, planners.wall_up(self, { at = at, storey = storey or 0 }))
end

---@param at dee.Point
---@param storey? integer
function Plot:remove_wall(at, storey)
  carry_out(self, planners.remove_wall(self, { at = at, storey = storey or 0 }))
end

---@param kind string
---@param from dee.Point in one corner's cell
---@param to dee.Point in the opposite corner's
---@param storey? integer
---@return integer cost
function Plot:lay_floor(kind, from, to, storey)
  return carry_out(
    self,
    planners.lay_floor(self, { kind = kind, from = from, to = to, storey = storey or 0 })
  )
end

---@param from dee.Point
---@param to dee.Point
---@param storey? integer
function Plot:remove_floor(from, to, storey)
  carry_out(self, planners.remove_floor(self, { from = from, to = to, storey = storey or 0 }))
end

---@param kind string
---@param at dee.Point in or over a room
---@param buyer? Builder
---@return integer cost
function Plot:put_roof(kind, at, buyer)
  return carry_out(self, planners.put_roof(self, { kind = kind, at = at, storey = 0 }), buyer)
end

---@param at dee.Point
function Plot:remove_roof(at)
  carry_out(self, planners.remove_roof(self, { at = at, storey = 0 }))
end

-- Owning

---Removes everything. What is stored in the furniture goes back to players, and each buyer is refunded.
---@return integer refund for the furniture that is the owner's
function Plot:clear()
  for _, thing in ipairs(self:contents()) do
    dee.notify(thing, "on_plot_cleared")
  end
  local refund = 0
  while next(self.objects) do
    local object = self.objects[next(self.objects)]
    local buyer = object:present_buyer() or self.owner
    if buyer == self.owner then
      refund = refund + object:resale_price()
    elseif buyer then
      buyer:earn(object:resale_price())
    end
    for _, thing in ipairs(object:contents()) do
      dee.notify(thing, "return_to_player")
    end
    if buyer then
      goods.empty(object, buyer)
    end
    object:destroy()
  end
  for _, map in ipairs({ self.walls, self.floors, self.roof_tiles }) do
    for _, piece in pairs(map) do
      if piece:exists() then
        piece:demolish()
      end
    end
  end
  self.walls, self.floors, self.roof_tiles, self.built_upward = {}, {}, {}, false
  framing.update(self)
  return refund
end

Plot:verb("claim", {
  label = "Buy this plot",
  when = function(self, actor)
    if self.owner and self.owner:exists() then
      return false, "It belongs to someone."
    end
    return actor:is("Builder") and not actor:building_site(), "You have a plot already."
  end,
  run = function(self, actor)
    actor:pay(self.price)
    self:floor_corner()
    self.owner, self.price_paid, actor.plot = actor, self.price, self
    actor:tell("The plot is yours. Choose Build to begin.")
    dee.notify(actor, "on_deed", "claim", self, 1)
  end,
})

Plot:verb("give_up", {
  label = "Give up this plot",
  when = function(self, actor)
    return self.owner == actor, "It is not yours."
  end,
  run = function(self, actor)
    local question = { text = "Everything on the plot will go.", choices = { "Give it up", "Keep it" } }
    actor:ask(question, self, "hear_give_up")
  end,
})

---@param builder Builder
---@param choice string
function Plot:hear_give_up(builder, choice)
  if choice == "Give it up" and builder == self.owner then
    self:vacate()
  end
end

---Clears it, and refunds its owner.
function Plot:vacate()
  local owner, refund = self.owner, self:clear()
  if owner and owner:exists() then
    owner:earn(refund + (self.price_paid or self.price))
    owner.plot = owner.plot ~= self and owner.plot or nil
    dee.notify(owner, "leave_plot")
  end
  self.owner, self.price_paid = nil, nil
end

Plot.on_world_end = Plot.vacate
