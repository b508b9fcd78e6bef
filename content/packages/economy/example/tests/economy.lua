local function growing()
  local count = 0
  for _, truffle in ipairs(dee.all("truffle")) do
    count = count + (truffle.holder and 0 or 1)
  end
  return count
end

dee.test("a spawner replaces what is taken or destroyed, one at a time, and no more", function(t)
  local ada, truffles = t:join("ada"), dee.all("truffle")
  t:equal(growing(), 3)
  assert(ada:act(truffles[1], "take").ok)
  assert(ada:act(truffles[2], "take").ok)
  truffles[3]:destroy()
  t:advance(6)
  t:equal(growing(), 1)
  t:restart()
  t:advance(20)
  t:equal(growing(), 3)
end)

dee.test("a member that is out of the world is replaced, and one that was brought back is kept", function(t)
  local fallen, saved = dee.all("truffle")[1], dee.all("truffle")[2]
  fallen:destroy_if_fallen({ ok = true, position = dee.vector(0, -1000, 0) })
  saved:on_out_of_bounds()
  t:advance(10)
  assert(saved:exists() and not fallen:exists())
  t:equal(growing(), 3)
end)

dee.test("members outlive their spawner", function(t)
  dee.find("patch"):destroy()
  dee.all("truffle")[1]:destroy()
  t:advance(6)
  t:equal(growing(), 2)
end)

dee.test("buying raises the price until it is sold out, and time brings both back", function(t)
  local ada, market, prices = t:join("ada"), dee.find("market"), {}
  for index = 1, 4 do
    prices[index] = market:price_of("truffle")
    assert(ada:act(market, "buy", { kind = "truffle" }).ok)
  end
  t:equal(prices, { 20, 24, 29, 40 })
  t:equal(ada.avatar.coins, 1000 - 113)
  t:equal(ada:panel().rows[1].detail, "sold out")
  assert(not ada:act(market, "buy", { kind = "truffle" }).ok)
  t:advance(30)
  t:equal({ market:price_of("truffle"), market:stock_of("truffle") }, { 20, 4 })
end)

dee.test("selling lowers the offer until the market wants no more", function(t)
  local ada, market = t:join("ada"), dee.find("market")
  local truffles = ada.avatar:grant("truffle", 20)
  t:equal(market:offer_for("truffle"), 8)
  repeat
  until not ada:act(market, "sell", { item = truffles }).ok
  t:equal({ market:stock_of("truffle"), market:price_of("truffle") }, { 16, 10 })
  assert(not ada:act(market, "sell", { item = ada.avatar:grant("boot") }).ok)
end)

dee.test("a round trip makes no money, even at full buyback", function(t)
  local ada, market = t:join("ada"), dee.find("market")
  market.buyback = 1
  for _ = 1, 4 do
    assert(ada:act(market, "buy", { kind = "truffle" }).ok)
  end
  for _ = 1, 4 do
    assert(ada:press("Sell").ok)
  end
  t:equal(ada.avatar.coins, 998)
end)

dee.test("nobody pays more than the panel showed", function(t)
  local ada, bob, market = t:join("ada"), t:join("bob"), dee.find("market")
  assert(ada:act(market, "browse").ok)
  assert(bob:act(market, "buy", { kind = "truffle" }).ok)
  ada:press("Buy")
  t:equal({ ada.avatar.coins, ada:messages()[1] }, { 1000, "The price has changed." })
  assert(ada:press("Buy").ok)
  t:equal(ada.avatar.coins, 976)
end)

dee.test("a spawner follows an edit of its population", function(t)
  local patch = dee.find("patch")
  dee.all("truffle")[1]:destroy()
  patch.population = 8
  patch:on_fields_edited()
  t:equal(growing(), 8)
  t:advance(10)
  t:equal(growing(), 8)
  patch.population = 2
  patch:on_fields_edited()
  dee.all("truffle")[1]:destroy()
  t:advance(10)
  t:equal(growing(), 7)
end)

dee.test("a spawner says what is wrong with its type", function()
  for spawns, expected in pairs({ boot = "must mix in Spawned", trufle = 'did you mean "truffle"' }) do
    local ok, why = pcall(dee.spawn, "spawner", { fields = { spawns = spawns } })
    assert(not ok and why:find(expected), why)
  end
end)
