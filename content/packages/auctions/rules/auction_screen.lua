-- The screen of an auction house, with a tab each for buying, selling and the post.

local goods = require("items.goods")
local widgets = require("items.widgets")

local PAGE_ROWS = 5

---@param lot AuctionLot
---@return string
local function standing_of(lot)
  local minutes = lot.ends_within // 60
  local time = minutes < 60 and dee.text("under {n} minute left", { n = minutes }, "under {n} minutes left")
    or dee.text("under {n} hour left", { n = minutes // 60 }, "under {n} hours left")
  return lot.bidder and dee.text("Bid: {coins}; {time}", { coins = goods.coins(lot.coins), time = time })
    or dee.text("No bids; {time}", { time = time })
end

---@param bidder Bidder
---@param lot AuctionLot
---@return dee.Widget
local function lot_row(bidder, lot)
  local controls
  if lot.seller == bidder then
    controls =
      { { button = "Withdraw", verb = "withdraw_lot", args = { lot = lot }, disabled = lot.bidder ~= nil } }
  else
    controls = {
      lot.bidder == bidder and { text = "Leading", color = "good" },
      { input = "amount", value = tostring(lot:least_bid()), max_length = 13, width = 64 },
      { button = "Bid", verb = "bid", args = { lot = lot } },
      lot.buyout ~= nil and {
        button = dee.text("Buy for {n}", { n = lot.buyout }),
        verb = "bid",
        args = { lot = lot, amount = lot.buyout },
      },
    }
  end
  return widgets.entry({
    widgets.picture(lot.item),
    widgets.caption(lot.item:shown_title(), standing_of(lot)),
    { row = controls, gap = 4, align = "center" },
  })
end

---@param bidder Bidder
---@param house AuctionHouse
---@param search string
---@param page integer
---@return dee.Child[]
local function buying(bidder, house, search, page)
  local lots, wanted, rows = house:lots(), dee.fold(search), {}
  if wanted ~= "" then
    local found = {}
    for _, lot in ipairs(lots) do
      local matches = lot:is_intact() and dee.fold(lot.item.look.label):find(wanted, 1, true)
      found[#found + 1] = matches and lot or nil
    end
    lots = found
  end
  local pages = math.max(1, math.ceil(#lots / PAGE_ROWS))
  page = math.min(page, pages)
  for index = (page - 1) * PAGE_ROWS + 1, math.min(page * PAGE_ROWS, #lots) do
    rows[#rows + 1] = lots[index]:is_intact() and lot_row(bidder, lots[index]) or nil
  end
  local function turn(label, to)
    local args = { search = search, page = math.max(to, 1) }
    return { button = label, verb = "search_lots", args = args, disabled = to < 1 or to > pages }
  end
  local where = dee.text("Page {n} of {pages}", { n = page, pages = pages })
  return {
    { input = "search", placeholder = "Search", value = search, max_length = 32, verb = "search_lots" },
    widgets.list(rows, "Nothing is for sale."),
    pages > 1 and {
      row = { turn("Previous", page - 1), where, turn("Next", page + 1) },
      justify = "stretch",
      align = "center",
    },
  }
end

---@param bidder Bidder
---@param house AuctionHouse
---@return dee.Child[]
local function selling(bidder, house)
  local items, times = {}, {}
  for _, item in ipairs(bidder:items()) do
    items[#items + 1] = not item:stays_with_holder() and { label = item:shown_title(), value = item } or nil
  end
  if not items[1] then
    return { { text = "You have nothing to sell.", color = "muted" } }
  end
  for index, hours in ipairs({ 1, 12, 48 }) do
    times[index] = { label = dee.text("{n} hour", { n = hours }, "{n} hours"), value = hours * 60 }
  end
  return {
    { choice = "item", label = "Item", options = items, value = items[1].value },
    { input = "price", label = "Opening bid", value = "1", max_length = 13 },
    { input = "buyout", label = "Buy-out price, or 0", value = "0", max_length = 13 },
    { choice = "minutes", label = "For", options = times, value = 60 },
    { text = dee.text("The house keeps {n}% of a sale.", { n = house.commission }), color = "muted" },
    { button = "List it", verb = "list_lot" },
  }
end

---@param bidder Bidder
---@param house AuctionHouse
---@return dee.Child[]
local function yours(bidder, house)
  local rows = {}
  for _, parcel in ipairs(bidder:auction_parcels()) do
    local item = parcel:contents()[1] --[[@as Item?]]
    local collect = { button = "Collect", verb = "collect_parcel", args = { parcel = parcel } }
    table.insert(
      rows,
      widgets.entry({ widgets.caption(item and item:shown_title() or goods.coins(parcel.coins)), collect })
    )
  end
  for _, role in ipairs({ "seller", "bidder" }) do
    for _, lot in ipairs(dee.where("AuctionLot", role, bidder)) do
      ---@cast lot AuctionLot
      rows[#rows + 1] = lot.market == house.market and lot:is_intact() and lot_row(bidder, lot) or nil
    end
  end
  for _, line in ipairs(bidder.auction_news) do
    table.insert(rows, { text = line, color = "muted", text_size = 13 })
  end
  return { widgets.list(rows, "You have no lots, bids or parcels.") }
end

dee.screen("auctions", {
  title = "Auctions",
  draw = function(bidder, house, search, page)
    return {
      column = {
        {
          tabs = {
            { title = "Buy", column = buying(bidder, house, search, page), gap = 8 },
            { title = "Sell", column = selling(bidder, house), gap = 8 },
            { title = "Yours", column = yours(bidder, house) },
          },
        },
        { text = dee.text("You have {coins}.", { coins = goods.coins(bidder.coins) }), color = "muted" },
      },
      gap = 8,
      width = 480,
      align = "stretch",
    }
  end,
})
