local function use(player, verb, args)
  return player:act(dee.find("counter"), verb, args)
end

local function bid(player, lot, amount)
  return use(player, "bid", { lot = lot, amount = amount })
end

local function shows(player, text)
  return table.concat(player:texts("auctions"), "\n"):find(text, 1, true) ~= nil
end

---Ada has listed a helmet for a minute, from 10 coins, or 80 at once.
local function sale(t)
  local ada, bob, cy = t:join("ada"), t:join("bob"), t:join("cy")
  assert(use(ada, "list_lot", { item = ada.avatar:grant("helmet"), price = 10, buyout = 80, minutes = 1 }).ok)
  return dee.all("auction_lot")[1], ada, bob, cy
end

dee.test("an item is listed and bought from the screen, and the house takes its share", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  ada.avatar:grant("apple", 3)
  assert(use(bob, "auctions").ok and shows(bob, "Nothing is for sale."))
  assert(use(ada, "auctions").ok and ada:press("List it", { price = 5, buyout = 40 }).ok)
  assert(shows(bob, "apple × 3") and shows(bob, "No bids; under 1 hour left") and bob:press("Bid").ok)
  assert(shows(ada, "Bid: 5 coins") and bob:press("Buy for 40").ok)
  t:advance(0.1)
  t:equal({ ada.avatar.coins, bob.avatar.coins, dee.find("counter").takings }, { 138, 60, 2 })
  t:equal({ bob.avatar:count_of("apple"), bob:messages() }, { 3, { "You bought apple × 3 for 40 coins." } })
end)

dee.test("a bid is held until it is beaten, and a late one leaves time to answer", function(t)
  local lot, _, bob, cy = sale(t)
  t:equal(bid(bob, lot, 9).reason, "The least bid is 10 coins.")
  assert(bid(bob, lot, 20).ok and bid(bob, lot, 40).ok)
  t:equal({ bob.avatar.coins, bid(cy, lot, 41).reason }, { 60, "The least bid is 42 coins." })
  t:advance(55)
  assert(bid(cy, lot, 42).ok)
  t:restart()
  t:advance(25)
  t:equal({ bob.avatar.coins, cy.avatar.coins, lot:exists() }, { 100, 58, true })
  t:advance(6)
  t:equal({ cy.avatar:count_of("helmet"), bid(bob, lot, 80).ok }, { 1, false })
end)

dee.test("players who are away are paid, served and told, also after downtime", function(t)
  local lot, ada, bob = sale(t)
  assert(bid(bob, lot, 20).ok)
  ada:quit()
  bob:quit()
  t:skip(3600)
  t:advance(0.1)
  t:equal({ ada.avatar.coins, bob.avatar:count_of("helmet") }, { 119, 1 })
  t:equal(t:join("ada"):messages(), { "You sold helmet for 20 coins." })
end)

dee.test("what does not fit waits in the post, for its owner alone", function(t)
  local lot, ada, bob, cy = sale(t)
  bob.avatar:grant("bag", 3)
  ada.avatar.coins = math.maxinteger
  assert(bid(bob, lot, 1000).ok)
  t:advance(0.1)
  local parcel = bob.avatar:auction_parcels()[1]
  t:equal({ bob.avatar.coins, ada.avatar:auction_parcels()[1].coins }, { 20, 76 })
  t:equal(use(cy, "collect_parcel", { parcel = parcel }).reason, "That is not there.")
  assert(use(bob, "auctions").ok)
  t:equal(bob:press("Collect").reason, "There is no room for: helmet.")
  bob.avatar:use_up("bag")
  assert(bob:press("Collect").ok and bob.avatar:count_of("helmet") == 1)
  assert(not use(bob, "collect_parcel", { parcel = parcel }).ok)
end)

dee.test("a lot comes back unsold, or is withdrawn until someone bids", function(t)
  local lot, ada, bob = sale(t)
  local helmet = lot.item
  t:equal(use(bob, "withdraw_lot", { lot = lot }).reason, "It is not yours.")
  t:advance(61)
  t:equal(helmet.holder, ada.avatar)
  for _, is_bid_on in ipairs({ false, true }) do
    assert(use(ada, "list_lot", { item = helmet, price = 1 }).ok)
    lot = helmet.holder
    assert(not is_bid_on or bid(bob, lot, 1).ok)
    t:equal(use(ada, "withdraw_lot", { lot = lot }).ok, not is_bid_on)
    t:advance(0.1)
  end
end)

dee.test("the house refuses what would cheat", function(t)
  local lot, ada, bob = sale(t)
  t:equal(bid(ada, lot, 10).reason, "You cannot bid on your own lot.")
  t:equal(bid(bob, ada.avatar, 10).reason, "That lot is gone.")
  for _, amount in ipairs({ -1, 10.5, math.maxinteger }) do
    assert(not bid(bob, lot, amount).ok)
  end
  bob.avatar.coins = 11
  t:equal(bid(bob, lot, 12).reason, "That costs 12, and you have 11.")
  bob.avatar.asleep = true
  t:equal(bid(bob, lot, 10).reason, "You are asleep.")

  local bag = ada.avatar:grant("bag")
  bag:grant("apple")
  t:equal(use(ada, "list_lot", { item = bag, price = 1 }).reason, "Empty it first.")
  t:equal(
    use(ada, "list_lot", { item = ada.avatar:grant("heirloom"), price = 1 }).reason,
    "You cannot part with that."
  )
  assert(not use(ada, "list_lot", { item = lot.item, price = 1 }).ok)
  ada.avatar.most_auctions = 1
  local reason = use(ada, "list_lot", { item = ada.avatar:grant("apple"), price = 1 }).reason
  t:equal(reason, "You have too many lots, bids and parcels.")
end)

dee.test("a bidder is repaid if the seller or the item is destroyed", function(t)
  local lot, ada, bob, cy = sale(t)
  assert(bid(bob, lot, 30).ok)
  ada.avatar:destroy()
  t:advance(0.1)
  t:equal({ bob.avatar.coins, dee.count("helmet"), dee.count("auction_parcel") }, { 100, 0, 0 })
  local apples = cy.avatar:grant("apple", 5)
  assert(use(cy, "list_lot", { item = apples, price = 1, minutes = 1 }).ok and bid(bob, apples.holder, 30).ok)
  apples:deplete(2)
  t:advance(61)
  t:equal({ bob.avatar.coins, cy.avatar.coins, cy.avatar:count_of("apple") }, { 100, 100, 3 })
end)

dee.test("a lot outlives its bidder, and its house", function(t)
  local lot, ada, bob, cy = sale(t)
  assert(bid(bob, lot, 70).ok)
  bob.avatar:destroy()
  assert(bid(cy, lot, 10).ok)
  dee.find("counter"):destroy()
  t:advance(61)
  t:equal({ ada.avatar.coins, cy.avatar:count_of("helmet") }, { 110, 1 })
end)

dee.test("lots are paged and searched", function(t)
  local _, _, bob, cy = sale(t)
  for _ = 1, 5 do
    assert(use(cy, "list_lot", { item = cy.avatar:grant("bag"), price = 1 }).ok)
  end
  assert(use(bob, "auctions").ok and shows(bob, "helmet") and bob:press("Next").ok)
  assert(shows(bob, "Page 2 of 2") and not shows(bob, "helmet"))
  assert(use(bob, "search_lots", { search = "HELM" }).ok and shows(bob, "helmet") and not shows(bob, "bag"))
end)
