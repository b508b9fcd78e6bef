-- What a cheat would try, and what an unlucky player would lose.

dee.test("a bag is not sold with things in it, and spills them when it is used up", function(t)
  local ada = t:join("ada")
  local bag = ada.avatar:grant("bag")
  local helmet = bag:grant("helmet")
  t:equal(ada:act(dee.find("stall"), "sell", { item = bag }).reason, "Empty it first.")
  ada.avatar:use_up("bag")
  t:equal({ bag:exists(), helmet.holder }, { false, ada.avatar })
end)

dee.test("a bound item does not leave inside a bag", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  local bag = ada.avatar:grant("bag")
  bag:grant("bag"):grant("heirloom")
  assert(ada:act(bob.avatar, "trade").ok and bob:choose("Trade").ok)
  local refusal = "You cannot part with that."
  t:equal(ada:act(bag, "drop").reason, refusal)
  t:equal(ada:act(dee.find("chest"), "deposit", { item = bag }).reason, refusal)
  t:equal(ada:act(ada.avatar, "offer", { item = bag }).reason, refusal)
end)

dee.test("stacks merge only when they are alike and hold nothing", function(t)
  local ada = t:join("ada").avatar
  ada:grant("apple")
  for _, fields in ipairs({ { bound = true }, { value = 50 }, { use_verb = "drop" }, { count = 2 } }) do
    ada:cram(dee.spawn("apple", { holder = ada, fields = fields }))
  end
  t:equal({ #ada:items(), ada:items()[1].count }, { 4, 3 })
  local helmet = ada:grant("bag"):grant("helmet")
  ada:grant("bag")
  t:equal({ #ada:items("bag"), helmet:exists() }, { 2, true })
end)

dee.test("an item fetches its own value, and one that is not sold stays worn", function(t)
  local ada, stall = t:join("ada"), dee.find("stall")
  local helmet = ada.avatar:grant("helmet")
  ada.avatar:equip(helmet)
  helmet.value = 0
  t:equal(ada:act(stall, "sell", { item = helmet }).reason, "The shop does not want that.")
  helmet.value = 30
  assert(ada:act(stall, "sell", { item = helmet, limit = 99 }).ok and helmet:is_worn())
  assert(ada:press("Sell").ok)
  t:equal(ada.avatar.coins, 34)
end)

dee.test("a negative or fractional amount makes nothing", function(t)
  local ada = t:join("ada").avatar
  ada:grant("apple", 3)
  for _, amount in ipairs({ -2, 0.5, 0 / 0 }) do
    assert(not pcall(ada.pay, ada, amount) and not pcall(ada.use_up, ada, "apple", amount))
    assert(not pcall(ada.grant, ada, "apple", amount))
  end
  ada:grant("apple", 0)
  t:equal({ ada.coins, ada:count_of("apple") }, { 20, 3 })
end)

dee.test("what was stored in a chest comes back if the chest is destroyed", function(t)
  local ada, chest = t:join("ada"), dee.find("chest")
  local helmet = ada.avatar:grant("helmet")
  assert(ada:act(chest, "deposit", { item = helmet }).ok)
  chest:destroy()
  t:equal(ada.avatar:items(), { helmet })
end)

dee.test("what was brought to an instance comes back when it ends, and loot left there does not", function(t)
  local ada, bob, cellar = t:join("ada"), t:join("bob"), dee.instance("cellar")
  local chest = dee.spawn("chest", { world = cellar, at = { 0, 0.5, 2 } })
  local loot = dee.spawn("bag", { world = cellar, at = { 0, 0.2, -2 } })
  local helmet = ada.avatar:grant("helmet")
  for _, player in ipairs({ ada, bob }) do
    player.avatar.body:move_to({ world = cellar })
    t:advance(1)
    assert(player:act(chest, "deposit", { item = player.avatar:grant("apple", 2) }).ok)
  end
  assert(ada:act(loot, "take").ok and ada:act(loot, "drop").ok and ada:act(helmet, "drop").ok)
  t:advance(1)
  ada:quit()
  cellar:destroy()
  t:equal({ helmet.holder, loot:exists() }, { ada.avatar, false })
  t:equal({ ada.avatar:count_of("apple"), bob.avatar:count_of("apple") }, { 2, 2 })
end)

dee.test("a trade is not made between worlds, and gives all back if it is destroyed", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  local helmet = ada.avatar:grant("helmet")
  assert(ada:act(bob.avatar, "trade").ok and bob:choose("Trade").ok and ada:press("Offer").ok)
  bob.avatar.body:move_to({ world = dee.instance("cellar") })
  t:advance(1)
  t:equal(ada:press("Agree").reason, "You are too far apart.")
  ada.avatar.trade:destroy()
  t:equal({ helmet.holder, bob.avatar.trade }, { ada.avatar })
end)
