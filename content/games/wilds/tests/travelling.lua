local land = require("tests.lib.land")
local map = require("lib.map")

local NORTH = dee.vector(0, 0, -1)

local function arrive(t, name, connection)
  local player = t:join(name, connection)
  t:advance(2.5)
  return player
end

local function board(t, player, ride)
  player.avatar.body:move_to(ride)
  t:advance(1)
  assert(player:act(ride, "ride").ok)
  t:advance(1)
end

dee.test("two ride a cart on a poor connection, and the third is left behind", function(t)
  local ada, meadow = arrive(t, "ada", { delay_ms = 75, loss = 5 }), land.meadow()
  local bob, cy = t:join("bob"), t:join("cy")
  land.clear(t, ada, meadow, 60)
  local cart = dee.spawn("cart", { at = meadow + NORTH * -15, on_ground = true })
  board(t, ada, cart)
  board(t, bob, cart)
  cy.avatar.body:move_to(cart)
  t:advance(1)
  t:equal(cy:act(cart, "ride").reason, "There is no room.")

  ada:steer({ throttle = 1 })
  t:advance(3)
  assert(t:body(cart).velocity:length() > 13)
  ada:steer({})
  t:advance(6)
  assert(ada:corrections().largest < 0.05)
  assert(map.distance(t:body(bob.avatar).position, t:body(cart).position) < 1.1)
  assert(map.distance(t:body(cy.avatar).position, t:body(cart).position) > 25)

  assert(bob:act(bob.avatar, "get_off").ok)
  t:advance(1.5)
  local beside = t:body(bob.avatar).position
  t:near(beside.y, land.height(beside) + 0.9, 0.15)
end)

dee.test("the camp replaces what is borrowed, and takes back what is abandoned", function(t)
  local ada, post = arrive(t, "ada"), assert(dee.find("pony post"))
  local pony = post.stock
  board(t, ada, pony)
  assert(ada:walk_to(map.CAMP + dee.vector(3, 0, 8)))
  assert(ada:act(ada.avatar, "get_off").ok)
  t:advance(21)
  t:equal(dee.count("pony"), 2)
  t:skip(900)
  t:advance(1)
  t:equal(dee.all("pony"), { post.stock })
end)

dee.test("a wild horse is tamed with berries, and gallops", function(t)
  local ada, meadow = arrive(t, "ada"), land.meadow()
  land.clear(t, ada, meadow, 40)
  local horse = dee.spawn("horse", { at = meadow + dee.vector(2, 0, 0), on_ground = true })
  t:equal(ada:act(horse, "ride").reason, "It is wild. Berries might win it over.")
  t:equal(ada:act(horse, "feed").reason, "That takes 3 berries, and you have 0.")
  ada.avatar.berries = 3
  assert(ada:act(horse, "feed").ok and ada:act(horse, "ride").ok)
  t:advance(1)
  ada:hold("gallop")
  ada:move(NORTH)
  t:advance(1)
  t:near(t:body(horse).velocity:length(), 14, 1)
  assert(map.distance(t:body(ada.avatar).position, meadow) > 10)
end)

dee.test("a swimmer floats with the head out, dives, and comes up again", function(t)
  local ada = arrive(t, "ada")
  local deep = land.find(10, function(_, highest)
    return highest < -5
  end)
  ada.avatar.body:move_to({ deep.x, 2, deep.z })
  t:advance(4)
  local afloat = t:body(ada.avatar).position.y
  assert(afloat > -0.8 and afloat < 0.2)
  ada:move({ 0, -1, 0 })
  t:advance(1.5)
  assert(t:body(ada.avatar).position.y < -2.5)
  ada:move(nil)
  t:advance(6)
  t:near(t:body(ada.avatar).position.y, afloat, 0.1)
end)

dee.test("a boat is built only on water, where it floats", function(t)
  local ada = arrive(t, "ada")
  ada.avatar.wood, ada.avatar.hides = 10, 2
  land.clear(t, ada, land.meadow(), 10)
  t:equal(ada:act(ada.avatar, "make", { what = "boat" }).reason, "Wade out, and face open water.")
  local shallows = land.find(8, function(_, highest)
    return highest < -1.5
  end)
  land.clear(t, ada, shallows, 10)
  assert(ada:act(ada.avatar, "make", { what = "boat" }).ok)
  t:advance(4)
  t:near(t:body(dee.all("boat")[2]).position.y, 0, 0.4)
end)

dee.test("the camp's boat sails to the lighthouse, which gives wings", function(t)
  local ada, boat = arrive(t, "ada"), dee.find("boat post").stock
  board(t, ada, boat)
  ada:walk_to(map.LIGHTHOUSE)
  assert(map.distance(t:body(boat).position, map.MOORING) > 150, "it ran aground on the way")
  assert(ada:act(ada.avatar, "get_off").ok)
  ada:walk_to(map.LIGHTHOUSE)

  local lighthouse = dee.all("Lighthouse")[1]
  assert(ada:go_to(lighthouse) and ada:act(lighthouse, "kindle").ok)
  t:advance(3)
  local top = t:body(ada.avatar).position
  assert(ada.avatar.winged and top.y > land.height(top) + 25)
  ada:hold("glide")
  ada:move(map.CAMP - dee.vector(top.x, 0, top.z))
  t:advance(5)
  local aloft = t:body(ada.avatar).position
  assert(map.distance(aloft, top) > 50 and aloft.y > top.y - 15)
end)

dee.test("without wings there is no gliding", function(t)
  local ada, meadow = arrive(t, "ada"), land.meadow()
  land.clear(t, ada, meadow, 10)
  ada:hold("glide")
  ada.avatar.body:move_to(meadow + dee.vector(0, 20, 0))
  t:advance(2.5)
  t:near(t:body(ada.avatar).position.y, meadow.y + 0.9, 0.15)
end)

dee.test("the land goes on a thousand kilometres out, and there is a way home", function(t)
  local ada = arrive(t, "ada")
  local far, before = dee.vector(1e6, 0, -1e6), dee.count("Tree")
  while land.height(far) < 15 or land.height(far) > 60 do
    far = far + NORTH * 50
  end
  ada.avatar.body:move_to(dee.vector(far.x, land.height(far) + 6, far.z))
  t:advance(4)
  local at = t:body(ada.avatar).position
  assert(map.distance(at, far) < 20 and dee.count("Tree") > before)
  t:near(at.y, land.height(at) + 1, 0.3)
  assert(ada:act(ada.avatar, "go_home").ok)
  t:advance(5)
  assert(map.distance(t:body(ada.avatar).position, map.CAMP) < 5)
end)

dee.test("a bot roams and gathers", function(t)
  local rover = t:join("rover", { brain = "rover" })
  t:advance(90)
  local pack = rover.avatar
  assert(map.distance(t:body(pack).position, map.CAMP) > 40)
  assert(pack.wood + pack.stone + pack.berries + pack.hides > 0 or pack.body:carrier())
end)
