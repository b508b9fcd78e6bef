local function choices(player)
  assert(player:act(dee.find("cook"), "talk").ok)
  return player:dialog().choices
end

local function hints(player)
  local found = {}
  for _, line in ipairs(player:messages()) do
    found[#found + 1] = line:match("^Hint: (.*)")
  end
  return found
end

local function hired(t)
  local ada = t:join("ada")
  assert(ada:walk_to({ 5, 1, 0 }) and ada:walk_to({ 0, 1, 0 }))
  t:equal(choices(ada), { "Any work?", "Nothing." })
  assert(ada:choose("Any work?").ok)
  return ada
end

dee.test("an automatic quest starts on joining, and bars the one that needs it", function(t)
  local ada = t:join("ada")
  t:equal({ ada:messages(), ada.avatar.task }, { { "New quest: Look around" }, "Find the orchard" })
  t:equal(choices(ada), { "Nothing." })
  assert(not ada:choose("Any work?").ok)
end)

dee.test("a quest is taken, done and rewarded once, across a restart", function(t)
  local ada = hired(t)
  t:equal(ada:dialog().text, "Three apples, ada, and be quick.")
  assert(ada:act(dee.find("two"), "take").ok)
  t:equal(ada.avatar.task, "Pick apples (2/3)")
  t:restart()
  assert(ada:act(dee.find("one"), "take").ok)
  t:equal(choices(ada), { "Here are your apples.", "Nothing." })
  assert(ada:choose(1).ok)
  ada.avatar:did("deliver")
  t:equal({ ada.avatar.coins, ada.avatar:count_of("apple"), ada.avatar.task }, { 20, 0, "" })
  t:equal(choices(ada), { "How was the pie?", "Nothing." })
end)

dee.test("goals in order do not count early", function(t)
  local ada = hired(t)
  ada.avatar:did("deliver")
  ada.avatar:did("take", "apple", 5)
  t:equal(ada.avatar.task, "Give them to the cook")
end)

dee.test("a choice is checked again when it is made", function(t)
  local ada = hired(t)
  assert(ada:act(dee.find("one"), "take").ok and ada:act(dee.find("two"), "take").ok)
  t:equal(choices(ada)[1], "Here are your apples.")
  assert(ada:act(ada.avatar:items()[1], "drop").ok)
  ada:choose(1)
  assert(ada.avatar:is_on("pie"))
end)

dee.test("the logbook shows progress and what is done", function(t)
  local ada = hired(t)
  assert(ada:act(dee.find("two"), "take").ok)
  assert(ada:act(ada.avatar, "logbook").ok)
  local rows = ada:panel().rows
  t:equal({ rows[1].text, rows[2].meter }, { "Apple pie", { value = 2, max = 3 } })
  t:equal({ rows[4].text, rows[4].detail }, { "Look around", "done" })
end)

dee.test("a repeated mistake gets one hint", function(t)
  local ada = t:join("ada")
  for _, expected in ipairs({ 0, 1, 1, 1 }) do
    assert(not ada:act(dee.find("pantry"), "open").ok)
    t:equal(#hints(ada), expected)
  end
end)

dee.test("only a player who is stuck gets the way pointed out", function(t)
  local ada, bob = hired(t), t:join("bob")
  t:advance(11)
  t:equal({ hints(ada), hints(bob) }, { {}, { "The orchard is to the east." } })
end)
