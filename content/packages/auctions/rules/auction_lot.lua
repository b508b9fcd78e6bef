-- One listing. It holds the item and the highest bid itself, so neither can be spent twice, and it is saved
-- like any entity, so a crash leaves it as it was.

local goods = require("items.goods")

-- A bid leaves at least this long for an answer.
local LAST_CALL_S = 30
local RAISE_PERCENT = 5
-- Screens show only which of these the time left is under, so they seldom redraw.
local BANDS_S = { 60, 10 * 60, 60 * 60, 6 * 60 * 60, 24 * 60 * 60, 48 * 60 * 60 }

---@class AuctionLot: Purse
---@field market string
---@field house AuctionHouse where it was listed
---@field seller Bidder
---@field bidder Bidder? whose bid its coins are
---@field item Item
---@field listed_count integer
---@field opening_bid integer
---@field buyout integer?
---@field commission integer a percentage
---@field ends number
---@field ends_within integer seconds, rounded up to a band
local AuctionLot = dee.class("AuctionLot", {
  mixins = { "Purse" },
  fields = {
    market = { type = "string", index = true },
    house = { type = "entity" },
    seller = { type = "entity", index = true },
    bidder = { type = "entity", index = true },
    item = { type = "entity" },
    listed_count = { type = "integer", default = 1 },
    opening_bid = { type = "integer", default = 1, min = 1 },
    buyout = { type = "integer", min = 1 },
    commission = { type = "integer", default = 0, min = 0, max = 100 },
    ends = { default = 0 },
    ends_within = { type = "integer", default = 0 },
  },
})

dee.entity("auction_lot", { conceptual = "AuctionLot" })

---@param addressee Bidder
---@return AuctionParcel
local function parcel_for(addressee)
  local parcel = dee.spawn("auction_parcel", { world = "main", fields = { addressee = addressee } })
  return parcel --[[@as AuctionParcel]]
end

---Closes it if its time is up, and otherwise waits for the next band.
function AuctionLot:keep_time()
  local left = self.ends - dee.now()
  self:cancel("keep_time")
  if left < 0.01 then
    return self:close()
  end
  local band = 1
  while BANDS_S[band + 1] and BANDS_S[band] + 0.01 < left do
    band = band + 1
  end
  self.ends_within = BANDS_S[band]
  self:after(left - (BANDS_S[band - 1] or 0), "keep_time")
end

---An item with a life of its own, such as one that rots, may no longer be what was listed.
---@return boolean
function AuctionLot:is_intact()
  return self.item:exists() and self.item.holder == self and self.item.count == self.listed_count
end

---@return integer
function AuctionLot:least_bid()
  local least = self.bidder and self.coins + math.max(1, self.coins * RAISE_PERCENT // 100)
    or self.opening_bid
  return math.min(least, self.buyout or least)
end

function AuctionLot:refund()
  if self.bidder then
    goods.move_coins(self, parcel_for(self.bidder), self.coins)
    self.bidder = nil
  end
end

---@param bidder Bidder
---@param amount integer anything over the buy-out price is not taken
function AuctionLot:take_bid(bidder, amount)
  amount = math.min(amount, self.buyout or amount)
  if bidder == self.seller then
    dee.refuse("You cannot bid on your own lot.")
  elseif dee.now() >= self.ends or not self:is_intact() then
    dee.refuse("That lot is gone.")
  elseif amount < self:least_bid() then
    dee.refuse(dee.text("The least bid is {coins}.", { coins = goods.coins(self:least_bid()) }))
  end
  if self.bidder and self.bidder ~= bidder then
    self.bidder:hear_auction_news(
      dee.text("You were outbid for: {item}.", { item = self.item:shown_title() })
    )
    self:refund()
  end
  goods.move_coins(bidder, self, amount - self.coins)
  self.bidder = bidder
  self.ends = amount == self.buyout and dee.now() or math.max(self.ends, dee.now() + LAST_CALL_S)
  self:keep_time()
end

---Sells it to the highest bidder, if there is one.
function AuctionLot:close()
  if self.bidder and self:is_intact() then
    local sale = { item = self.item:shown_title(), coins = goods.coins(self.coins) }
    self.bidder:hear_auction_news(dee.text("You bought {item} for {coins}.", sale))
    dee.notify(self.seller, "hear_auction_news", dee.text("You sold {item} for {coins}.", sale))
    self.item:put_in(parcel_for(self.bidder))
    if self.house:exists() then
      local fee = self.coins * self.commission // 100
      self.coins, self.house.takings = self.coins - fee, self.house.takings + fee
    end
    goods.move_coins(self, parcel_for(self.seller), self.coins)
    self.bidder = nil
  elseif self:is_intact() then
    dee.notify(
      self.seller,
      "hear_auction_news",
      dee.text("Nobody bought: {item}.", { item = self.item:shown_title() })
    )
  end
  self:destroy()
end

---However it ends, whatever it still holds goes back.
function AuctionLot:on_destroy()
  self:refund()
  for _, thing in ipairs(self:contents()) do
    thing:put_in(parcel_for(self.seller))
  end
end
