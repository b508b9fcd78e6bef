local function join(t, ...)
  local players = {}
  for index, name in ipairs({ ... }) do
    players[index] = t:join(name)
  end
  t:advance(1)
  return table.unpack(players)
end

local function use(player, name, verb)
  return player:act(player.avatar.world:find(name), verb)
end

local function queue(t, ...)
  for _, player in ipairs({ ... }) do
    assert(use(player, "gate", "play").ok)
  end
  t:advance(1)
end

dee.test("districts fill in turn, and are out of each other's sight", function(t)
  local ada, bob, cy = join(t, "ada", "bob", "cy")
  t:equal({ bob.avatar.status, cy.avatar.status }, { "District 1", "District 2" })
  assert(ada:sees(bob.avatar) and not ada:sees(cy.avatar))
  t:equal(
    cy:act(cy.avatar, "change_district", { district = ada.avatar.district }).reason,
    "That district is full."
  )
  assert(ada:act(ada.avatar, "districts").ok and ada:press("Go").ok)
  t:advance(1)
  assert(ada:sees(cy.avatar) and not ada:sees(bob.avatar))
end)

dee.test("an empty district closes, and its player returns to another", function(t)
  local ada, bob, cy = join(t, "ada", "bob", "cy")
  local place = cy.avatar.world.name
  bob:quit()
  cy:quit()
  t:advance(11)
  t:equal({ dee.count("district"), dee.world(place) }, { 1 })
  assert(ada:sees(join(t, "cy").avatar))
end)

dee.test("a friend may crowd a full district, but not a match", function(t)
  local ada, bob, cy = join(t, "ada", "bob", "cy")
  cy.avatar:make_friends(ada.avatar)
  assert(cy:act(cy.avatar, "visit", { friend = ada.avatar }).ok)
  t:advance(1)
  assert(cy:sees(ada.avatar))
  t:equal(ada.avatar.district.population, 3)
  queue(t, ada, bob)
  t:advance(5)
  t:equal(cy:act(cy.avatar, "visit", { friend = ada.avatar }).reason, "Wait until the match is over.")
end)

dee.test("a full queue starts at once, from every district, and the next player waits", function(t)
  local ada, bob, cy, di = join(t, "ada", "bob", "cy", "di")
  queue(t, ada, bob, cy, di)
  t:equal({ ada.avatar.world.template, cy:messages() }, { "track", { "Go!" } })
  assert(ada:sees(cy.avatar))
  t:advance(6)
  t:equal(di.avatar.status, "Waiting for a match")
end)

dee.test("enough players start after a wait, unless one leaves the queue", function(t)
  local ada, bob = join(t, "ada", "bob")
  queue(t, ada, bob)
  assert(bob:act(bob.avatar, "leave").ok)
  t:advance(6)
  t:equal(ada.avatar.match, nil)
  queue(t, bob)
  t:restart()
  t:advance(5)
  t:equal(ada.avatar.match.players, { ada.avatar, bob.avatar })
end)

dee.test("a finished match sends everyone back, records the score and leaves nothing behind", function(t)
  local ada, bob, cy = join(t, "ada", "bob", "cy")
  local home = cy.avatar.world
  queue(t, ada, bob, cy)
  assert(use(cy, "bell", "ring").ok)
  t:advance(4)
  t:equal({ cy.avatar.world, dee.count("race"), dee.count("bell") }, { home, 0, 0 })
  assert(use(ada, "board", "read").ok)
  t:equal({ ada:panel().rows[1].text, ada:panel().rows[1].detail }, { "1. cy", "3" })
end)

dee.test("a match that everyone quits is destroyed", function(t)
  local ada, bob, cy = join(t, "ada", "bob", "cy")
  queue(t, ada, bob, cy)
  for _, player in ipairs({ ada, bob, cy }) do
    player:quit()
  end
  t:advance(4)
  t:equal(dee.count("race"), 0)
  t:equal(join(t, "ada").avatar.world.template, "plaza")
end)

dee.test("high scores keep each player's best, earliest first, and only so many", function(t)
  local ada, bob, cy = join(t, "ada", "bob", "cy")
  local scores = dee.find("high_scores")
  t:equal(scores:record(ada.avatar, 5), 1)
  t:equal(scores:record(ada.avatar, 4), nil)
  t:equal(scores:record(bob.avatar, 5), 2)
  t:equal(scores:record(cy.avatar, 5), nil)
  t:equal(scores:record(bob.avatar, 9), 1)
  t:restart()
  t:equal(scores.best, { { player = bob.avatar, score = 9 }, { player = ada.avatar, score = 5 } })
end)

dee.test("a queue still starts after fewer players have been made enough", function(t)
  local ada, bob = join(t, "ada", "bob")
  queue(t, ada)
  dee.find("races").fewest = 1
  queue(t, bob)
  t:advance(5)
  t:equal(ada.avatar.status, "In a match")
end)
