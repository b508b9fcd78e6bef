-- The table library. Lua's own loops natively over any range that it is given, and its sort picks pivots by
-- the clock, so each function here pays first or is written in Lua.

local engine = ...
local charge, contents, rawget = engine.charge, engine.contents, engine.rawget
local error, select, type = error, select, type
local min, tointeger = math.min, math.tointeger
local concat, move, unpack = table.concat, table.move, table.unpack

---The host's own way of doing this to a table that it keeps, if `t` is one.
---@param t any
---@param event string
---@param name string
---@return function?
local function hosts(t, event, name)
  if type(t) ~= "table" then
    error("bad argument #1 to '" .. name .. "' (table expected, got " .. type(t) .. ")", 3)
  end
  local _, meta = contents(t)
  return meta and rawget(meta, "__next") and rawget(meta, event)
end

---Pays for visiting a range. Anything that is not one is left for the native function to refuse.
local function pay_for(first, last)
  first, last = tointeger(first), tointeger(last)
  local count = first and last and last + 0.0 - first
  if count and count > 8 then
    charge(4 * count)
  end
end

function table.concat(list, separator, first, last)
  first, last = first or 1, last or type(list) == "table" and #list or 0
  pay_for(first, last)
  return (concat(list, separator, first, last))
end

function table.unpack(list, first, last)
  first, last = first or 1, last or #list
  pay_for(first, last)
  return unpack(list, first, last)
end

function table.move(source, first, last, to, destination)
  pay_for(first, last)
  return (move(source, first, last, to, destination))
end

function table.insert(list, ...)
  local own, arguments = hosts(list, "__insert", "insert"), select("#", ...)
  if own then
    own(list, ...)
  elseif arguments == 1 then
    list[#list + 1] = ...
  elseif arguments == 2 then
    local position, value = ...
    local size, at = #list, tointeger(position)
    if not at or at < 1 or at > size + 1 then
      error("bad argument #2 to 'insert' (position out of bounds)", 2)
    end
    pay_for(at, size)
    move(list, at, size, at + 1)
    list[at] = value
  else
    error("wrong number of arguments to 'insert'", 2)
  end
end

function table.remove(list, ...)
  local own = hosts(list, "__remove", "remove")
  if own then
    return (own(list, ...))
  end
  local size = #list
  local at = tointeger(... or size)
  if not at or at ~= size and (at < 1 or at > size + 1) then
    error("bad argument #2 to 'remove' (position out of bounds)", 2)
  end
  local value = list[at]
  if at < size then
    pay_for(at, size)
    move(list, at + 1, size, at)
    at = size
  end
  list[at] = nil
  return value
end

---Merges two neighbouring sorted runs. An item stays ahead of its equals.
local function merge(from, into, left, middle, last, before)
  local right, at = middle + 1, left
  while left <= middle and right <= last do
    local a, b = from[left], from[right]
    if before and before(b, a) or not before and b < a then
      into[at], right = b, right + 1
    else
      into[at], left = a, left + 1
    end
    at = at + 1
  end
  if left <= middle then
    move(from, left, middle, at, into)
  else
    move(from, right, last, at, into)
  end
end

function table.sort(list, before)
  local own = hosts(list, "__sort", "sort")
  if own then
    own(list, before)
    return
  end
  local size = #list
  pay_for(1, size)
  local from, into, width = move(list, 1, size, 1, {}), {}, 1
  while width < size do
    pay_for(1, size)
    for left = 1, size, 2 * width do
      merge(from, into, left, min(left + width - 1, size), min(left + 2 * width - 1, size), before)
    end
    from, into, width = into, from, 2 * width
  end
  move(from, 1, size, 1, list)
end
