local FAMILY = { "alma", "bruno", "cleo", "dev" }
local EVERYTHING = { hunger = 100, energy = 100, company = 100, fun = 100, hygiene = 100 }

-- The family wants nothing, but for what is said here of Alma.
local function alma_with(needs)
  for _, name in ipairs(FAMILY) do
    dee.find(name):satisfy(EVERYTHING)
    dee.find(name).urges = {}
  end
  for need, amount in pairs(needs) do
    dee.find("alma")[need] = amount
  end
  return dee.find("alma")
end

local function doing(resident)
  local verb = dee.doing(resident)
  return verb and verb.verb
end

local function wait_for(t, seconds, condition)
  for _ = 1, seconds * 2 do
    if condition() then
      return
    end
    t:advance(0.5)
  end
  error(("it did not happen within %d s"):format(seconds), 2)
end

local function wait_until_doing(t, resident, verb, seconds)
  wait_for(t, seconds or 20, function()
    return doing(resident) == verb
  end)
end

local function first(kind)
  return dee.all(kind)[1]
end

local function in_home(x, z)
  return dee.find("family_home").corner + { x, 0, z }
end

local function build(player, verb, args)
  return player:act(player.avatar, verb, args)
end

dee.test("a hungry resident fetches, cooks and eats a meal, and a tidy one washes up", function(t)
  local alma = alma_with({ hunger = 20 })
  alma.urges.chores = 0.25
  for _, step in ipairs({ "make_meal", "cook", "dine", "clear", "wash" }) do
    wait_until_doing(t, alma, step, 25)
    t:equal(dee.count("dishes"), step == "clear" and 1 or 0)
  end
  assert(alma.hunger > 80)
  t:advance(8)
  t:equal(alma.load, nil)
end)

dee.test("a tired resident finds the bedroom, lies on a bed, and gets up rested", function(t)
  local alma = alma_with({ energy = 40 })
  wait_until_doing(t, alma, "sleep")
  t:advance(1)
  local bed = t:body(dee.doing(alma).entity).position
  t:near(t:body(alma).position, { bed.x, 1.35, bed.z }, 0.1)
  wait_for(t, 70, function()
    return doing(alma) ~= "sleep"
  end)
  t:advance(0.5)
  assert(alma.energy > 98 and t:body(alma).position.y < 1)
end)

dee.test("four tired residents take a bed each", function(t)
  for _, name in ipairs(FAMILY) do
    dee.find(name):satisfy(EVERYTHING)
    dee.find(name).energy = 10
  end
  t:advance(25)
  for _, bed in ipairs(dee.all("bed")) do
    assert(bed:in_use())
  end
end)

dee.test("a lonely resident seeks company, and is talked to in turn", function(t)
  local alma = alma_with({ company = 30 })
  wait_until_doing(t, alma, "chat")
  local partner = dee.doing(alma).entity
  wait_until_doing(t, partner, "chat", 3)
  wait_for(t, 20, function()
    return alma.bonds[partner]
  end)
  assert(alma.company > 60)
end)

dee.test("a player directs a resident from the pie menu", function(t)
  alma_with({})
  local ada, cleo, shower = t:join("ada"), dee.find("cleo"), first("shower")
  t:equal(ada:menu(cleo), { "ask_after", "ask_to_chat", "choose" })
  assert(ada:act(cleo, "choose").ok)
  t:equal(ada:menu(shower), { "ask_to_shower", "move", "sell", "turn" })
  assert(ada:act(shower, "ask_to_shower").ok)
  wait_until_doing(t, cleo, "shower")
  t:equal(ada:act(shower, "sell").reason, "It is in use.")
  assert(ada:sees(cleo).look.parts.marker)
end)

dee.test("an order gets a sleeper out of bed", function(t)
  local alma, ada = alma_with({ energy = 20 }), t:join("ada")
  wait_until_doing(t, alma, "sleep")
  t:advance(2)
  assert(ada:act(first("bookshelf"), "ask_to_read").ok)
  wait_until_doing(t, alma, "read")
end)

dee.test("what a player buys gets used, and a wish for it is rewarded", function(t)
  local alma, ada = alma_with({}), t:join("ada")
  alma.wish = "television"
  assert(build(ada, "furnish", { kind = "television", at = in_home(10, 10.5) }).ok)
  t:equal({ ada.avatar.coins, alma.wish }, { 600 - 260 + 60 })
  t:advance(0.5)
  alma.fun = 20
  wait_until_doing(t, alma, "watch")
end)

dee.test("a wall shuts a resident out until a doorway is cut in it", function(t)
  local alma, ada = alma_with({}), t:join("ada")
  assert(build(ada, "remove_wall", { at = in_home(13, 7.5) }).ok)
  assert(build(ada, "draw_wall", { from = in_home(13, 7), to = in_home(13, 8) }).ok)
  alma.hygiene = 10
  t:advance(15)
  assert(alma.hygiene < 10)
  assert(build(ada, "cut_doorway", { at = in_home(14.5, 11) }).ok)
  wait_until_doing(t, alma, "shower", 40)
end)

dee.test("with no stove, residents live on snacks", function(t)
  local alma, ada = alma_with({}), t:join("ada")
  assert(ada:act(first("stove"), "sell").ok)
  t:equal(ada:act(first("fridge"), "ask_to_make_meal").reason, "A meal needs a stove and a table.")
  alma.hunger = 20
  wait_until_doing(t, alma, "snack")
end)

dee.test("a happy household pays better, and its panel says so", function(t)
  local ada, home = t:join("ada"), assert(dee.find("family_home"))
  local alma = alma_with({})
  t:equal(home:wage(), 33)
  alma.hunger = 0
  assert(home:wage() < 30 and build(ada, "household").ok)
  t:equal(ada:panel().rows[1].detail, "hungry")
  assert(ada:press("More").ok)
  t:equal(ada:panel().title, "Alma")
  t:advance(61)
  assert(ada.avatar.coins > 620)
end)

dee.test("a lot comes with a newcomer, whom only its owner directs, and who leaves with it", function(t)
  local ada, bob, lot = t:join("ada"), t:join("bob"), assert(dee.find("lot_5"))
  assert(ada:go_to(lot) and ada:act(lot, "claim").ok)
  local newcomer = lot:residents()[1]
  t:equal(bob:act(newcomer, "choose").reason, "They live in someone else's home.")
  newcomer:satisfy(EVERYTHING)
  newcomer.energy = 10
  assert(build(ada, "furnish", { kind = "bed", at = lot.corner + { 2, 0, 2 } }).ok)
  wait_until_doing(t, newcomer, "sleep")
  assert(ada:act(lot, "give_up").ok and ada:choose("Give it up").ok)
  t:equal({ newcomer:exists(), ada.avatar.plot }, { false, dee.find("family_home") })
end)

dee.test("a meal that is being cooked survives a restart", function(t)
  local alma = alma_with({ hunger = 20 })
  wait_until_doing(t, alma, "cook", 25)
  t:restart()
  wait_until_doing(t, alma, "dine", 25)
end)

dee.test("left alone, a hungry and tired family gets fed and rested", function(t)
  for _, name in ipairs(FAMILY) do
    dee.find(name).hunger, dee.find(name).energy = 25, 25
  end
  t:advance(200)
  for _, name in ipairs(FAMILY) do
    assert(dee.find(name).hunger > 50 and dee.find(name).energy > 50, name)
  end
end)

dee.test("the bot builds on a lot and gives it up", function(t)
  local bot = t:join("bot", { brain = "host" })
  wait_for(t, 60, function()
    return bot.avatar.lot and dee.count("television") == 1
  end)
  wait_for(t, 40, function()
    return not bot.avatar.lot
  end)
end)

dee.test("the catalogue marks what is wished for, and the HUD chooses whom to direct", function(t)
  local ada, alma = t:join("ada"), alma_with({})
  t:equal(ada:camera().mode, "top")
  alma.wish = "plant"
  assert(build(ada, "build").ok and table.concat(ada:texts("catalogue") or {}, " "):find("Alma's wish"))
  ada.avatar:choose(nil)
  assert(ada:press("Direct Alma").ok)
  t:equal(ada.avatar.chosen, alma)
end)
