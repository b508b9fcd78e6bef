-- Merchants who deal at the auctions and the guild bank, and an audit of everything that they started with.

local COINS, APPLES, SWORDS = 500, 12, 2

local Merchant = dee.class("Merchant", {
  mixins = { "Bidder", "GuildMember" },
  fields = {
    coins = { default = COINS },
    capacity = { default = 5 },
    starts_with = { default = { apple = APPLES, sword = SWORDS } },
  },
})

function Merchant:on_spawn()
  local guild = dee.all("guild")[1] or dee.spawn("guild", { fields = { title = "Merchants", capacity = 4 } })
  guild:enrol(self, #guild.members == 0 and 1 or 2)
  guild.ranks[2].take_coins = true
  dee.open(self, "guild")
  dee.open(self, "auctions", dee.find("counter"), "", 1)
end

dee.entity("merchant", {
  conceptual = "Merchant",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})
dee.entity("apple", { extends = "item", fields = { stack = 5 } })
dee.entity("sword", { extends = "item" })

local Counter = dee.class("Counter", { extends = "AuctionHouse" })

for _, verb in ipairs({ "list_lot", "bid", "withdraw_lot", "collect_parcel" }) do
  Counter:verb(verb, { range = "any" })
end

dee.entity("counter", { conceptual = "Counter", dynamic = { kind = "fixed", shape = { box = { 1, 1, 1 } } } })

local function any(list)
  return list[1] and list[dee.random(#list)]
end

---What a merchant might try next. Its client sends it, by when it may be out of date.
function Counter:suggest(merchant)
  local guild, item, lot = merchant.guild, any(merchant:items()), any(self:lots())
  local parcel, banked, price = any(merchant:auction_parcels()), any(guild:items()), dee.random(30)
  local deals = {
    { merchant, "guild_deposit_coins", "coins", price },
    { merchant, "guild_withdraw_coins", "coins", price },
  }
  local function add(is_possible, ...)
    deals[#deals + 1] = is_possible and { ... } or nil
  end
  add(item, self, "list_lot", "item", item, "price", price, "buyout", price * 2, "minutes", 1)
  add(item, merchant, "guild_deposit", "dragged", item)
  add(banked, merchant, "guild_withdraw", "dragged", banked)
  add(parcel, self, "collect_parcel", "parcel", parcel)
  add(lot, self, "bid", "lot", lot, "amount", lot and lot:least_bid())
  add(lot, self, "bid", "lot", lot, "amount", lot and lot:least_bid() + price)
  add(lot, self, "withdraw_lot", "lot", lot)
  return any(deals)
end

---Raises an error unless every coin and item is somewhere that its owner can get it from.
function Counter:audit()
  local found, merchants = { coins = self.takings, apple = 0, sword = 0 }, dee.count("Merchant")
  for _, purse in ipairs(dee.all("Purse")) do
    found.coins = found.coins + purse.coins
    for _, item in ipairs(purse:contents()) do
      found[item.type] = found[item.type] + item.count
    end
  end
  for what, each in pairs({ coins = COINS, apple = APPLES, sword = SWORDS }) do
    assert(found[what] == each * merchants, ("%s: %d, not %d"):format(what, found[what], each * merchants))
  end
  for _, lot in ipairs(self:lots()) do
    assert(lot:is_intact() and (lot.coins > 0) == (lot.bidder ~= nil), "a lot's escrow is wrong")
  end
end
