local function dummy(x, z, fields)
  return dee.spawn("dummy", { at = { x, 0, z }, on_ground = true, fields = fields })
end

local function draw_and_loose(t, player, seconds)
  player:hold(player.avatar, "loose")
  t:advance(seconds)
  local result = player:release(player.avatar, "loose")
  t:advance(2)
  return result
end

dee.test("a swing uphill hurts the enemies in front, and nobody else", function(t)
  local ada = t:join("ada")
  local left, right, behind = dummy(1.6, -0.8), dummy(1.6, 0.8), dummy(-1.6, 0)
  local friend = dummy(1.9, 0, { side = "settlers" })
  ada:aim({ 100, 60, 0 })
  t:advance(1)
  assert(ada:act(ada.avatar, "swing").ok)
  t:equal(ada:act(ada.avatar, "swing").reason, "You are still off balance.")
  t:advance(0.3)
  t:equal({ left.health, right.health, behind.health, friend.health }, { 90, 90, 100, 100 })
end)

dee.test("a full draw hits hard, a short one falls short, and arrows run out", function(t)
  local ada, target = t:join("ada"), dummy(-12, 0)
  t:advance(1)
  ada:aim(t:body(target).position + { 0, 0.5, 0 })
  assert(draw_and_loose(t, ada, 0.05).ok)
  t:equal(target.health, 100)
  assert(draw_and_loose(t, ada, 1.2).ok)
  t:equal(target.health, 60)
  t:equal(draw_and_loose(t, ada, 1.2).reason, "You have no arrows.")
  t:equal({ target.health, ada.avatar.health, dee.count("bow_arrow") }, { 60, 100, 0 })
end)

dee.test(
  "the dead leave their seats and cannot sprint, and get back only the modes that they had",
  function(t)
    local ada = t:join("ada")
    local body = ada.avatar.body
    body:sit(dee.spawn("bench", { at = { 0, 0, 6 }, on_ground = true }))
    t:advance(0.5)
    ada.avatar:hurt(100)
    t:equal(body:carrier(), nil)
    ada:hold("sprint")
    ada:move({ 0, 0, 1 })
    t:advance(2)
    t:near(t:body(ada.avatar).velocity, { 0, 0, 0 }, 0.05)

    ada.avatar:revive()
    t:advance(0.5)
    t:near(t:body(ada.avatar).velocity.z, 8, 0.2)
    t:equal({ body:modes(), (body:get("swim")) }, { { sprint = true, soar = false }, 2 })
  end
)
