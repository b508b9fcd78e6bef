-- What the files of items share, with each other and with the packages that build on them.

local goods = {}

-- The most coins that a player may name in one deal. Sums and shares of such amounts cannot overflow.
goods.MOST_COINS = 1000000000000

---@param coins integer
---@return string words such as "1 coin" or "20 coins"
function goods.coins(coins)
  return dee.text("{n} coin", { n = coins }, "{n} coins")
end

---Raises an error unless a name is that of an entity type.
---@param what string where the name is written
---@param kind any
function goods.check_type(what, kind)
  if type(kind) ~= "string" then
    error(("%s must name an entity type, not be a %s"):format(what, type(kind)), 2)
  elseif not dee.type(kind) then
    -- Of the look-ups, this is one whose error offers the nearest name.
    local _, why = pcall(dee.types, kind)
    local near = tostring(why):match('did you mean "(.-)"') or ""
    -- It may offer a class, such as Rat for the type "rat".
    local meant = dee.type(near) or dee.type(near:lower())
    local hint = meant and ("; did you mean %q?"):format(meant.name) or ""
    error(("%s names %q, but there is no such entity type%s"):format(what, kind, hint), 2)
  end
end

---Raises an error unless an amount is a whole number that is not negative. Paying -5 would be earning.
---@param what string the method that was given it
---@param amount any
function goods.check_amount(what, amount)
  if type(amount) ~= "number" or not math.tointeger(amount) or amount < 0 then
    error(("%s takes a whole number, 0 or more, not %s"):format(what, tostring(amount)), 3)
  end
end

---@param a any
---@param b any
---@return boolean equal at every depth
function goods.same(a, b)
  if a == b or type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, value in pairs(a) do
    if not goods.same(value, b[key]) then
      return false
    end
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  return true
end

---Moves coins with nothing made or lost. It avoids `earn`, to which a game may have added a bonus, and
---refuses if the taker's purse is clamped or would overflow.
---@param giver Purse
---@param taker Purse
---@param coins integer
function goods.move_coins(giver, taker, coins)
  goods.check_amount("move_coins", coins)
  if coins > giver.coins then
    dee.refuse(dee.text("That costs {price}, and you have {coins}.", { price = coins, coins = giver.coins }))
  end
  giver.coins = giver.coins - coins
  local before = taker.coins
  taker.coins = before + math.min(coins, math.maxinteger - before)
  if taker.coins - before ~= coins then
    dee.refuse("There is no room for so many coins.")
  end
end

---Saves what a holder has in it before it is destroyed: it goes to the heir, or else on the ground.
---@param holder dee.Entity
---@param heir dee.Entity?
function goods.empty(holder, heir)
  for _, thing in ipairs(holder:contents()) do
    if not heir or not heir:exists() then
      thing:drop()
    elseif thing:is("Item") and heir:is("Inventory") then
      heir:cram(thing)
    elseif heir:is("Inventory") or heir == holder.holder then
      thing:put_in(heir)
    else
      thing:drop()
    end
  end
end

---Refuses to go on with a holder that has items in it, which would be lost with it.
---@param holder dee.Entity
function goods.require_empty(holder)
  for _, thing in ipairs(holder:contents()) do
    if thing:is("Item") then
      dee.refuse("Empty it first.")
    end
  end
end

return goods
