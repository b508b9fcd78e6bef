-- What the other files of items share: the words for a sum of money, and the check of a type's name.

local goods = {}

---@param coins integer
---@return string words such as "1 coin" or "20 coins"
function goods.coins(coins)
  return ("%d %s"):format(coins, coins == 1 and "coin" or "coins")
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

return goods
