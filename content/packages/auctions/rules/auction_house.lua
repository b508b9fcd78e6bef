-- The counter at which players list and bid, and the player's side of it.

local goods = require("items.goods")

local NEWS_KEPT = 8
local LOT = { type = "entity", any = true }
local PRICE = { type = "integer", min = 1, max = goods.MOST_COINS }

---@class Bidder: Carrier
---@field most_auctions integer its listings, leading bids and waiting parcels, together
---@field auction_news string[] the latest first
---@field unheard_auction_news integer
local Bidder = dee.class("Bidder", {
  mixins = { "Carrier" },
  fields = {
    most_auctions = { type = "integer", default = 10, min = 0, max = 50 },
    auction_news = { default = {} },
    unheard_auction_news = { type = "integer", default = 0 },
  },
})

---@return AuctionParcel[]
function Bidder:auction_parcels()
  return dee.where("AuctionParcel", "addressee", self)
end

---Counting parcels too keeps the post from serving as an endless bag.
function Bidder:require_auction_room()
  local lots = #dee.where("AuctionLot", "seller", self) + #dee.where("AuctionLot", "bidder", self)
  if lots + #self:auction_parcels() >= self.most_auctions then
    dee.refuse("You have too many lots, bids and parcels.")
  end
end

---@param line string
function Bidder:hear_auction_news(line)
  table.insert(self.auction_news, 1, line)
  self.auction_news[NEWS_KEPT + 1] = nil
  local account = dee.account(self)
  if account and account.online then
    self:tell(line)
  else
    self.unheard_auction_news = math.min(self.unheard_auction_news + 1, NEWS_KEPT)
  end
end

function Bidder:on_join()
  for index = self.unheard_auction_news, 1, -1 do
    self:tell(self.auction_news[index])
  end
  self.unheard_auction_news = 0
  local n = #self:auction_parcels()
  if n > 0 then
    self:tell(dee.text("{n} parcel waits at the auctions.", { n = n }, "{n} parcels wait at the auctions."))
  end
end

---Its lots are withdrawn, so their bidders are repaid. Its own bids and parcels go with it.
function Bidder:on_destroy()
  for _, lot in ipairs(dee.where("AuctionLot", "seller", self)) do
    lot:destroy()
  end
  for _, lot in ipairs(dee.where("AuctionLot", "bidder", self)) do
    lot:refund()
  end
  for _, parcel in ipairs(self:auction_parcels()) do
    parcel:destroy()
  end
end

---@class AuctionHouse: dee.Class
---@field market string houses that share it show the same lots
---@field commission integer the percentage of a sale that it keeps
---@field takings integer all that it has kept
---@field most_lots integer in its market
local AuctionHouse = dee.class("AuctionHouse", {
  fields = {
    market = { default = "main" },
    commission = { type = "integer", default = 5, min = 0, max = 100 },
    takings = { type = "integer", default = 0, min = 0 },
    most_lots = { type = "integer", default = 500, min = 0, max = 5000 },
  },
})

---@return AuctionLot[] lots the oldest first
function AuctionHouse:lots()
  return dee.where("AuctionLot", "market", self.market)
end

---@param lot dee.Entity whatever a client named
---@return AuctionLot
function AuctionHouse:require_lot(lot)
  if not (lot:exists() and lot:is("AuctionLot") and lot.market == self.market) then
    dee.refuse("That lot is gone.")
  end
  return lot --[[@as AuctionLot]]
end

---@param name string
---@param args table<string, dee.Argument>?
---@param run fun(house: AuctionHouse, bidder: Bidder, args: table)
local function counter_verb(name, args, run)
  AuctionHouse:verb(name, {
    hidden = args ~= nil,
    args = args,
    when = function(_, actor)
      return actor:is("Bidder")
    end,
    run = run,
  })
end

counter_verb("auctions", nil, function(self, bidder)
  dee.open(bidder, "auctions", self, "", 1)
end)

counter_verb("search_lots", {
  search = { default = "", max_length = 32 },
  page = { type = "integer", default = 1, min = 1, max = 5000 },
}, function(self, bidder, args)
  dee.open(bidder, "auctions", self, args.search, args.page)
end)

counter_verb("list_lot", {
  item = { type = "entity" },
  price = PRICE,
  buyout = { type = "integer", default = 0, min = 0, max = goods.MOST_COINS },
  minutes = { type = "integer", default = 60, min = 1, max = 48 * 60 },
}, function(self, seller, args)
  seller:require_auction_room()
  if args.buyout > 0 and args.buyout < args.price then
    dee.refuse("The buy-out price cannot be under the opening bid.")
  elseif #self:lots() >= self.most_lots then
    dee.refuse("The auctions are full.")
  end
  local item = seller:part_with(args.item)
  goods.require_empty(item)
  -- Not in the house's world, which may be an instance that ends.
  local lot = dee.spawn("auction_lot", {
    world = "main",
    fields = {
      market = self.market,
      house = self,
      seller = seller,
      item = item,
      listed_count = item.count,
      opening_bid = args.price,
      buyout = args.buyout > 0 and args.buyout or nil,
      commission = self.commission,
      ends = dee.now() + args.minutes * 60,
    },
  })
  item:put_in(lot)
  lot:keep_time()
end)

counter_verb("bid", { lot = LOT, amount = PRICE }, function(self, bidder, args)
  local lot = self:require_lot(args.lot)
  if lot.bidder ~= bidder then
    bidder:require_auction_room()
  end
  lot:take_bid(bidder, args.amount)
end)

counter_verb("withdraw_lot", { lot = LOT }, function(self, seller, args)
  local lot = self:require_lot(args.lot)
  if lot.seller ~= seller then
    dee.refuse("It is not yours.")
  elseif lot.bidder then
    dee.refuse("Someone has bid on it.")
  end
  lot:destroy()
end)

counter_verb("collect_parcel", { parcel = LOT }, function(_, bidder, args)
  local parcel = args.parcel
  if not (parcel:exists() and parcel:is("AuctionParcel") and parcel.addressee == bidder) then
    dee.refuse("That is not there.")
  end
  parcel:deliver()
end)
