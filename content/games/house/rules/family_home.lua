-- The house that the game starts with. Its plan is in cells from the plot's corner: x runs east and z south.

local NORTH, EAST, SOUTH, WEST = 0, 270, 180, 90

local FLOORS = {
  { "tiles", 2, 1, 8, 5 },
  { "carpet", 9, 1, 15, 5 },
  { "floorboards", 2, 6, 12, 10 },
  { "tiles", 13, 6, 15, 10 },
  { "paving", 7, 11, 7, 15 },
}

local WALLS = {
  { 2, 1, 2, 11 },
  { 16, 1, 16, 11 },
  { 2, 11, 16, 11 },
  { 9, 1, 9, 6 },
  { 9, 6, 16, 6 },
  { 13, 6, 13, 11 },
}
local DOORWAYS = { { 10.5, 6 } }
local DOORS = { { 7.5, 11 }, { 13, 7.5 } }
local WINDOWS = { { 4.5, 11 }, { 10.5, 11 } }

-- A den lies over the bedroom and the stairs.
local DEN = { { 8, 1 }, { 16, 1 }, { 16, 6 }, { 8, 6 } }
local DEN_WINDOWS = { { 10.5, 1 }, { 13.5, 1 }, { 16, 3.5 } }
local DEN_FURNITURE = {
  { "armchair", 14.5, 1.5, SOUTH },
  { "plant", 15.5, 1.5, SOUTH },
  { "rug", 13.5, 4, NORTH },
}

-- A point in each room.
local ROOFS = { { 4, 8 }, { 14, 8 }, { 12, 3 } }

---Each with the way that it faces.
local FURNITURE = {
  { "fridge", 2.5, 1.5, SOUTH },
  { "counter", 3.5, 1.5, SOUTH },
  { "stove", 4.5, 1.5, SOUTH },
  { "counter", 5.5, 1.5, SOUTH },
  { "sink", 6.5, 1.5, SOUTH },
  { "stairs", 8.5, 4, NORTH },
  { "table", 5, 4, NORTH },
  { "bed", 9.5, 2, SOUTH },
  { "bed", 11.5, 2, SOUTH },
  { "bed", 13.5, 2, SOUTH },
  { "bed", 15.5, 2, SOUTH },
  { "sofa", 2.5, 8, EAST },
  { "plant", 2.5, 10.5, EAST },
  { "rug", 4.5, 8, NORTH },
  { "bookshelf", 12.5, 6.5, SOUTH },
  { "shower", 15.5, 6.5, SOUTH },
  { "toilet", 15.5, 9.5, WEST },
  { "flower_bed", 5, 12.5, SOUTH },
  { "flower_bed", 10, 12.5, SOUTH },
}

local FAMILY = {
  { "Alma", { "tidy", "outgoing" }, { model = "resident_bun.glb", color = "#e8836b" } },
  { "Bruno", { "lazy", "greedy" }, { model = "resident.glb", color = "#5b8def" } },
  { "Cleo", { "playful", "outgoing" }, { model = "resident_bob.glb", color = "#f2c14e" } },
  { "Dev", { "shy", "playful" }, { model = "resident_curls.glb", color = "#6fcf97" } },
}

---@class FamilyHome: Home
local FamilyHome = dee.class("FamilyHome", {
  extends = "Home",
  fields = { shared = { default = true }, width = { default = 18 }, depth = { default = 16 } },
})

function FamilyHome:on_spawn()
  dee.super(FamilyHome).on_spawn(self)
  local function at(x, z)
    return self.corner + { x, 0, z }
  end
  for _, floor in ipairs(FLOORS) do
    self:lay_floor(floor[1], at(floor[2], floor[3]), at(floor[4], floor[5]))
  end
  -- Only the far wall stands at full height, so that it hides nothing.
  for x = 2, 15 do
    self:set_wall(x, 1, "x", x % 2 == 0 and x > 2 and x ~= 4 and "window" or "tall_wall")
  end
  for _, wall in ipairs(WALLS) do
    self:draw_wall(at(wall[1], wall[2]), at(wall[3], wall[4]))
  end
  for _, doorway in ipairs(DOORWAYS) do
    self:cut_doorway(at(doorway[1], doorway[2]))
  end
  for kind, places in pairs({ door = DOORS, window = WINDOWS }) do
    for _, place in ipairs(places) do
      self:fit_in_wall(kind, at(place[1], place[2]))
    end
  end
  for _, object in ipairs(FURNITURE) do
    self:put(object[1], at(object[2], object[3]), object[4])
  end
  self:lay_floor("floorboards", at(8, 1), at(15, 5), 1)
  for index, corner in ipairs(DEN) do
    self:draw_wall(at(table.unpack(corner)), at(table.unpack(DEN[index % #DEN + 1])), 1)
  end
  for _, window in ipairs(DEN_WINDOWS) do
    self:fit_in_wall("window", at(window[1], window[2]), 1)
  end
  for _, object in ipairs(DEN_FURNITURE) do
    self:put(object[1], at(object[2], object[3]), object[4], 1)
  end
  for _, room in ipairs(ROOFS) do
    self:put_roof("roof", at(room[1], room[2]))
  end
  for place, member in ipairs(FAMILY) do
    self:house(member[1], member[2], member[3], at(4 + 1.5 * place, 8) + { 0, 0.9, 0 })
  end
end

dee.entity("family_home", {
  conceptual = "FamilyHome",
  dynamic = { kind = "fixed", shape = { box = { 0.4, 1.4, 0.4 } } },
  visual = { model = "mailbox.glb", offset = { 0, -0.7, 0 }, label = "The family's home" },
})
