-- Read-only tables. Lua has no such flag, so a table is frozen by moving its contents into a second table
-- behind a metatable. The functions that would see the difference are replaced here.

local engine, globals = ..., _G
local raw_metatable, upvalues = engine.raw_metatable, engine.upvalues
local error, format, next, tostring, type = error, string.format, next, tostring, type
local getmetatable, setmetatable = getmetatable, setmetatable
local rawget, rawlen, rawset = rawget, rawlen, rawset

---The frozen table that each table of contents belongs to, for when one serves as a metatable.
---@type table<table, table>
local fronts = {}

---The tables whose new keys are being watched for, each with a metatable of the engine's in place of its own.
---@type table<table, { original: table? }>
local watched = setmetatable({}, { __mode = "k" })

---@param t table
local function unwatch(t)
  local watch = watched[t]
  if watch then
    watched[t] = nil
    setmetatable(t, watch.original)
  end
end

---A table's real metatable, even if it is protected.
---@param t table
---@return table?
local function metatable_of(t)
  local meta = getmetatable(t)
  if meta == nil or type(meta) == "table" and rawget(meta, "__contents") then
    return meta
  end
  return raw_metatable(t)
end

---What a frozen table holds; any other table itself. The second result is its metatable.
---@param t table
---@return table, table?
local function contents(t)
  local meta = metatable_of(t)
  return meta and rawget(meta, "__contents") or t, meta
end

local function refuse(_, key)
  local what = type(key) == "string" and format("%q", key) or format("[%s]", tostring(key))
  error(
    format(
      "cannot set %s: classes and file-level values are read-only after loading; keep state in fields",
      what
    ),
    2
  )
end

local function refuse_global(_, key)
  error(
    format(
      "cannot set the global %q: globals are read-only after loading; use a local or a field",
      tostring(key)
    ),
    2
  )
end

local function length(t)
  return rawlen((contents(t)))
end

---@param t table
---@param held table
---@param inherited table|function|nil
local function lookup(t, held, inherited)
  if inherited == nil then
    return held
  end
  return function(_, key)
    local value = held[key]
    if value ~= nil then
      return value
    elseif type(inherited) == "function" then
      return inherited(t, key)
    end
    return inherited[key]
  end
end

---@param t table
local function freeze_table(t)
  unwatch(t)
  local original = raw_metatable(t)
  local held, meta = {}, { __len = length }
  for key, value in next, original and contents(original) or {} do
    meta[key] = value
  end
  for key, value in next, t do
    held[key] = value
    rawset(t, key, nil)
  end
  meta.__contents, meta.__original, meta.__metatable = held, original, nil
  meta.__index = lookup(t, held, meta.__index)
  meta.__newindex = t == globals and refuse_global or refuse
  fronts[held] = t
  engine.set_raw_metatable(t, meta)
end

---Everything that a list of roots leads to and that is not frozen yet.
---@param roots any[]
---@return table[] tables
---@return function[] functions those of the game's own
function engine.reach(roots)
  local seen, queue, tables, functions = {}, {}, {}, {}
  local function visit(value)
    local kind = type(value)
    if (kind == "table" or kind == "function") and not seen[value] then
      seen[value] = true
      queue[#queue + 1] = value
    end
  end
  local function visit_all(t)
    for key, value in next, t do
      visit(key)
      visit(value)
    end
  end

  visit_all(roots)
  while #queue > 0 do
    local value = queue[#queue]
    queue[#queue] = nil
    if type(value) == "function" then
      local captured = upvalues(value)
      if captured then
        functions[#functions + 1] = value
        visit_all(captured)
      end
    elseif contents(value) == value and value ~= engine.vector_metatable then
      tables[#tables + 1] = value
      unwatch(value)
      visit(raw_metatable(value))
      visit_all(value)
    end
  end
  return tables, functions
end

---@param tables table[]
function engine.freeze(tables)
  for index = 1, #tables do
    if contents(tables[index]) == tables[index] then
      freeze_table(tables[index])
    end
  end
end

function _G.getmetatable(value)
  local meta = getmetatable(value)
  if watched[value] then
    meta = watched[value].original
  elseif type(meta) == "table" and rawget(meta, "__contents") then
    meta = rawget(meta, "__original")
    local shown = meta and rawget(contents(meta), "__metatable")
    if shown ~= nil then
      return shown
    end
  end
  return fronts[meta] or meta
end

---Keys that would run code outside any budget, make a run depend on the collector, or pass for the engine's.
local FORBIDDEN = { "__gc", "__mode", "__contents", "__next" }

function _G.setmetatable(t, meta)
  if type(t) == "table" and contents(t) ~= t then
    error("cannot change the metatable of a read-only table", 2)
  end
  if type(meta) == "table" then
    meta = contents(meta)
    for index = 1, #FORBIDDEN do
      if rawget(meta, FORBIDDEN[index]) ~= nil then
        error(format("a metatable cannot have %s here", FORBIDDEN[index]), 2)
      end
    end
  end
  unwatch(t)
  return (setmetatable(t, meta))
end

-- A table with `__next` stands for data that the host keeps, so even raw access goes through its metatable.

function _G.rawget(t, key)
  local held, meta = contents(t)
  if meta and rawget(meta, "__next") then
    return t[key]
  end
  return (rawget(held, key))
end

function _G.rawlen(t)
  if type(t) ~= "table" then
    return (rawlen(t))
  end
  local held, meta = contents(t)
  return meta and rawget(meta, "__next") and #t or rawlen(held)
end

function _G.rawset(t, key, value)
  local held, meta = contents(t)
  if held ~= t or meta and rawget(meta, "__next") then
    t[key] = value
    return t
  end
  unwatch(t)
  return (rawset(t, key, value))
end

getmetatable("").__metatable = false

engine.contents, engine.rawget, engine.rawset, engine.setmetatable = contents, rawget, rawset, setmetatable
engine.watched, engine.unwatch = watched, unwatch
