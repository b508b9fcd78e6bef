-- Ada owns x from 0 to 10 and z from -12 to -2, and has 400 coins left.
local function owner(t)
  local ada = t:join("ada")
  assert(ada:act(dee.find("east"), "claim").ok)
  return ada
end

local function build(player, verb, args)
  return player:act(player.avatar, verb, args)
end

local function sofa_at(player, x, z)
  return build(player, "furnish", { kind = "sofa", at = { x, 0, z } })
end

local function wall(player, x, z, far_x, far_z)
  return build(player, "draw_wall", { from = { x, 0, z }, to = { far_x, 0, far_z } })
end

dee.test("a plot has one owner, who builds only on it", function(t)
  local ada, bob = owner(t), t:join("bob")
  t:equal(bob:act(dee.find("east"), "claim").reason, "It belongs to someone.")
  t:equal(ada:act(dee.find("west"), "claim").reason, "You have a plot already.")
  t:equal(sofa_at(bob, 5, -5).reason, "You have no plot.")
  t:equal(sofa_at(ada, -5, -5).reason, "That is outside the plot.")
  t:equal(wall(ada, 5, -5, 9999999, -5).reason, "That is outside the plot.")
  t:equal({ ada.avatar.coins, dee.count("wall") }, { 400, 0 })
end)

dee.test("furniture is bought from the catalogue, snaps to the grid and does not overlap", function(t)
  local ada = owner(t)
  assert(build(ada, "build").ok)
  t:equal(ada:panel().rows[1].detail, "100 coins")
  assert(sofa_at(ada, 4.8, -5.3).ok)
  t:near(t:body(dee.all("sofa")[1]).position, { 5, 0.4, -5.5 }, 0.001)
  t:equal(sofa_at(ada, 6, -5.5).reason, "Something is there already.")
  t:equal(
    build(ada, "furnish", { kind = "player", at = { 2, 0, -9 } }).reason,
    "That is not in the catalogue."
  )
  t:equal({ ada.avatar.coins, dee.count("sofa") }, { 300, 1 })
end)

dee.test("furniture turns, moves and sells, for its owner only", function(t)
  local ada, bob = owner(t), t:join("bob")
  assert(sofa_at(ada, 5, -5.5).ok)
  local sofa = dee.all("sofa")[1]
  t:equal(bob:menu(sofa), {})
  for turn = 1, 4 do
    assert(ada:act(sofa, "turn").ok)
    t:advance(0.2)
    t:near(t:body(sofa).position, turn % 2 == 1 and { 5.5, 0.4, -5 } or { 5, 0.4, -5.5 }, 0.001)
  end
  assert(ada:act(sofa, "move", { to = { 2, 0, -9.5 } }).ok)
  t:restart()
  assert(sofa_at(ada, 5, -5.5).ok)
  assert(ada:act(sofa, "sell").ok)
  t:equal(ada.avatar.coins, 275)
  assert(sofa_at(ada, 2, -9.5).ok)
end)

dee.test("furniture that cannot move onto someone keeps its cells", function(t)
  local ada = owner(t)
  assert(sofa_at(ada, 8, -9.5).ok and ada:walk_to({ 3, 1, -0.5 }) and ada:walk_to({ 3, 1, -4.5 }))
  assert(ada:act(dee.all("sofa")[1], "move", { to = { 3, 0, -4.5 } }).ok)
  t:advance(0.5)
  t:equal(ada:messages()[2], "Someone is in the way.")
  assert(not sofa_at(ada, 8, -9.5).ok)
  assert(ada:walk_to({ 3, 1, -7 }) and sofa_at(ada, 3, -4.5).ok)
end)

dee.test("a wall bars the way until a doorway is cut in it", function(t)
  local ada = owner(t)
  assert(wall(ada, 6.2, -4.1, 1.9, -3.6).ok)
  assert(wall(ada, 2, -4, 6, -4).ok)
  t:equal(ada.avatar.coins, 380)
  assert(ada:walk_to({ 3.5, 1, 0 }) and not ada:walk_to({ 3.5, 1, -6 }))
  assert(build(ada, "cut_doorway", { at = { 3.5, 0, -4.2 } }).ok)
  assert(ada:walk_to({ 3.5, 1, -6 }))
  assert(build(ada, "remove_wall", { at = { 5.5, 0, -4 } }).ok)
  t:equal({ dee.count("wall"), dee.count("doorway"), ada.avatar.coins }, { 2, 1, 370 })
end)

dee.test("walls and furniture do not cross", function(t)
  local ada = owner(t)
  assert(sofa_at(ada, 5, -5.5).ok)
  t:equal(wall(ada, 5, -8, 5, -3).reason, "Furniture is in the way.")
  assert(wall(ada, 4, -8, 4, -3).ok)
  t:equal(sofa_at(ada, 4, -7.5).reason, "A wall is in the way.")
end)

dee.test("a floor costs what changes, and is laid whole or not at all", function(t)
  local ada = owner(t)
  local function lay(x, z)
    return build(ada, "lay_floor", { kind = "oak_floor", from = { 0.5, 0, -2.5 }, to = { x, 0, z } })
  end
  assert(lay(1.5, -3.5).ok and lay(2.5, -3.5).ok)
  t:equal({ dee.count("Floor"), ada.avatar.coins }, { 6, 382 })
  ada.avatar.coins = 100
  t:equal(lay(9.5, -11.5).reason, "That costs 282, and you have 100.")
  t:equal(dee.count("Floor"), 6)
end)

dee.test("giving up a plot clears it for the next owner", function(t)
  local ada, bob = owner(t), t:join("bob")
  assert(sofa_at(ada, 5, -5.5).ok and wall(ada, 2, -4, 6, -4).ok)
  assert(ada:act(dee.find("east"), "give_up").ok and ada:choose("Give it up").ok)
  t:equal({ dee.count("sofa"), dee.count("wall"), ada.avatar.coins }, { 0, 0, 455 })
  assert(bob:act(dee.find("east"), "claim").ok and sofa_at(bob, 5, -5.5).ok)
end)
