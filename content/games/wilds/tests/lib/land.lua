-- Finds places in the land for tests, so that they hold whatever the seed.

local map = require("lib.map")

local land = {}

function land.height(at)
  return dee.world("main"):height(at.x, at.z)
end

---The first point on a spiral out from the camp whose ground, within a radius, passes a test.
function land.find(radius, suits)
  for step = 20, 4000 do
    local distance, angle = 8 * math.sqrt(step), step * 2.4
    local at = map.CAMP + dee.vector(math.cos(angle), 0, math.sin(angle)) * distance
    if suits(map.relief(dee.world("main"), at, radius)) then
      return dee.vector(at.x, land.height(at), at.z)
    end
  end
  error("the land has no such place")
end

function land.meadow()
  return land.find(20, function(lowest, highest)
    return lowest > 2 and highest - lowest < 3
  end)
end

---Puts a player there facing north, and removes what has grown or is grazing within so many metres.
function land.clear(t, player, at, metres)
  player.avatar.body:move_to({ at = at, yaw = 0, on_ground = true })
  t:advance(2.5)
  for _, kind in ipairs({ "Tree", "Boulder", "Prey", "horse" }) do
    for _, thing in ipairs(dee.all(kind)) do
      if not thing:is("pony") and map.distance(t:body(thing).position, at) < metres then
        thing:destroy()
      end
    end
  end
  t:advance(0.5)
end

---Puts a player beside the scattered thing of a class that is nearest to it.
function land.visit(t, player, class)
  local here, nearest, least = t:body(player.avatar).position, nil, math.huge
  for _, thing in ipairs(dee.all(class)) do
    local distance = map.distance(t:body(thing).position, here)
    if distance < least then
      nearest, least = thing, distance
    end
  end
  assert(nearest, "no " .. class .. " has been scattered")
  player.avatar.body:move_to(nearest)
  t:advance(2.5)
  return nearest
end

return land
