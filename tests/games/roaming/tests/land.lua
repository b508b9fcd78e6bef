local support = require("tests.lib.support")
local ask, follow, raise, reach, spawn =
  support.ask, support.follow, support.raise, support.reach, support.spawn

local function set_off(t, x, z, ...)
  local pupil = spawn("pupil", x, z)
  t:advance(0.5)
  pupil:order("go_to", ...)
  return pupil
end

dee.test("a path goes over a gentle hill and round a crag, as it does 1,000 km out", function(t)
  for _, x in ipairs({ 0, 1000000 }) do
    raise(x, 20, 15, 4)
    raise(x, 60, 8, 20)
    local pupil = set_off(t, x, 0, { x, 0, 40 })
    local over = reach(t, pupil, x, 40, 10)
    assert(over.highest > 14.5 and over.metres < 41, "it went round the hill")
    pupil:order("go_to", { x, 0, 80 })
    local round = reach(t, pupil, x, 80, 12)
    assert(
      round.highest < 14 and round.metres < 46,
      ("%.0f m, up to %.0f"):format(round.metres, round.highest)
    )
  end
end)

dee.test("a path keeps to the creature's own slope", function(t)
  raise(0, 20, 15, 6)
  local pupil = spawn("pupil", 0, 0)
  pupil.body:set({ slope = 15 })
  t:advance(0.5)
  pupil:order("go_to", { 0, 0, 40 })
  assert(reach(t, pupil, 0, 40, 13).highest < 12)
end)

dee.test("a crag that is raised in its way is walked round, and one that is levelled is not", function(t)
  local pupil = set_off(t, 0, 0, { 0, 0, 60 })
  t:advance(2)
  raise(0, 35, 8, 20)
  local trip = reach(t, pupil, 0, 60, 12)
  assert(trip.highest < 14 and trip.seconds < 11.5)
  raise(0, 35, 8, -20)
  t:advance(0.5)
  pupil:order("go_to", { 0, 0, 0 })
  assert(reach(t, pupil, 0, 0, 13).metres < 60.5)
end)

dee.test("a top with no way up is given up on, from near its foot", function(t)
  raise(0, 30, 10, 30)
  local pupil = set_off(t, 0, 0, { 0, 0, 30 })
  t:advance(8)
  t:equal(ask(t, pupil, "moving"), "false")
  assert(support.apart(t:body(pupil).position, 0, 30) < 11)
end)

dee.test("a wall and a wood on the land are walked round and through", function(t)
  raise(290, 0, 30, 6)
  spawn("wall", 280, 10)
  t:join("ada").avatar.body:move_to({ at = { 340, 0, 45 }, world = "plain", on_ground = true })
  t:advance(2)
  local pupil = set_off(t, 280, 20, { 280, 0, 0 })
  assert(reach(t, pupil, 280, 0, 7).metres < 26)
  assert(dee.count("tree") > 50)
  pupil:order("go_to", { 390, 0, 5 })
  assert(reach(t, pupil, 390, 5, 24).metres < 115)
end)

dee.test("a hill hides one creature from another", function(t)
  local pupil, other = spawn("pupil", 0, 0), spawn("pupil", 0, 30)
  t:advance(0.5)
  t:equal(ask(t, pupil, "in_sight", other), "true")
  raise(0, 15, 10, 3)
  t:advance(0.2)
  t:equal(ask(t, pupil, "in_sight", other), "false")
end)

dee.test("a brain knows the land's height, the sea and the hour", function(t)
  raise(20, 0, 10, 7)
  local pupil = spawn("pupil", 0, 0)
  t:advance(0.5)
  t:equal(ask(t, pupil, "world", 20, 0), "17 9.0 6")
  dee.world("plain"):set_hour(20)
  t:advance(10)
  t:equal(ask(t, pupil, "world", -20, 0), "10 9.0 21")
end)

dee.test("a lake is walked round, unless the creature asks to swim", function(t)
  raise(0, 25, 20, -6)
  local pupil = set_off(t, 0, 0, { 0, 0, 50 })
  assert(reach(t, pupil, 0, 50, 14).metres > 53 and not pupil.swam)
  pupil:order("go_to", { 0, 0, 0 }, { swim = true })
  assert(reach(t, pupil, 0, 0, 16).metres < 51 and pupil.swam)
end)

dee.test("an island is swum to, but not by a creature that cannot swim", function(t)
  raise(0, 40, 36, -7)
  raise(0, 40, 14, 7)
  local swimmer, wader = set_off(t, 0, 0, { 0, 0, 40 }), spawn("pupil", 3, 0)
  wader.body:set({ swim = 0 })
  wader:order("go_to", { 0, 0, 40 }, { swim = true })
  reach(t, swimmer, 0, 40, 14)
  assert(swimmer.swam and not wader.swam)
  t:equal(ask(t, wader, "moving"), "false")
end)

dee.test("a channel that is too long to go round is crossed on the way to a far goal", function(t)
  for x = -150, 150, 15 do
    raise(x, 40, 25, -4)
  end
  local pupil = set_off(t, 0, 0, { 0, 0, 130 })
  assert(reach(t, pupil, 0, 130, 40).metres < 150 and pupil.swam)
end)

dee.test("a bridge is preferred to a swim", function(t)
  for x = -60, 60, 3 do
    raise(x, 20, 6, -2)
  end
  support.spawn_at("bridge", { 15, 10.1, 20 })
  local pupil = set_off(t, 0, 5, { 0, 0, 35 })
  assert(reach(t, pupil, 0, 35, 12).metres < 55 and not pupil.swam)
end)

dee.test("a wanderer keeps out of deep water, and gets out if it is put there", function(t)
  raise(0, 0, 16, -6)
  local ashore, adrift = spawn("pupil", 0, 14), support.spawn_at("pupil", { 0, 9, 0 })
  ashore:order("roam", 15)
  adrift:order("roam", 15)
  assert(follow(t, ashore, 1000, 0, 20).metres > 50 and not ashore.swam and adrift.swam)
  t:equal(ask(t, adrift, "modes"), "nil nil")
end)

dee.test("a swimmer dives for what it is to use", function(t)
  raise(0, 25, 20, -7)
  local pupil, pearl = spawn("pupil", 0, 0), spawn("pearl", 0, 25)
  t:advance(0.5)
  pupil:order("queue", pearl, "take")
  t:advance(12)
  t:equal(pearl.holder, pupil)
end)

dee.test("a pool on flat ground is walked round", function(t)
  spawn("pool", 0, 15, "yard")
  local pupil = spawn("pupil", 0, 0, "yard")
  t:advance(0.5)
  pupil:order("go_to", { 0, 1, 30 })
  assert(reach(t, pupil, 0, 30, 9).metres > 32 and not pupil.swam)
end)

dee.test("a bot and the deer round it roam the hills and stay above them", function(t)
  local ada, main = t:join("ada", { brain = "explorer" }), dee.world("main")
  for _ = 1, 12 do
    t:advance(5)
    local at = t:body(ada.avatar).position
    assert(at.y > main:height(at.x, at.z))
  end
  assert(support.apart(t:body(ada.avatar).position, 0, 0) > 120)
  assert(dee.count("deer") > 0)
end)
