-- Furniture as residents meet it: it has charm, it may have seats, and it knows who is using it.

local SEAT_HEIGHT_M = require("lib.furnishing").SEAT_HEIGHT_M

---@class Furnishing: Furniture
---@field plot Home
---@field charm number what it adds to the mood of those who live with it
---@field gift boolean whether every home is sent one
---@field seats { x: number, z: number, yaw: number? }[] from its centre, before it is turned
---@field users table<Resident, integer> each one's seat
---@field occupied boolean
local Furnishing = dee.class("Furnishing", {
  mixins = { "Furniture", "Overhead" },
  fields = {
    charm = { default = 0 },
    gift = { default = false },
    seats = { default = {} },
    users = { default = {} },
    occupied = { default = false, see = "all" },
  },
})

---@return boolean
function Furnishing:in_use()
  return self.occupied
end

---@return integer seat the first that is free, which may be one more than it has
function Furnishing:free_seat()
  local taken = {}
  for _, seat in pairs(self.users) do
    taken[seat] = true
  end
  local seat = 1
  while taken[seat] do
    seat = seat + 1
  end
  return seat
end

---@param resident Resident
---@return boolean
function Furnishing:has_room_for(resident)
  return #self.seats == 0 or self.users[resident] ~= nil or self:free_seat() <= #self.seats
end

---A point of this object, in the world.
---@param x number
---@param height number
---@param z number
---@return dee.Vector
function Furnishing:point(x, height, z)
  local centre = self.plot:snap(self.type, self.anchor, self.yaw)
  local floor = self.plot.corner.y + self.storey * self.plot.storey_height
  local sin, cos = math.sin(math.rad(self.yaw)), math.cos(math.rad(self.yaw))
  return dee.vector(centre.x + x * cos + z * sin, floor + height, centre.z - x * sin + z * cos)
end

---@param resident Resident
function Furnishing:welcome(resident)
  self.users[resident], self.occupied = self:free_seat(), true
  local seat = self.seats[self.users[resident]]
  if seat and self.plot then
    resident:sit_down(self:point(seat.x, SEAT_HEIGHT_M, seat.z), self.yaw + (seat.yaw or 0))
  end
end

---@param resident Resident
function Furnishing:release(resident)
  self.users[resident] = nil
  self.occupied = next(self.users) ~= nil
end

function Furnishing:on_destroy()
  for resident in pairs(self.users) do
    dee.interrupt(resident)
  end
end
