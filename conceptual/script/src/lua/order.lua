-- `pairs` and `next` in an order that is the same in every run: numbers, strings, entities, booleans, tables
-- as they were made, and functions.

local engine = ...
local charge, contents, rank = engine.charge, engine.contents, engine.rank
local error, next, type = error, next, type
local log, move, sort = math.log, table.move, table.sort
local rawget, rawset, setmetatable = engine.rawget, engine.rawset, engine.setmetatable
local tointeger, unwatch, watched = math.tointeger, engine.unwatch, engine.watched

-- Finding the first key means looking at them all. A table of this many keys, whose first has been sought this
-- often, gets an index, so that draining it with `next` does not take quadratic time.
local INDEXED_KEYS, INDEXED_SEARCHES = 32, 3

---@param list any[]
---@param before? fun(a: any, b: any): boolean
local function put_in_order(list, before)
  local count = #list
  if count > 4 then
    charge(6 * count * log(count, 2))
  end
  sort(list, before)
end

---@param t table
---@return any[]
local function keys_of(t)
  local keys, count, ascending = {}, 0, true
  local strings, others, ranks
  for key in next, t do
    local kind = type(key)
    if kind == "number" then
      ascending = ascending and (count == 0 or keys[count] < key)
      count = count + 1
      keys[count] = key
    elseif kind == "string" then
      strings = strings or {}
      strings[#strings + 1] = key
    else
      others, ranks = others or {}, ranks or {}
      others[#others + 1], ranks[key] = key, rank(key)
    end
  end
  if not ascending then
    put_in_order(keys)
  end
  if strings then
    put_in_order(strings)
    keys = count == 0 and strings or move(strings, 1, #strings, count + 1, keys)
  end
  if others then
    put_in_order(others, function(a, b)
      return ranks[a] < ranks[b]
    end)
    move(others, 1, #others, #keys + 1, keys)
  end
  return keys
end

---Whether one key comes before another.
local function precedes(a, b)
  local kind_a, kind_b = type(a), type(b)
  if kind_a == kind_b and (kind_a == "number" or kind_a == "string") then
    return a < b
  elseif kind_a == "number" or kind_b == "number" then
    return kind_a == "number"
  elseif kind_a == "string" or kind_b == "string" then
    return kind_a == "string"
  end
  return rank(a) < rank(b)
end

---The traversals that `next` has under way, so that each step need not sort again.
---@type table<table, { keys: any[], at: integer }>
local walks = setmetatable({}, { __mode = "k" })

---How often each large table has been searched for its first key.
---@type table<table, integer>
local searches = setmetatable({}, { __mode = "k" })

---Adds a key to a binary heap, whose least is first.
local function push(heap, key)
  local at = #heap + 1
  while at > 1 and precedes(key, heap[at // 2]) do
    heap[at], at = heap[at // 2], at // 2
  end
  heap[at] = key
end

local function pop(heap)
  local size = #heap - 1
  local last, at = heap[size + 1], 1
  while 2 * at <= size do
    local child = 2 * at
    if child < size and precedes(heap[child + 1], heap[child]) then
      child = child + 1
    end
    if not precedes(heap[child], last) then
      break
    end
    heap[at], at = heap[child], child
  end
  heap[at] = last
  heap[size + 1] = nil
end

---The `__newindex` of an indexed table. An index that has gathered too many keys is given up.
local function add_key(t, key, value)
  rawset(t, key, value)
  local index = watched[t]
  if #index.added > 2 * #index.keys then
    unwatch(t)
  elseif value ~= nil then
    push(index.added, type(key) == "number" and tointeger(key) or key)
  end
end

---Sorts a table's keys once, and has it report any new ones. One that guards its own writes is left alone.
---@param t table
local function make_index(t)
  local _, original = contents(t)
  local meta = {}
  for event, handler in next, original or meta do
    meta[event] = handler
  end
  if meta.__newindex == nil and meta.__metatable == nil then
    meta.__newindex = add_key
    local index = { original = original, keys = keys_of(t), at = 1, added = {} }
    setmetatable(t, meta)
    watched[t] = index
  end
end

local function first_in_index(t, index)
  local keys, at, added = index.keys, index.at, index.added
  while keys[at] ~= nil and rawget(t, keys[at]) == nil do
    at = at + 1
  end
  index.at = at
  while added[1] ~= nil and rawget(t, added[1]) == nil do
    pop(added)
  end
  if added[1] ~= nil and (keys[at] == nil or precedes(added[1], keys[at])) then
    return added[1]
  end
  return keys[at]
end

local function first_by_search(t)
  local first, count = nil, 0
  for key in next, t do
    count = count + 1
    if first == nil or precedes(key, first) then
      first = key
    end
  end
  if count >= INDEXED_KEYS then
    searches[t] = ((searches[t] or 0) + 1) % INDEXED_SEARCHES
    if searches[t] == 0 then
      make_index(t)
    end
  end
  return first
end

local function first_entry(t)
  walks[t] = nil
  local first
  if watched[t] then
    first = first_in_index(t, watched[t])
  else
    first = first_by_search(t)
  end
  if first == nil then
    return nil
  end
  return first, rawget(t, first)
end

local function entry_after(t, previous)
  local walk = walks[t]
  if not walk or walk.keys[walk.at] ~= previous then
    walk = { keys = keys_of(t), at = 0 }
    while walk.keys[walk.at + 1] ~= nil and not precedes(previous, walk.keys[walk.at + 1]) do
      walk.at = walk.at + 1
    end
    walks[t] = walk
  end
  for at = walk.at + 1, #walk.keys do
    local key = walk.keys[at]
    local value = rawget(t, key)
    if value ~= nil then
      walk.at = at
      return key, value
    end
  end
  walks[t] = nil
  return nil
end

function _G.next(t, previous)
  if type(t) ~= "table" then
    error("bad argument #1 to 'next' (table expected, got " .. type(t) .. ")", 2)
  elseif previous == nil and watched[t] then
    return first_entry(t)
  end
  local held, meta = contents(t)
  local hosts_next = meta and rawget(meta, "__next")
  if hosts_next then
    return hosts_next(t, previous)
  elseif previous == nil then
    return first_entry(held)
  end
  return entry_after(held, previous)
end

function _G.pairs(t)
  if type(t) ~= "table" then
    error("bad argument #1 to 'pairs' (table expected, got " .. type(t) .. ")", 2)
  end
  local held, meta = contents(t)
  local own_pairs = meta and rawget(meta, "__pairs")
  if own_pairs then
    local step, state, first = own_pairs(t)
    return step, state, first
  end
  local keys, at = keys_of(held), 0
  local function step(_, previous)
    if previous ~= keys[at] then
      return _G.next(t, previous)
    end
    while true do
      at = at + 1
      local key = keys[at]
      if key == nil then
        at = 0
        return nil
      end
      local value = rawget(held, key)
      if value ~= nil then
        return key, value
      end
    end
  end
  return step, t, nil
end
