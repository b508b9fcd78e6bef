-- A plot with people living on it. The family's is everyone's to look after; a vacant lot is for sale, and
-- comes with a newcomer.

local DAY_S = 20 * 60
local MOST_CHARM = 15
local POST_EVERY_S = 10
local SETTLING_IN_S = 150
local MOOD_PER_COIN = 3
local NEWCOMERS = { "Edie", "Femi", "Gus", "Hana", "Ivo", "Juno" }
local FIGURES = { "resident.glb", "resident_bob.glb", "resident_bun.glb", "resident_curls.glb" }

---@class Home: Plot
---@field address string
---@field shared boolean
---@field founded number
---@field gifts table<string, boolean> the types that it has been sent
local Home = dee.class("Home", {
  extends = "Plot",
  fields = {
    address = { default = "Blossom Lane", see = "all" },
    shared = { default = false, see = "all" },
    founded = { default = 0 },
    gifts = { default = {} },
    wall_type = { default = "low_wall" },
    doorway_type = { default = "door_frame" },
    storeys = { default = 2 },
    storey_height = { default = 2.5 },
    cutaway = { default = true },
  },
})

function Home:on_spawn()
  self.founded = dee.now()
  self:every(POST_EVERY_S, "check_post")
end

---@param host dee.Entity
---@return boolean
function Home:admits(host)
  return self.shared or host == self.owner
end

---@return Resident[]
function Home:residents()
  return dee.where("Resident", "plot", self)
end

---@return Host[] hosts those who are looking after it now
function Home:hosts()
  return dee.where("Host", "minding", self)
end

---@param text string
function Home:announce(text)
  for _, host in ipairs(self:hosts()) do
    host:tell(text)
  end
end

---@return integer
function Home:day()
  return math.floor((dee.now() - self.founded) / DAY_S) + 1
end

---@return integer coins a minute
function Home:wage()
  local residents, sum = self:residents(), 0
  for _, resident in ipairs(residents) do
    sum = sum + resident:mood()
  end
  return math.floor(sum / math.max(1, #residents) / MOOD_PER_COIN)
end

---@param kind string a type or class of furniture
---@return boolean
function Home:has(kind)
  for _, object in pairs(self.objects) do
    if object:is(kind) then
      return true
    end
  end
  return false
end

---@return number
function Home:charm()
  local charm = 0
  for _, object in pairs(self.objects) do
    charm = charm + (object:is("Furnishing") and object.charm / #object.cells or 0)
  end
  return math.min(MOST_CHARM, charm)
end

---@return string? kind something from the catalogue that it has none of, and that nobody has wished for
function Home:something_lacking()
  local wished, lacking = {}, {}
  for _, resident in ipairs(self:residents()) do
    wished[resident.wish or ""] = true
  end
  for _, kind in ipairs(dee.types("Furnishing")) do
    if dee.type(kind).fields.price > 0 and not wished[kind] and not self:has(kind) then
      table.insert(lacking, kind)
    end
  end
  return lacking[1] and lacking[dee.random(#lacking)]
end

---@param called string
---@param traits string[]
---@param look dee.LookChange
---@param at dee.Point
function Home:house(called, traits, look, at)
  local fields = { plot = self, called = called, traits = traits, figure = look.model }
  for need in pairs(dee.data.needs) do
    fields[need] = dee.random(50, 90)
  end
  local name = self.shared and called:lower() or nil
  dee.spawn("resident", { at = at, name = name, fields = fields }).look:set(look)
end

-- Gifts

---@return dee.Vector? centre of a free cell with its back to a wall and room in front
function Home:free_corner()
  for z = 0, self.depth - 2 do
    for x = 0, self.width - 1 do
      local here, front = x .. "," .. z, x .. "," .. (z + 1)
      local back = self.walls[here .. ",x"]
      local is_free = not (self.objects[here] or self.objects[front] or self.walls[front .. ",x"])
      if is_free and self.floors[here] and back and not back:is("doorway") then
        return self.corner + { x + 0.5, 0, z + 0.5 }
      end
    end
  end
end

---Delivers one of each type that is marked as a gift, so that saving its file is enough to try it out.
function Home:check_post()
  for _, kind in ipairs(dee.types("Furnishing")) do
    local at = dee.type(kind).fields.gift and not self.gifts[kind] and self:free_corner()
    if at then
      self.gifts[kind] = true
      self:after(0, "deliver", kind, at)
      return
    end
  end
end

---@param kind string
---@param at dee.Vector
function Home:deliver(kind, at)
  self:put(kind, at, 180).look:sound("place.wav")
  self:announce(("A parcel has come: a %s!"):format(dee.type(kind).label:lower()))
end

-- Owning

Home:verb("claim", {
  label = "Buy this lot",
  when = function(self, host)
    if self.shared or self.owner then
      return false, "It is not for sale."
    end
    return host:is("Host") and not host.lot, "You have a lot already."
  end,
  run = function(self, host)
    host:pay(self.price)
    self.owner, self.price_paid, self.founded, host.lot = host, self.price, dee.now(), self
    self.look:set({ model = "mailbox.glb", label = host.name .. "'s home" })
    local traits = {}
    for trait in pairs(dee.data.traits) do
      table.insert(traits, trait)
    end
    local called, middle = NEWCOMERS[dee.random(#NEWCOMERS)], { self.width / 2, 0.9, self.depth / 2 }
    local look = { model = FIGURES[dee.random(#FIGURES)] }
    self:house(called, { traits[dee.random(#traits)] }, look, self.corner + middle)
    -- A wish pays, and a lot can be given up and bought again for nothing.
    self:residents()[1].next_wish = dee.now() + SETTLING_IN_S
    host:look_after(self)
    host:tell(("%s has moved in, and will want a fridge and a bed. Find them under Build."):format(called))
  end,
})

---@param host Host
---@param choice string
function Home:hear_give_up(host, choice)
  local was_theirs = self.owner == host
  dee.super(Home).hear_give_up(self, host, choice)
  if was_theirs and not self.owner then
    host.lot, self.gifts = nil, {}
    host:look_after(dee.find("family_home") --[[@as Home]])
    self.look:set({ model = false, label = false })
    for _, resident in ipairs(self:residents()) do
      resident:destroy()
    end
  end
end

Home:verb("look_after", {
  label = "Look after this home",
  when = function(self, host)
    if host.plot == self then
      return false, "You are doing so."
    end
    return host:is("Host") and self:admits(host), "It is not yours."
  end,
  run = function(self, host)
    host:look_after(self)
  end,
})

dee.entity("lot", {
  conceptual = "Home",
  fields = { price = 150, width = 12, depth = 12 },
  dynamic = { kind = "fixed", shape = { box = { 0.4, 1.4, 0.4 } } },
  visual = { model = "sign.glb", offset = { 0, -0.7, 0 }, label = "For sale: 150 coins", tag = true },
})
