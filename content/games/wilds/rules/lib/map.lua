-- The few places that are not left to the seed, and some geometry that the rules share.

local map = {
  SEA_LEVEL = 0,
  CAMP = dee.vector(-1350, 0, -80),
  -- Nobody may dig or build this near the camp.
  CAMP_RADIUS = 22,
  MOORING = dee.vector(-1350, 0, -136),
  LIGHTHOUSE = dee.vector(-1380, 0, -360),
}

local WINDS = {
  dee.text("north"),
  dee.text("north-east"),
  dee.text("east"),
  dee.text("south-east"),
  dee.text("south"),
  dee.text("south-west"),
  dee.text("west"),
  dee.text("north-west"),
}

---The distance between two points, ignoring height.
---@param from dee.Vector
---@param to dee.Vector
---@return number
function map.distance(from, to)
  return dee.vector(to.x - from.x, 0, to.z - from.z):length()
end

---Such as "240 m north-east". North is -Z.
---@param from dee.Vector
---@param to dee.Vector
---@return string
function map.bearing(from, to)
  local eighths = math.atan(to.x - from.x, from.z - to.z) / (math.pi / 4)
  local wind = WINDS[math.floor(eighths + 0.5) % #WINDS + 1]
  return dee.text("{n} m {wind}", { n = math.floor(map.distance(from, to) / 10 + 0.5) * 10, wind = wind })
end

---Where the actor of the running verb is.
---@return dee.Pose
function map.actor_pose()
  local pose = dee.poses().actor
  if not pose then
    dee.refuse("You have yet to arrive.")
  end
  return pose --[[@as dee.Pose]]
end

---The point so far in front of a body.
---@param pose dee.Pose
---@param metres number
---@return dee.Vector
function map.ahead(pose, metres)
  local yaw = math.rad(pose.yaw)
  return pose.position + dee.vector(-math.sin(yaw), 0, -math.cos(yaw)) * metres
end

---The lowest and the highest ground at a point and round it.
---@param world dee.World
---@param at dee.Vector
---@param radius number
---@return number lowest, number highest
function map.relief(world, at, radius)
  local lowest = world:height(at.x, at.z)
  local highest = lowest
  for step = 1, 8 do
    local angle = step * math.pi / 4
    local height = world:height(at.x + radius * math.cos(angle), at.z + radius * math.sin(angle))
    lowest, highest = math.min(lowest, height), math.max(highest, height)
  end
  return lowest, highest
end

return map
