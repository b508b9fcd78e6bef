local function above_ground(t, entity)
  local at = t:body(entity).position
  return at.y - entity.world:height(at.x, at.z)
end

local function level(x, z)
  dee.world("main"):sculpt({ at = { x, 0, z }, radius = 16, level = true })
end

dee.test("a player stands on the land, and walks over it across a border", function(t)
  local ada = t:join("ada")
  t:advance(1)
  t:near(above_ground(t, ada.avatar), 0.9, 0.15)
  assert(ada:walk_to({ -70, 0, 3 }))
  t:near(above_ground(t, ada.avatar), 0.9, 0.2)
end)

dee.test("a heap lifts its digger and a stone, and a refused one does not", function(t)
  local ada, main = t:join("ada"), dee.world("main")
  t:advance(1)
  local before, stone = main:height(0, 0), t:body(dee.find("stone")).position.y
  t:equal(ada:act(ada.avatar, "heap", { height = 9 }).reason, "That is too high.")
  t:equal(main:height(0, 0), before)

  assert(ada:act(ada.avatar, "heap").ok)
  t:advance(1)
  t:near(main:height(0, 0), before + 2, 0.05)
  t:near(above_ground(t, ada.avatar), 0.9, 0.15)
  t:near(above_ground(t, dee.find("stone")), 1, 0.02)
  assert(ada:sees(dee.find("stone")).position.y > stone + 0.3)

  t:restart()
  t:advance(1)
  t:near(main:height(0, 0), before + 2, 0.05)
  t:near(above_ground(t, ada.avatar), 0.9, 0.15)
end)

dee.test("a sleeping crate is lifted and falls, even in a zone that has unloaded", function(t)
  local main = dee.world("main")
  for _, x in ipairs({ -500, -1000000 }) do
    level(x, 500)
    local crate = dee.spawn("crate", { at = { x, 0, 500 }, on_ground = true })
    for _, change in ipairs({ 3, -6 }) do
      t:advance(change > 0 and 3 or 80)
      assert(t:body(crate).asleep)
      main:sculpt({ at = { x, 0, 500 }, radius = 16, level = main:height(x, 500) + change })
      t:advance(3)
      t:near(above_ground(t, crate), 0.5, 0.05)
    end
  end
end)

dee.test("a place can be tilted and on the ground", function(t)
  level(-30, 30)
  local stone = dee.find("stone")
  stone.body:move_to({ at = { -30, 500, 30 }, on_ground = true, yaw = 45, roll = 90 })
  t:advance(1)
  t:near(above_ground(t, stone), 0.5, 0.02)
  t:near(t:body(stone).roll, 90, 0.1)
  dee.world("main"):sculpt({ at = { -30, 0, 30 }, radius = 8, raise = -2 })
  t:advance(1)
  t:near(above_ground(t, stone), 0.5, 0.02)
end)

dee.test("a pit that is dug below the sea is swum in, in its own instance only", function(t)
  local ada, dug, other = t:join("ada"), dee.instance("pit"), dee.instance("pit")
  ada.avatar.body:move_to({ at = { 0, 0, 0 }, world = dug, on_ground = true })
  t:advance(1)
  t:near(t:body(ada.avatar).position.y, 10.9, 0.1)
  dug:sculpt({ at = { 0, 0, 0 }, radius = 12, level = 2 })
  t:advance(4)
  t:equal({ ada.avatar.swimming, other:height(0, 0) }, { true, 10 })
  ada:quit()
  t:advance(1)
  t:equal(ada.avatar.swimming, false)
end)
