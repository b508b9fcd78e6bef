local function tom(fields)
  local cat = dee.find("tom")
  cat:satisfy({ hunger = 100, energy = 100, company = 100, fun = 100, hygiene = 100 })
  for name, value in pairs(fields) do
    cat[name] = value
  end
  return cat
end

local function doing(cat)
  local verb = dee.doing(cat)
  return verb and verb.verb
end

dee.test("needs drain at the sheet's rates, and a content creature stays put", function(t)
  local cat = tom({})
  t:advance(30)
  t:near(cat.hunger, 95.5, 0.1)
  t:near(cat.energy, 97.75, 0.1)
  t:near(t:body(cat).position, { 0, 0.5, -4 }, 0.05)
end)

dee.test("the emptiest need is seen to first, and fills while it is", function(t)
  local cat = tom({ hunger = 20, fun = 50 })
  t:advance(5)
  t:equal(doing(cat), "eat")
  assert(cat.hunger > 30 and cat.hunger < 70)
  t:advance(15)
  assert(cat.hunger > 75 and cat.fun > 90)
end)

for trait, verb in pairs({ greedy = "eat", playful = "play" }) do
  dee.test(("a %s creature would rather %s"):format(trait, verb), function(t)
    local cat = tom({ hunger = 55, fun = 45, traits = { trait } })
    t:advance(4)
    t:equal(doing(cat), verb)
  end)
end

dee.test("hunger wakes a sleeper, who keeps the rest that it has had", function(t)
  local cat = tom({ energy = 45 })
  t:advance(25)
  t:equal(doing(cat), "nap")
  cat.hunger = 5
  t:advance(5)
  t:equal(doing(cat), "eat")
  assert(cat.energy > 62 and cat.energy < 72)
end)

dee.test("an order comes before its own wishes, and is carried out once", function(t)
  local cat = tom({ hunger = 5 })
  t:advance(4)
  cat:direct(dee.find("yarn"), "play")
  t:advance(4.5)
  t:equal({ doing(cat), cat.order }, { "play" })
  t:advance(7)
  t:equal(doing(cat), "eat")
end)

dee.test("a strong urge leaves room for nothing else", function(t)
  local cat = tom({ hunger = 5, urges = { shelter = 1 } })
  t:advance(6)
  t:equal(doing(cat), "hide")
end)

dee.test("a mood follows needs and passing feelings", function(t)
  local cat = tom({})
  t:equal({ cat:mood() }, { 100, "delighted" })
  cat:feel("soaked", -50, 2)
  t:equal({ cat:mood() }, { 50, "restless" })
  t:advance(3)
  t:equal(select(2, cat:mood()), "delighted")
  cat.hygiene = 10
  t:equal(select(2, cat:mood()), "grubby")
end)

dee.test("creatures that are alike become friends", function(t)
  local cat = tom({ company = 50, traits = { "playful" } })
  local other = dee.spawn("cat", { at = { 2, 0.5, -4 }, fields = { traits = { "playful" } } })
  other:satisfy({ hunger = 100, energy = 100, company = 100, fun = 100 })
  t:advance(7)
  t:equal({ cat.bonds[other], cat:standing(other), cat.news }, { 35, "friend", "friend" })
  t:equal(other:standing(cat), "acquaintance")
end)

dee.test("a player cannot use what is meant for creatures", function(t)
  local ada = t:join("ada")
  assert(ada:go_to(dee.find("box")))
  t:equal(ada:menu(dee.find("box")), {})
  t:equal(ada:act(dee.find("box"), "hide").reason, "You have no need of that.")
end)
