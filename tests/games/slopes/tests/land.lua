local function above_land(t, entity)
  local at = t:body(entity).position
  return at.y - entity.world:height(at.x, at.z)
end

local function build(player, verb, args)
  assert(player:act(player.avatar, verb, args).ok)
end

dee.test("a spawner's members and their replacements stand on the slope", function(t)
  t:join("ada")
  dee.all("ore")[1]:destroy()
  t:advance(2)
  local lowest, highest = math.huge, -math.huge
  for _, ore in ipairs(dee.all("ore")) do
    t:near(above_land(t, ore), 0.5, 0.05)
    lowest, highest = math.min(lowest, t:body(ore).position.y), math.max(highest, t:body(ore).position.y)
  end
  t:equal(dee.count("ore"), 8)
  assert(highest - lowest > 2)
end)

dee.test("items appear on the land even if their spawner is high above it", function(t)
  t:join("ada")
  dee.spawn("spawner", { at = { 20, 90, 0 }, fields = { spawns = "truffle", radius = 10 } })
  t:advance(1)
  t:equal(dee.count("truffle"), 3)
  for _, truffle in ipairs(dee.all("truffle")) do
    t:near(above_land(t, truffle), 0.15, 0.1)
  end
end)

dee.test("a spawner that is not on_ground keeps its members at its own height", function(t)
  t:join("ada")
  local fields = { spawns = "ore", population = 1, on_ground = false }
  local spawner = dee.spawn("spawner", { at = { 20, 50, 0 }, fields = fields })
  t:advance(1)
  local ore = dee.all("ore")[9]
  t:equal(ore.spawner, spawner)
  t:near(t:body(ore).position.y, 50, 0.01)
end)

dee.test("what is dropped lies on the slope within reach", function(t)
  local ada = t:join("ada")
  for _, x in ipairs({ 12, -12 }) do
    assert(ada:walk_to({ x, 0, 5 }))
    local truffle = ada.avatar:grant("truffle")
    assert(ada:act(truffle, "drop").ok)
    t:advance(2)
    t:near(above_land(t, truffle), 0.15, 0.1)
    assert(ada:act(truffle, "take").ok)
  end
end)

dee.test("claiming a plot levels it and nothing beside it, for good", function(t)
  local ada, land = t:join("ada"), dee.world("main")
  t:near(land:height(10, -3), 33, 0.01)
  assert(ada:act(dee.find("east"), "claim").ok)
  t:restart()
  for x = 0, 10 do
    for z = -13, -3 do
      t:near(land:height(x, z), 31.5, 0.01)
    end
  end
  t:near({ land:height(-1, -8), land:height(11, -8), land:height(2, -2) }, { 29.7, 33.3, 30.6 }, 0.01)
end)

dee.test("neighbours build on floors of their own, and can walk in", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  assert(ada:act(dee.find("east"), "claim").ok)
  build(ada, "furnish", { kind = "sofa", at = { 9, 0, -12.5 } })
  build(ada, "draw_wall", { from = { 0, 0, -13 }, to = { 0, 0, -3 } })
  build(ada, "lay_floor", { kind = "oak_floor", from = { 0, 0, -13 }, to = { 9, 0, -13 } })
  assert(bob:act(dee.find("west"), "claim").ok)
  build(bob, "furnish", { kind = "sofa", at = { -2, 0, -8.5 } })
  t:advance(1)
  for kind, height in pairs({ sofa = 0.4, wall = 1.3, oak_floor = 0.01 }) do
    for _, piece in ipairs(dee.all(kind)) do
      t:near(above_land(t, piece), height, 0.01)
    end
  end
  t:near(t:body(dee.all("sofa")[2]).position.y, 28.6, 0.01)
  assert(ada:walk_to({ 5, 0, 0 }) and ada:walk_to({ 5, 0, -8 }))
  t:near(t:body(ada.avatar).position.y, 32.4, 0.05)
end)

dee.test("the largest plot is levelled within one handler's budget", function(t)
  local plot = dee.spawn("signpost", { fields = { corner = { 20.5, 0, 20.5 }, width = 64, depth = 64 } })
  plot:put("sofa", { 30, 0, 30 })
  t:near(
    { plot.world:height(20.5, 84.5), plot.world:height(84.5, 20.5), plot.corner.y },
    { 45.75, 45.75, 45.75 },
    0.01
  )
end)
