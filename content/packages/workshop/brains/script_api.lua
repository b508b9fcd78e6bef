-- What a player's script is given. This runs beside the script on a brain node, and only lists what the
-- script wants done. The rules decide what is done, in rules/actions.lua.

local MOST_ACTIONS = 16
local MOST_CHARACTERS = 200
local MOST_NAME_CHARACTERS = 32
local MOST_OPTIONS, MOST_CHOICES = 4, 6
local MOST_STATE_BYTES, MOST_MESSAGE_BYTES = 8192, 1024
local MOST_DEPTH = 8
local ITEM_BYTES = 16
local LEAST_WAIT_S, MOST_WAIT_S = 0.5, 30 * 24 * 3600
local MOST_METRES = 1000
local MOST_COINS = 1000000

---With no position of its own, the mistake is put at the script's line.
local function fail(message, ...)
  error(message:format(...), 0)
end

local function number(value, what, least, most)
  if type(value) ~= "number" or not (value >= least and value <= most) then
    fail("%s must be a number from %s to %s", what, least, most)
  end
  return value
end

---Longer text is cut short.
local function text(value, what, most)
  value = type(value) == "number" and tostring(value) or value
  if type(value) ~= "string" or not utf8.len(value) then
    fail("%s must be text", what)
  end
  return value:sub(1, (utf8.offset(value, most + 1) or 0) - 1)
end

local function name(value, what)
  return text(value, what, MOST_NAME_CHARACTERS)
end

local function names(list, what, most)
  if type(list) ~= "table" or #list > most then
    fail("%s must be a list of at most %d texts", what, most)
  end
  local copy = {}
  for index = 1, most do
    copy[index] = list[index] ~= nil and name(list[index], "each of " .. what) or nil
    if not copy[index] then
      break
    end
  end
  return copy
end

local function color(value, what)
  if type(value) ~= "string" or not (value:find("^#%x%x%x$") or value:find("^#%x%x%x%x%x%x$")) then
    fail('%s must be a colour such as "#ff8800"', what)
  end
  return value
end

local function point(x, y, z)
  local function metres(value, axis)
    return number(value, axis, -MOST_METRES, MOST_METRES)
  end
  return metres(x, "x"), metres(y, "y"), metres(z, "z")
end

---A copy that has no metatables, so that what is measured is what is sent.
---@return any copy
---@return integer bytes
local function data(original, what, most_bytes)
  local bytes = 0
  local function copy(value, depth)
    local kind = type(value)
    bytes = bytes + ITEM_BYTES + (kind == "string" and #value or 0)
    if bytes > most_bytes then
      fail("%s is over the limit of %d bytes", what, most_bytes)
    elseif kind == "number" and value - value ~= 0 then
      fail("%s cannot hold infinity or NaN", what)
    elseif kind == "function" or kind == "userdata" then
      fail("%s can hold only numbers, text, booleans and tables", what)
    elseif kind ~= "table" then
      return value
    elseif depth > MOST_DEPTH then
      fail("%s has tables more than %d deep; does one contain itself?", what, MOST_DEPTH)
    end
    local entries = {}
    for key, item in pairs(value) do
      if type(key) ~= "string" and math.type(key) ~= "integer" then
        fail("the keys in %s must be text or whole numbers", what)
      end
      entries[copy(key, depth + 1)] = copy(item, depth + 1)
    end
    return entries
  end
  return copy(original, 1), bytes
end

---Each method's arguments, as an action. Those in FOR_VISITOR take the visitor first.
---@type table<string, fun(...): table>
local METHODS = {
  say = function(line)
    return { text = text(line, "what is said", MOST_CHARACTERS) }
  end,
  tell = function(line)
    return { text = text(line, "what is told", MOST_CHARACTERS) }
  end,
  ask = function(question, choices)
    local listed = names(choices, "the choices", MOST_CHOICES)
    return { text = text(question, "the question", MOST_CHARACTERS), choices = listed }
  end,
  charge = function(coins)
    local whole = math.tointeger(number(coins, "the price", 1, MOST_COINS))
    return { coins = whole or fail("the price must be a whole number") }
  end,
  sell = function(ware)
    return { name = name(ware, "the name of what is sold") }
  end,
  move = function(x, y, z)
    return { by = { point(x, y, z) } }
  end,
  move_to = function(x, y, z)
    return { to = { point(x, y, z) } }
  end,
  turn = function(degrees)
    return { degrees = number(degrees, "the angle", -360, 360) }
  end,
  restyle = function(style)
    if type(style) ~= "table" then
      fail('restyle takes a table, such as { color = "#ff8800" }')
    end
    local light = style.light
    return {
      name = style.name ~= nil and name(style.name, "name") or nil,
      color = style.color ~= nil and color(style.color, "color") or nil,
      light = light == false and "off" or light ~= nil and color(light, "light") or nil,
    }
  end,
  after = function(seconds, timer)
    local wait = math.max(LEAST_WAIT_S, number(seconds, "the seconds", 0, MOST_WAIT_S))
    return { seconds = wait, name = name(timer or "timer", "a timer's name") }
  end,
  cancel = function(timer)
    return { name = name(timer or "timer", "a timer's name") }
  end,
  offer = function(options)
    return { options = names(options or {}, "the options", MOST_OPTIONS) }
  end,
  advertise = function(need)
    return { need = need ~= nil and name(need, "the need") or nil }
  end,
  send = function(to, message)
    return {
      name = name(to, "the name to send to"),
      message = (data(message, "a message", MOST_MESSAGE_BYTES)),
    }
  end,
}
METHODS.every = METHODS.after
local FOR_VISITOR = { tell = true, ask = true, charge = true, sell = true }

---@param script table its globals
---@param input table as `Creation:script_input` makes it
return function(script, input)
  local me, visitor, result = input.me, input.visitor, { actions = {}, skipped = 0 }

  local function act(kind, ...)
    local action = METHODS[kind](...)
    action.kind = kind
    if #result.actions < MOST_ACTIONS then
      result.actions[#result.actions + 1] = action
    else
      result.skipped = result.skipped + 1
    end
  end

  local function act_for(kind, whom, ...)
    if whom == nil or whom ~= visitor then
      fail("me:%s takes the visitor first", kind)
    end
    act(kind, ...)
  end

  local function method(_, kind)
    return METHODS[kind]
      and function(this, ...)
        if this ~= me then
          fail("%s is a method, so call it with a colon: me:%s(...)", kind, kind)
        end
        (FOR_VISITOR[kind] and act_for or act)(kind, ...)
      end
  end
  setmetatable(me, { __index = method })

  local function call(handler, ...)
    if type(script[handler]) == "function" then
      script[handler](me, ...)
    end
  end

  if input.starts then
    call("on_start")
  end
  if visitor then
    call(input.handler, visitor, input.first, input.second)
  elseif input.handler ~= "on_start" then
    call(input.handler, input.first, input.second)
  end

  local state = me.state
  if type(state) ~= "table" then
    fail("me.state must be a table")
  end
  result.state, result.state_bytes = data(state, "me.state", MOST_STATE_BYTES)
  result.greets, result.hears = type(script.on_enter) == "function", type(script.on_hear) == "function"
  return result
end
