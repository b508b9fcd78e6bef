-- A plot of land, and the grid of what stands on it. The rules know no positions, so the plot keeps its own
-- map.
--
-- The cell (x, z) is the square metre that starts x and z metres from the plot's corner. A wall stands on a
-- cell's near edge, and runs along "x" or along "z".

local goods = require("items.goods")
local levelling = require("building.levelling")

local MOST_CELLS = 64
local FLOOR_HEIGHT_M = 0.01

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
---@field objects table<string, Furniture> by cell
---@field walls table<string, Piece> by edge
---@field floors table<string, Piece> by cell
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
    objects = { default = {} },
    walls = { default = {} },
    floors = { default = {} },
  },
})

---@param ... integer|string a cell's x and z and, for an edge, its direction
---@return string
local function key(...)
  return table.concat({ ... }, ",")
end

---@param number number
---@return integer
local function round(number)
  return math.floor(number + 0.5)
end

---Levels its land the first time that it is needed, so that a plot for sale leaves the hill as it was.
---@param plot Plot
---@return dee.Vector corner at floor height
local function floor_corner(plot)
  if plot.on_ground and not plot.land_levelled and plot.world.has_terrain then
    local corner = plot.corner
    local height = levelling.level(plot.world, corner, plot.width, plot.depth)
    plot.corner, plot.land_levelled = dee.vector(corner.x, height, corner.z), true
  end
  return plot.corner
end

---A designer may have moved it, or made it larger.
function Plot:on_fields_edited()
  if self.land_levelled then
    self.land_levelled = false
    floor_corner(self)
  end
end

---@param point dee.Point
---@return number x
---@return number z metres from the corner
function Plot:measure(point)
  local offset = dee.vector(point) - self.corner
  return offset.x, offset.z
end

---Refuses a rectangle of cells, or with no width or depth a line, that is not all on the plot.
---@param x integer
---@param z integer
---@param width integer
---@param depth integer
function Plot:require_within(x, z, width, depth)
  if x < 0 or z < 0 or x + width > self.width or z + depth > self.depth then
    dee.refuse("That is outside the plot.")
  end
end

---@param builder dee.Entity
---@return boolean
function Plot:admits(builder)
  return builder == self.owner
end

-- Furniture

---Marks the cells that an object would cover, or refuses.
---@param object Furniture
---@param at dee.Point about where its centre goes
---@param yaw number a multiple of 90
---@return string[] cells
function Plot:reserve(object, at, yaw)
  local x, z, width, depth = self:footprint(object.type, at, yaw)
  local cells = {}
  for i = x, x + width - 1 do
    for j = z, z + depth - 1 do
      if (self.objects[key(i, j)] or object) ~= object then
        dee.refuse("Something is there already.")
      elseif (i > x and self.walls[key(i, j, "z")]) or (j > z and self.walls[key(i, j, "x")]) then
        dee.refuse("A wall is in the way.")
      end
      self.objects[key(i, j)] = object
      table.insert(cells, key(i, j))
    end
  end
  return cells
end

---@param kind string
---@param at dee.Point
---@param yaw number
---@return integer x
---@return integer z
---@return integer width
---@return integer depth
function Plot:footprint(kind, at, yaw)
  local size = dee.type(kind).size or dee.vector(1, 0, 1)
  local width, depth = math.ceil(size.x), math.ceil(size.z)
  if yaw % 180 ~= 0 then
    width, depth = depth, width
  end
  local x, z = self:measure(at)
  local left, near = round(x - width / 2), round(z - depth / 2)
  self:require_within(left, near, width, depth)
  return left, near, width, depth
end

---@param kind string
---@param at dee.Point
---@param yaw number
---@return dee.Vector centre of an object of that type, snapped to the grid and standing on the floor
function Plot:snap(kind, at, yaw)
  local x, z, width, depth = self:footprint(kind, at, yaw)
  local size = dee.type(kind).size
  return floor_corner(self) + dee.vector(x + width / 2, size and size.y / 2 or 0, z + depth / 2)
end

---@param kind string
---@param at dee.Point
---@param yaw? number
---@return Furniture
function Plot:put(kind, at, yaw)
  yaw = round((yaw or 0) / 90) * 90 % 360
  local centre = self:snap(kind, at, yaw)
  local fields = { plot = self, anchor = at, yaw = yaw, price_paid = 0 }
  local object = dee.spawn(kind, { at = centre, yaw = yaw, world = self.world, fields = fields })
  ---@cast object Furniture
  object.cells = self:reserve(object, at, yaw)
  return object
end

-- Walls and floors

---Fills a place in `walls` or `floors`, unless it holds that type already.
---@param map table<string, Piece>
---@param place string
---@param kind string
---@param offset dee.Vector
---@param yaw number
---@return integer cost
function Plot:set_piece(map, place, kind, offset, yaw)
  local old = map[place]
  if old and old:exists() then
    if old.type == kind then
      return 0
    end
    old:destroy()
  end
  self.pieces_built = self.pieces_built + 1
  local at = floor_corner(self) + offset
  map[place] = dee.spawn(kind, { at = at, yaw = yaw, world = self.world }) --[[@as Piece]]
  return map[place].price
end

---@param x integer
---@param z integer
---@param along "x"|"z"
---@param kind string
---@return integer cost
function Plot:set_wall(x, z, along, kind)
  local dx, dz = along == "x" and 1 or 0, along == "z" and 1 or 0
  self:require_within(x, z, dx, dz)
  local beside = self.objects[key(x, z)]
  if beside and beside == self.objects[key(x - dz, z - dx)] then
    dee.refuse("Furniture is in the way.")
  end
  local offset = dee.vector(x + dx / 2, dee.type(self.wall_type).size.y / 2, z + dz / 2)
  return self:set_piece(self.walls, key(x, z, along), kind, offset, dz * 90)
end

---Draws along whichever axis the points are further apart on. Doorways that are there stay.
---@param from dee.Point
---@param to dee.Point
---@return integer cost
function Plot:draw_wall(from, to)
  local x, z = self:measure(from)
  local far_x, far_z = self:measure(to)
  local along = math.abs(far_x - x) >= math.abs(far_z - z) and "x" or "z"
  local first, last = round(along == "x" and x or z), round(along == "x" and far_x or far_z)
  if first == last then
    dee.refuse("A wall is at least a metre long.")
  end
  local cost = 0
  for step = math.min(first, last), math.max(first, last) - 1 do
    local i, j = along == "x" and step or round(x), along == "z" and step or round(z)
    if not self.walls[key(i, j, along)] then
      cost = cost + self:set_wall(i, j, along, self.wall_type)
    end
  end
  return cost
end

---@param at dee.Point
---@return integer x
---@return integer z
---@return "x"|"z" along
function Plot:wall_near(at)
  local x, z = self:measure(at)
  local along_x = self.walls[key(math.floor(x), round(z), "x")]
  local along_z = self.walls[key(round(x), math.floor(z), "z")]
  if along_x and (not along_z or math.abs(z - round(z)) <= math.abs(x - round(x))) then
    return math.floor(x), round(z), "x"
  elseif not along_z then
    dee.refuse("There is no wall there.")
  end
  return round(x), math.floor(z), "z"
end

---@param at dee.Point
---@return integer cost
function Plot:cut_doorway(at)
  local x, z, along = self:wall_near(at)
  return self:set_wall(x, z, along, self.doorway_type)
end

---@param at dee.Point
function Plot:remove_wall(at)
  local edge = key(self:wall_near(at))
  if self.walls[edge]:exists() then
    self.walls[edge]:destroy()
  end
  self.walls[edge] = nil
end

---@param kind string
---@param from dee.Point in one corner's cell
---@param to dee.Point in the opposite corner's
---@return integer cost
function Plot:lay_floor(kind, from, to)
  local x, z = self:measure(from)
  local far_x, far_z = self:measure(to)
  local cost = 0
  for i = math.floor(math.min(x, far_x)), math.floor(math.max(x, far_x)) do
    for j = math.floor(math.min(z, far_z)), math.floor(math.max(z, far_z)) do
      self:require_within(i, j, 1, 1)
      cost = cost
        + self:set_piece(self.floors, key(i, j), kind, dee.vector(i + 0.5, FLOOR_HEIGHT_M, j + 0.5), 0)
    end
  end
  return cost
end

-- Owning

---Removes everything. What is stored in the furniture goes back to players, and each buyer is refunded.
---@return integer refund for the furniture that is the owner's
function Plot:clear()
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
  for _, map in ipairs({ self.walls, self.floors }) do
    for _, piece in pairs(map) do
      if piece:exists() then
        piece:destroy()
      end
    end
  end
  self.walls, self.floors = {}, {}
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
    floor_corner(self)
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
  end
  self.owner, self.price_paid = nil, nil
end

Plot.on_world_end = Plot.vacate
