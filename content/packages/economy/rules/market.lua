-- A shop whose prices follow its stock.

-- It stops buying at this many times its usual stock.
local GLUT = 4

---@class Market: Shop
---@field usual_stock integer
---@field elasticity number
---@field recovery number seconds for each step back toward the usual stock
---@field surplus table<string, integer> by ware; negative for a shortage, and absent in balance
local Market = dee.class("Market", {
  extends = "Shop",
  fields = {
    usual_stock = { type = "integer", default = 10, min = 1 },
    elasticity = { default = 0.5, min = 0, max = 2 },
    recovery = { default = 60, min = 1 },
    surplus = { default = {} },
  },
})

---@param kind string
---@return integer
function Market:stock_of(kind)
  return self.usual_stock + (self.surplus[kind] or 0)
end

---@param kind string
---@param stock integer
---@return number worth of one, when there are so many
function Market:worth(kind, stock)
  return dee.type(kind).fields.value * (self.usual_stock / stock) ^ self.elasticity
end

function Market:price_of(kind)
  local stock = self:stock_of(kind)
  return stock > 0 and math.ceil(self:worth(kind, stock)) or nil
end

---Goes by the stock after the sale, which is what it would then charge: so no round trip makes money.
function Market:offer_for(kind)
  local stock = math.max(self:stock_of(kind), 0) + 1
  if not self:deals_in(kind) or stock > self.usual_stock * GLUT then
    return nil
  end
  local offer = math.floor(self:worth(kind, stock) * self.buyback)
  return offer > 0 and offer or nil
end

---@param kind string
---@param change integer
function Market:restock(kind, change)
  if not next(self.surplus) then
    self:every(self.recovery, "recover")
  end
  local surplus = (self.surplus[kind] or 0) + change
  self.surplus[kind] = surplus ~= 0 and surplus or nil
  if not next(self.surplus) then
    self:cancel("recover")
  end
end

function Market:recover()
  for kind, surplus in pairs(self.surplus) do
    self:restock(kind, surplus > 0 and -1 or 1)
  end
end

---@param kind string
function Market:on_sold(kind)
  self:restock(kind, -1)
end

---@param kind string
function Market:on_bought(kind)
  self:restock(kind, 1)
end
