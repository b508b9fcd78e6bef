-- What the tests of this game share.

local support = {}

---Makes something on the ground of the plain, or of another world.
function support.spawn(type, x, z, world)
  return dee.spawn(type, { at = { at = { x, 0, z }, on_ground = true, world = world or "plain" } })
end

---Makes something on the plain, at a height.
function support.spawn_at(type, at)
  return dee.spawn(type, { at = at, world = "plain" })
end

---Raises a hill on the plain or, with negative metres, digs a lake.
function support.raise(x, z, radius, metres)
  dee.world("plain"):sculpt({ at = { x, 0, z }, radius = radius, raise = metres })
end

local function apart(position, x, z)
  return math.sqrt((position.x - x) ^ 2 + (position.z - z) ^ 2)
end

support.apart = apart

---Runs the world until a body is near a point, and gives what it did on the way.
function support.follow(t, entity, x, z, seconds, within)
  local trip = { arrived = false, metres = 0, seconds = 0, highest = -math.huge, lowest = math.huge }
  local last = t:body(entity).position
  while trip.seconds < seconds and not trip.arrived do
    t:advance(0.25)
    local at = t:body(entity).position
    trip.metres, trip.seconds = trip.metres + apart(at, last.x, last.z), trip.seconds + 0.25
    trip.highest, trip.lowest = math.max(trip.highest, at.y), math.min(trip.lowest, at.y)
    trip.arrived, trip.at, last = apart(at, x, z) < (within or 0.2), at, at
  end
  return trip
end

---As `follow`, for a body that must get there.
function support.reach(t, entity, x, z, seconds, within)
  local trip = support.follow(t, entity, x, z, seconds, within)
  assert(trip.arrived, ("it got only to %s, after %.0f m"):format(trip.at, trip.metres))
  return trip
end

---A pupil's answer to one of its brain's probes.
function support.ask(t, pupil, ...)
  local count = #pupil.notes
  pupil:order(...)
  t:advance(0.4)
  return pupil.notes[count + 1]
end

return support
