local at = require("lib.layout").at

local function join(t, names, options)
  local players = {}
  for index, name in ipairs(names) do
    players[index] = t:join(name, options)
  end
  t:advance(1)
  return players
end

local function queue(player)
  assert(player:walk_to(at(0, 1, -4)))
  assert(player:act(player.avatar.world:find("arch"), "play").ok)
end

local function wait_until(t, seconds, condition)
  for _ = 1, seconds * 4 do
    if condition() then
      return
    end
    t:advance(0.25)
  end
  error(("still waiting after %d s"):format(seconds), 2)
end

-- The players on a board with no bunnies, just after the whistle: the first in the middle, the second 6 m
-- north.
local function on_board(t, ...)
  local players = join(t, { ... })
  local first = players[1].avatar
  for _, player in ipairs(players) do
    dee.find("hunts"):enqueue(player.avatar)
  end
  if not first.match then
    dee.find("hunts"):start_match()
  end
  first.match.usual_bunnies = 0
  wait_until(t, 5, function()
    return first.hunting
  end)
  for index = 1, math.min(#players, 2) do
    players[index].avatar.body:move_to({ at = at(0, 1, 6 - 6 * index), world = first.world })
  end
  t:advance(0.5)
  return table.unpack(players)
end

local function bunny_near(player, x, z)
  local hunter = player.avatar
  return dee.spawn("bunny", { at = at(x, 0.6, z), world = hunter.world, fields = { hunt = hunter.match } })
end

local function shoot(t, player, target)
  player:fire(t:body(target).position)
  t:advance(0.9)
end

local function bag_a_bunny(t, player)
  local bunny = bunny_near(player, 6, 0)
  bunny.body:set({ speed = 0 })
  t:advance(0.3)
  shoot(t, player, bunny)
  return bunny
end

local function knock_out(t, shooter, victim)
  for _ = 1, 3 do
    shoot(t, shooter, victim.avatar)
  end
end

dee.test("five hunters fill a board of four, and the fifth gets another", function(t)
  local players = join(t, { "ada", "bob", "cy", "di", "ed" })
  for _, player in ipairs(players) do
    queue(player)
  end
  t:advance(9)
  local ada, di, ed = players[1], players[4], players[5]
  t:equal({ #ada.avatar.match.players, #ed.avatar.match.players }, { 4, 1 })
  t:equal({ ada.avatar.world.template, ed.avatar.world.template }, { "board", "board" })
  assert(ada:sees(di.avatar) and not ada:sees(ed.avatar))
end)

dee.test("walking through the arch joins the queue", function(t)
  local ada = join(t, { "ada" })[1]
  assert(ada:walk_to(at(0, 1, -8)))
  t:equal(ada:sees(ada.avatar).fields.status, "Waiting for a match")
end)

dee.test("a bunny scores one, and only once", function(t)
  local ada = on_board(t, "ada")
  local bunny = bag_a_bunny(t, ada)
  t:advance(0.5)
  t:equal({ ada.avatar.points, bunny:exists() }, { 1, false })
end)

dee.test("shooting a hunter costs a point, and a carrot mends the heart", function(t)
  local ada, bob = on_board(t, "ada", "bob")
  assert(bob:act(bob.avatar, "plant").ok)
  t:advance(1)
  local carrot = dee.all("carrot")[1]
  assert(not bob:act(carrot, "eat").ok)
  shoot(t, ada, bob.avatar)
  t:equal({ ada.avatar.points, bob.avatar.hearts }, { -1, 2 })
  assert(bob:act(carrot, "eat").ok)
  t:advance(3)
  t:equal({ bob.avatar.hearts, bob.avatar.carrots }, { 3, 3 })
end)

dee.test("a hedge stops both hunters and shots", function(t)
  local ada, bob = on_board(t, "ada", "bob")
  assert(not bob:walk_to(at(0, 1, -12)))
  assert(bob:go_to(at(0, 1, -12)))
  shoot(t, ada, bob.avatar)
  t:equal({ ada.avatar.points, bob.avatar.hearts }, { 0, 3 })
end)

dee.test("a bunny finds its way round a hedge to a carrot, eats it and breeds", function(t)
  local ada = on_board(t, "ada")
  assert(ada:walk_to(at(0, 1, 6)) and ada:act(ada.avatar, "plant").ok)
  t:advance(1)
  assert(ada:walk_to(at(0, 1, -6)))
  t:equal({ ada.avatar.carrots, dee.count("carrot") }, { 2, 1 })
  bunny_near(ada, 0, 13)
  wait_until(t, 15, function()
    return dee.count("carrot") == 0
  end)
  t:equal({ ada.avatar.carrots, ada.avatar.world:count("Bunny") }, { 3, 2 })
end)

dee.test("a hunter has three carrots, and none in the lodge", function(t)
  local ada = on_board(t, "ada")
  for _ = 1, 3 do
    assert(ada:act(ada.avatar, "plant").ok)
    t:advance(0.8)
  end
  assert(not ada:act(ada.avatar, "plant").ok)
  assert(ada:act(ada.avatar, "leave").ok)
  t:equal(ada:act(ada.avatar, "plant").reason, "Carrots are for the hunt.")
end)

dee.test("a bunny leaves its carrot and runs from a shot that misses", function(t)
  local ada = on_board(t, "ada")
  dee.spawn("carrot", { at = at(6, 0.25, 0), world = ada.avatar.world, fields = { planter = ada.avatar } })
  local bunny = bunny_near(ada, 6, 0)
  wait_until(t, 3, function()
    return dee.doing(bunny)
  end)
  ada:fire(at(-6, 1, 0))
  t:advance(2)
  assert((t:body(bunny).position - at(0, 0.6, 0)):length() > 9)
  t:equal(dee.count("carrot"), 1)
end)

dee.test("the last hunter alive keeps the points, and the score outlives a restart", function(t)
  local ada, bob = on_board(t, "ada", "bob")
  ada.avatar.points, bob.avatar.points = 3, 20
  bag_a_bunny(t, ada)
  knock_out(t, ada, bob)
  t:restart()
  t:advance(9)
  t:equal({ ada.avatar.best, bob.avatar.best, bob.avatar.points, dee.count("hunt") }, { 1, 0, 0, 0 })
  assert(bob:walk_to(at(5, 1, -1)) and bob:act(bob.avatar.world:find("scoreboard"), "read").ok)
  local rows = bob:panel().rows
  t:equal({ #rows, rows[1].text, rows[1].detail }, { 1, "1. ada", "1" })
end)

dee.test("a hunter who is out goes home, and the rest hunt on", function(t)
  local ada, bob, cy = on_board(t, "ada", "bob", "cy")
  knock_out(t, ada, bob)
  shoot(t, bob, ada.avatar)
  t:advance(3)
  t:equal({ bob.avatar.world.template, ada.avatar.hearts }, { "lodge", 3 })
  assert(ada.avatar.hunting and cy.avatar.hunting)
end)

dee.test("the whistle leaves only the leader", function(t)
  local ada, bob = on_board(t, "ada", "bob")
  bag_a_bunny(t, ada)
  t:advance(ada.avatar.seconds_left + 0.5)
  t:equal({ ada.avatar.best, bob.avatar.out }, { 1, true })
end)

dee.test("quitting hands the win to the other hunter", function(t)
  local ada, bob = on_board(t, "ada", "bob")
  bag_a_bunny(t, ada)
  bob:quit()
  t:equal(ada.avatar.best, 1)
  bob = join(t, { "bob" })[1]
  t:equal({ bob.avatar.world.template, bob.avatar.hunting }, { "lodge", false })
end)

dee.test("talk is by menu only", function(t)
  local ada, bob = table.unpack(join(t, { "ada", "bob" }))
  assert(not ada:act(ada.avatar, "say", { text = "hello" }).ok)
  assert(not ada:act(ada.avatar, "whisper", { to = "bob", text = "hello" }).ok)
  assert(ada:act(ada.avatar, "say_phrase", { phrase = "truce" }).ok)
  t:equal(bob:messages()[2], "ada: Truce?")
end)

dee.test("a bot finds its way to a board and bags a bunny", function(t)
  local bot = join(t, { "bot1" }, { brain = "hunter" })[1]
  wait_until(t, 120, function()
    return bot.avatar.points > 0
  end)
end)

dee.test("a hunt is seen in the first person, with everyone's points on a scoreboard", function(t)
  local ada, bob = on_board(t, "ada", "bob")
  bag_a_bunny(t, bob)
  t:equal(
    { ada:camera().mode, ada:texts("scores") },
    { "first", { "ada", "0", "bob", tostring(bob.avatar.points) } }
  )
  assert(ada:act(ada.avatar, "leave").ok)
  t:equal(ada:camera().mode, "orbit")
end)

dee.test("a Spanish speaker reads the game's, the packages' and the engine's lines in Spanish", function(t)
  local ada, ana = t:join("ada"), t:join("ana", { locale = "es-MX" })
  t:advance(1)
  t:equal({ ana:texts("clock"), ana:texts("vitals") }, { { "Distrito 1" }, { "Récord: 0" } })
  assert(ada:act(ada.avatar, "say_phrase", { phrase = "truce" }).ok)
  t:equal(ana:messages(), { "Cruza el arco para cazar. ¡Trae a tus amigos!", "ada: ¿Tregua?" })
  t:equal(ana:act(ana.avatar.world:find("arch"), "play").reason, "Está demasiado lejos.")
end)
