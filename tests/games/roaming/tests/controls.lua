local support = require("tests.lib.support")
local ask, follow, raise, reach, spawn =
  support.ask, support.follow, support.raise, support.reach, support.spawn

local function pupil_at(t, x, z, world)
  local pupil = spawn("pupil", x, z, world)
  t:advance(0.5)
  return pupil
end

dee.test("a held mode lasts through walks and rests, until it is released", function(t)
  local pupil = pupil_at(t, 0, 0)
  pupil:order("hold", "sprint")
  pupil:order("go_to", { 0, 0, 30 })
  reach(t, pupil, 0, 30, 3.5)
  t:advance(3)
  assert(t:body(pupil).asleep)
  t:equal(ask(t, pupil, "modes"), "true nil")
  pupil:order("release", "sprint")
  pupil:order("go_to", { 0, 0, 0 })
  assert(reach(t, pupil, 0, 0, 7).seconds > 5.5)
end)

dee.test("a crouching creature finds the way under what a standing one cannot pass", function(t)
  dee.spawn("lintel", { at = { 0, 3.3, 5 }, world = "yard" })
  local pupil = pupil_at(t, 0, 0, "yard")
  pupil:order("go_to", { 0, 1, 10 })
  assert(not follow(t, pupil, 0, 10, 3).arrived)
  pupil:order("hold", "crouch")
  pupil:order("go_to", { 0, 0.5, 10 })
  reach(t, pupil, 0, 10, 5)
end)

dee.test("a creature jumps, and jumps again in the air", function(t)
  local pupil = pupil_at(t, 0, 0)
  pupil:order("jump")
  local once = follow(t, pupil, 9, 9, 2).highest
  pupil:order("jump")
  t:advance(0.5)
  pupil:order("jump")
  assert(once > 11.9 and follow(t, pupil, 9, 9, 2).highest > once + 0.8)
end)

dee.test("move keeps pressing one way, with lift, until it is stopped", function(t)
  local pupil = pupil_at(t, 0, 0)
  pupil:order("hold", "soar")
  pupil:order("move", { 0.6, 0.8, 0 })
  t:advance(2)
  pupil:order("move")
  t:advance(0.5)
  local at = t:body(pupil).position
  t:near(at, { 9.6, 23.7, 0 }, 1)
  t:advance(1)
  t:near(t:body(pupil).position, at, 0.01)
end)

dee.test("a flyer rises over a crag and a wall, and ends at its goal's height", function(t)
  raise(0, 20, 8, 20)
  spawn("wall", 0, 45)
  local pupil = pupil_at(t, 0, 0)
  pupil:order("hold", "soar")
  t:advance(0.3)
  pupil:order("go_to", { 0, 12, 50 })
  assert(reach(t, pupil, 0, 50, 14).highest > 30)
  t:advance(3)
  t:near(t:body(pupil).position, { 0, 12, 50 }, 0.5)
  t:equal(ask(t, pupil, "moving"), "false")
end)

dee.test("a creature faces its aim, and lets go of a held verb along it", function(t)
  local pupil, mark = pupil_at(t, 0, 0), support.spawn_at("pearl", { 8, 16.9, 0 })
  pupil.body:set({ face = "aim" })
  pupil:order("aim", mark)
  pupil:order("hold", pupil, "shoot")
  t:advance(1.5)
  t:near(t:body(pupil).yaw % 360, 270, 1)
  local shot = ask(t, pupil, "release", pupil, "shoot")
  t:near(shot.held, 1.5, 0.11)
  t:near(shot.direction, { 0.8, 0.6, 0 }, 0.02)
  t:equal(ask(t, pupil, "act", pupil, "shoot").held, 0)
end)

dee.test("a mistake in a control names itself", function(t)
  local pupil = pupil_at(t, 0, 0)
  for expected, call in pairs({
    ['hold: pupil has no mode "sprnt"; did you mean "sprint"?'] = { "hold", "sprnt" },
    ['hold: "note" is not a verb of that entity with hold = true'] = { "hold", pupil, "note" },
    ['steer: unknown key "trun"; did you mean "turn"?'] = { "steer", { trun = 1 } },
    ["steer: lift is a number from -1 to 1"] = { "steer", { lift = "up" } },
    ["go_to: swim is true or false"] = { "go_to", { 0, 0, 0 }, { swim = 1 } },
    ["move: expected a direction, not string"] = { "move", "north" },
    ["height: expected the numbers x and z, not nil"] = { "height", 1 },
  }) do
    local message = ask(t, pupil, "error", table.unpack(call))
    assert(message:find(expected, 1, true), message)
  end
end)
