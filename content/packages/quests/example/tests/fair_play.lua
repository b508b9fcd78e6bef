-- What a cheat would try.

local function gathering(t, name)
  local player = t:join(name)
  player.avatar:finish_quest("welcome")
  player.avatar:start_quest("pie")
  return player
end

local function pass(t, from, to)
  local apples = from.avatar:items()[1]
  assert(from:act(apples, "drop").ok)
  t:advance(1)
  assert(to:act(apples, "take").ok)
end

dee.test("one apple counts once for each player, however it is passed round", function(t)
  local ada, bob, basket =
    gathering(t, "ada"), gathering(t, "bob"), dee.spawn("basket", { at = { 2, 0.5, 0 } })
  assert(ada:act(dee.find("one"), "take").ok)
  pass(t, ada, ada)
  pass(t, ada, bob)
  pass(t, bob, ada)
  assert(ada:act(basket, "deposit", { item = ada.avatar:items()[1] }).ok and ada:press("Take").ok)
  t:equal({ ada.avatar.task, bob.avatar.task }, { "Pick apples (1/3)", "Pick apples (1/3)" })
end)

dee.test("an apple is not made new by merging, and those that are put away still count", function(t)
  local ada, basket = gathering(t, "ada"), dee.spawn("basket", { at = { 2, 0.5, 0 } })
  basket:grant("apple")
  assert(ada:act(dee.find("one"), "take").ok)
  assert(ada:act(basket, "deposit", { item = ada.avatar:items()[1] }).ok and ada:press("Take").ok)
  t:equal(ada.avatar.task, "Pick apples (2/3)")
  assert(ada:act(basket, "deposit", { item = ada.avatar:items()[1] }).ok)
  assert(ada:act(dee.find("two"), "take").ok)
  t:equal(ada.avatar.task, "Give them to the cook")
end)

dee.test("an apple that was picked before the quest can be put down and picked again", function(t)
  local ada = t:join("ada")
  assert(ada:act(dee.find("one"), "take").ok)
  ada.avatar:finish_quest("welcome")
  ada.avatar:start_quest("pie")
  pass(t, ada, ada)
  t:equal(ada.avatar.task, "Pick apples (1/3)")
end)

dee.test("one basket, searched twice, is not two", function(t)
  local ada = t:join("ada")
  local first, second =
    dee.spawn("basket", { at = { 2, 0.5, 0 } }), dee.spawn("basket", { at = { 0, 0.5, 2 } })
  ada.avatar:start_quest("rummage")
  assert(ada:act(first, "search").ok and ada:act(first, "search").ok)
  assert(not ada.avatar:has_done("rummage"))
  assert(ada:act(second, "search").ok and ada.avatar:has_done("rummage"))
end)
