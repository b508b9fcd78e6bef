-- Reads data/recipes.csv. A mistake in a row stops the game from loading, and names the row.

---@class CraftingRecipe
---@field name string
---@field label string?
---@field makes string
---@field count integer
---@field needs { kind: string, count: integer }[]
---@field station string? nil if it is made by hand
---@field seconds number
---@field quest string?

---@type { all: CraftingRecipe[], named: table<string, CraftingRecipe> }
local recipes = { all = {}, named = {} }

---@param name string
---@param mistake string
local function fail(name, mistake)
  error(("the recipe %q in recipes.csv %s"):format(name, mistake), 0)
end

---@param name string
---@param written string such as "3 wood + stone"
---@return { kind: string, count: integer }[]
local function read_needs(name, written)
  local needs, listed = {}, {}
  for part in written:gmatch("[^+]+") do
    local digits, kind = part:match("^%s*(%d*)%s*([%a_][%w_]*)%s*$")
    local count = kind and (digits == "" and 1 or #digits < 7 and tonumber(digits))
    if not count or count == 0 or listed[kind] then
      fail(name, ('cannot need %q; write each thing once, as in "3 wood + stone"'):format(part))
    end
    listed[kind] = true
    table.insert(needs, { kind = kind, count = count })
  end
  return needs
end

for key, row in dee.rows(dee.data.recipes) do
  local name, count, seconds = tostring(key), row.count or 1, row.seconds or 1
  if math.type(count) ~= "integer" or count < 1 then
    fail(name, "needs a count of 1 or more")
  elseif type(seconds) ~= "number" or seconds <= 0 then
    fail(name, "needs more than 0 seconds")
  end
  recipes.named[name] = {
    name = name,
    label = row.label,
    makes = row.makes or name,
    count = count,
    needs = read_needs(name, tostring(row.needs or "")),
    station = row.station,
    seconds = seconds,
    quest = row.quest,
  }
  table.insert(recipes.all, recipes.named[name])
end

return recipes
