-- Carts and a pony that players ride over the borders, lanterns that are tied to them, and digging.

---@class Carrier: dee.Entity
---@field seated table<string, dee.Entity> Who is in each seat, going by the handlers alone.
local Carrier = dee.class("Carrier", { fields = { seated = { default = {} } } })

---@param rider dee.Entity
---@param seat string
function Carrier:on_sit(rider, seat)
  if self.seated[seat] then
    dee.find("stable"):note(string.format("%d sat in a seat of %d that was taken", rider.id, self.id))
  end
  self.seated[seat] = rider
end

---@param rider dee.Entity
---@param seat string
function Carrier:on_stand(rider, seat)
  if self.seated[seat] ~= rider then
    dee.find("stable"):note(string.format("%d left a seat of %d that it was not in", rider.id, self.id))
  end
  self.seated[seat] = nil
end

local SEATS = { driver = { at = { 0, 1.2, -0.4 }, steers = true }, back = { at = { 0, 1.2, 0.5 } } }

dee.entity("cart", {
  conceptual = "Carrier",
  dynamic = {
    kind = "vehicle",
    moves = "wheels",
    shape = { box = { 1.2, 0.4, 1.6 } },
    mass = 200,
    speed = 8,
    turn = 180,
    seats = SEATS,
  },
  visual = { color = "#7c4a21" },
})

dee.entity("pony", {
  conceptual = "Carrier",
  dynamic = { kind = "character", shape = { capsule = { 0.5, 1.4 } }, speed = 6, seats = SEATS },
  visual = { color = "#4a3728" },
})

dee.entity("lantern", {
  dynamic = { kind = "mobile", shape = { box = { 0.4, 0.3, 0.4 } }, mass = 2, friction = 1 },
  visual = { color = "#facc15" },
})

dee.entity("stone", { dynamic = { kind = "fixed", shape = { ball = 0.4 } }, visual = { color = "#888888" } })

---@class Stable: dee.Entity
---@field carriers Carrier[]
---@field lantern dee.Entity
---@field dug number[] The metres by which each pit has been raised.
---@field slip string?
local Stable = dee.class("Stable", {
  fields = {
    carriers = { default = {} },
    lantern = { type = "entity" },
    dug = { default = { 0, 0, 0 } },
    slip = { type = "string" },
  },
})

local KINDS = { "cart", "pony", "cart" }
local CARRIERS = 3
-- The first is on the corner of four zones and four patches, and the others are on borders.
local PITS = { dee.vector(0, 0, 0), dee.vector(6, 0, 0), dee.vector(0, 0, -6) }
local PIT_RADIUS = 4
local SPADE = 0.125
local DEEPEST = 0.5

---@return table place
local function somewhere()
  return { at = { dee.random() * 12 - 6, 0, dee.random() * 12 - 6 }, on_ground = true }
end

function Stable:on_spawn()
  for index = 1, CARRIERS do
    self.carriers[index] = dee.spawn(KINDS[index], somewhere())
  end
  self.lantern = dee.spawn("lantern", somewhere())
end

---@param slip string
function Stable:note(slip)
  self.slip = self.slip or slip
end

--- Asks for any seat, which may be taken or far away.
---@param rider dee.Entity
function Stable:seat(rider)
  rider.body:sit(self.carriers[dee.random(CARRIERS)], dee.random() < 0.6 and "driver" or "back")
end

function Stable:dig()
  local pit, raise = dee.random(#PITS), dee.random() < 0.5 and SPADE or -SPADE
  dee.world("main"):sculpt({ at = PITS[pit], radius = PIT_RADIUS, raise = raise })
  self.dug[pit] = self.dug[pit] + raise
  if math.abs(self.dug[pit]) > DEEPEST then
    dee.refuse("The spade is put back, and so is the earth.")
  end
end

--- Ties the lantern to something or throws it, or else teleports or destroys a carrier with everyone aboard.
---@return dee.Entity? destroyed
function Stable:stir()
  local index, luck = dee.random(CARRIERS), dee.random()
  local carrier = self.carriers[index]
  if luck < 0.45 then
    local bearers = dee.players()
    table.insert(bearers, carrier)
    self.lantern.body:attach(bearers[dee.random(#bearers)], { offset = { 0, 1.2, 0 } })
  elseif luck < 0.6 then
    self.lantern.body:detach({ velocity = { 1, 2, 0 } })
  elseif luck < 0.8 then
    carrier.body:move_to(somewhere())
  else
    self.carriers[index] = dee.spawn(KINDS[index], somewhere())
    carrier:destroy()
    return carrier
  end
end

--- Checks the seats against what the handlers were told, and lists who should be on what.
---@param live dee.Entity[]
---@return { carriers: table<dee.Entity, dee.Entity>, pits: dee.Vector[] }
function Stable:audit(live)
  assert(not self.slip, self.slip)
  for _, carrier in ipairs(self.carriers) do
    table.insert(live, carrier)
    for seat in pairs(SEATS) do
      assert(carrier.body:rider(seat) == carrier.seated[seat], "a seat's handlers have missed a change")
    end
  end
  table.insert(live, self.lantern)
  local carriers, pits = {}, {}
  for _, entity in ipairs(live) do
    carriers[entity] = entity.body:carrier()
  end
  for index, pit in ipairs(PITS) do
    pits[index] = dee.vector(pit.x, self.dug[index], pit.z)
  end
  return { carriers = carriers, pits = pits }
end

dee.entity("stable", { conceptual = "Stable" })
