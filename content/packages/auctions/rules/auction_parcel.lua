-- Coins or an item on the way to a player. Each parcel is delivered in a transaction of its own, so a full
-- bag or purse holds up that parcel alone, and never the sale that sent it.

local goods = require("items.goods")

---@class AuctionParcel: Purse
---@field addressee Bidder
local AuctionParcel = dee.class("AuctionParcel", {
  mixins = { "Purse" },
  fields = { addressee = { type = "entity", index = true } },
})

dee.entity("auction_parcel", { conceptual = "AuctionParcel" })

function AuctionParcel:on_spawn()
  self:after(0, "deliver")
end

---Refuses if there is no room. What is sent to an avatar that has been destroyed goes with it.
function AuctionParcel:deliver()
  if self.addressee:exists() then
    goods.move_coins(self, self.addressee, self.coins)
    for _, item in ipairs(self:contents()) do
      self.addressee:stow(item --[[@as Item]])
    end
  end
  self:destroy()
end
