-- What a cheat would try, and what an unlucky player would lose.

---Ada owns the east plot, and has a coat in a wardrobe on it and 380 coins.
local function stocked(t)
  local ada = t:join("ada")
  assert(ada:act(dee.find("east"), "claim").ok)
  assert(ada:act(ada.avatar, "furnish", { kind = "wardrobe", at = { 2.5, 0, -2.5 } }).ok)
  local wardrobe, coat = dee.all("wardrobe")[1], ada.avatar:grant("item")
  assert(ada:walk_to({ 2, 1, 0 }) and ada:act(wardrobe, "deposit", { item = coat }).ok)
  return ada, wardrobe, coat
end

dee.test("a full wardrobe is not sold, and giving up the plot empties it into the bag", function(t)
  local ada, wardrobe, coat = stocked(t)
  local hat = wardrobe:grant("item")
  t:equal(ada:act(wardrobe, "sell").reason, "Empty it first.")
  assert(ada:act(dee.find("east"), "give_up").ok and ada:choose("Give it up").ok)
  t:equal(ada.avatar:items(), { coat, hat })
end)

dee.test("a stranger cannot reach into a wardrobe", function(t)
  local _, wardrobe, coat = stocked(t)
  local bob = t:join("bob")
  assert(bob:walk_to({ 3, 1, 0 }))
  t:equal(bob:act(wardrobe, "withdraw", { item = coat }).reason, "It is not yours.")
end)

dee.test("on a shared plot, furniture is refunded to whoever bought it", function(t)
  local ada, wardrobe = stocked(t)
  local bob, plot = t:join("bob"), dee.find("east")
  plot.guest, bob.avatar.plot = bob.avatar, plot
  t:equal(bob:act(wardrobe, "sell").reason, "Someone else bought it.")
  assert(bob:act(bob.avatar, "furnish", { kind = "sofa", at = { 5, 0, -5.5 } }).ok)
  assert(ada:act(dee.all("sofa")[1], "sell").ok)
  t:equal({ ada.avatar.coins, bob.avatar.coins }, { 380, 475 })
end)

dee.test("neither free furniture nor a rise in prices is refunded", function(t)
  local ada, wardrobe = stocked(t)
  local plot = dee.find("east")
  plot:put("sofa", { 5, 0, -5.5 })
  plot.price, wardrobe.price = 1000, 1000
  assert(ada:act(plot, "give_up").ok and ada:choose("Give it up").ok)
  t:equal(ada.avatar.coins, 380 + 100 + 15)
end)

dee.test("a plot in an instance is refunded when that ends", function(t)
  local ada, island = t:join("ada"), dee.instance("island")
  local fields = { corner = { 0, 0, -12 }, price = 100 }
  local plot = dee.spawn("signpost", { world = island, at = { 1, 1, -1 }, fields = fields })
  ada.avatar.body:move_to({ world = island })
  t:advance(1)
  assert(
    ada:act(plot, "claim").ok and ada:act(ada.avatar, "furnish", { kind = "sofa", at = { 5, 0, -5.5 } }).ok
  )
  island:destroy()
  t:equal({ ada.avatar.coins, ada.avatar.plot }, { 475 })
end)
