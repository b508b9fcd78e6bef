local helpers = require("tests.helpers")

local GRAVITY = 9.81

local function shoot(t, ada, direction, seconds, kind)
  ada.avatar.answer = {}
  ada:aim(t:body(ada.avatar).position + dee.vector(direction) * 100)
  ada:hold(ada.avatar, "shoot")
  t:advance(seconds)
  assert(ada:release(ada.avatar, "shoot", { kind = kind }).ok)
  t:advance(5)
  return ada.avatar.answer
end

dee.test("an arrow falls in a parabola, across borders", function(t)
  local ada = helpers.hero(t)
  local landing = shoot(t, ada, { 1, 1, 0 }, 1.2)
  local along = 30 / math.sqrt(2)
  local seconds = (along + math.sqrt(along ^ 2 + 2 * GRAVITY * 0.9)) / GRAVITY
  t:near(landing.position, { 10 + along * seconds, 0, 10 }, 1)
  t:equal({ landing.struck, dee.count("arrow") }, { nil, 0 })
end)

dee.test("a longer draw carries further", function(t)
  local ada = helpers.hero(t)
  local short = shoot(t, ada, { 0, 0, 1 }, 0.1).position.z - 10
  local long = shoot(t, ada, { 0, 0, 1 }, 1.2).position.z - 10
  t:near(long, 30 * math.sqrt(2 * 0.86 / GRAVITY), 0.6)
  assert(short > 3 and short < long / 2)
end)

dee.test("a projectile flies straight unless it has gravity", function(t)
  local ada = helpers.hero(t)
  local wall = dee.spawn("wall", { at = { 10, 1.5, 50 } })
  t:equal(shoot(t, ada, { 0, 0, 1 }, 1.2).struck, nil)
  local hit = shoot(t, ada, { 0, 0, 1 }, 1.2, "dart")
  t:equal(hit.struck, wall)
  t:near(hit.position.y, 0.9, 0.1)
end)

dee.test("an archer who runs the way that it shoots is not hit, but a bystander is", function(t)
  local ada, bob = helpers.hero(t), t:join("bob")
  bob.avatar.body:move_to({ 10, 0.9, 20 })
  ada:move({ 0, 0, 1 })
  t:equal(shoot(t, ada, { 0, 0, 1 }, 0.5, "dart").struck, bob.avatar)
end)

dee.test("an arrow strikes a hill", function(t)
  local ada, hero = helpers.hero(t)
  local hills = dee.world("hills")
  hero.body:move_to({ world = hills })
  hills:sculpt({ at = { 10, 0, 40 }, radius = 15, raise = 10 })
  t:advance(1)
  local at = shoot(t, ada, { 0, 0.3, 1 }, 1.2).position
  t:near(at.y, hills:height(at.x, at.z), 0.1)
  assert(at.y > 22 and at.z < 40)
end)

dee.test("a shot from an armed body falls too", function(t)
  local ada, hero = helpers.hero(t)
  dee.spawn("wall", { at = { 10, 1.5, 50 } })
  hero.body:arm({ projectile = "arrow", speed = 20 })
  ada:fire({ 10, 0.9, 50 })
  t:advance(3)
  t:near(hero.answer.position, { 10, 0, 10 + 20 * math.sqrt(2 * 0.86 / GRAVITY) }, 1)
end)
