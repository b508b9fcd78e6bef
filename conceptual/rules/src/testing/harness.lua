-- The `t` that a test is given, and its players.
local native, yield = ...

-- Hands a call to the harness, which ends this transaction, and gives back its answer in the next.
local function call(...)
  native.prepare(...)
  yield()
  return (native.answer())
end

local PLAYER_METHODS = {
  "quit",
  "walk_to",
  "go_to",
  "act",
  "menu",
  "cancel",
  "fire",
  "emote",
  "sees",
  "messages",
  "dialog",
  "choose",
  "panel",
  "press",
  "drag",
  "texts",
  "close",
  "camera",
  "set_locale",
  "hold",
  "release",
  "jump",
  "move",
  "steer",
  "aim",
  "corrections",
}

local function player(name, options)
  local p = { name = name, avatar = call("join", name, options) }
  for _, method in ipairs(PLAYER_METHODS) do
    p[method] = function(self, ...)
      native.check_colon(rawequal(self, p), method)
      return (call(method, name, ...))
    end
  end
  return p
end

return function(test)
  local t = {}
  local methods = {
    advance = function(seconds)
      call("advance", seconds)
    end,
    skip = function(seconds)
      call("skip", seconds)
    end,
    restart = function()
      call("restart")
    end,
    body = function(entity)
      return (call("body", entity))
    end,
    join = player,
    service = native.service,
    equal = native.equal,
    near = native.near,
  }
  for name, method in pairs(methods) do
    t[name] = function(self, ...)
      native.check_colon(rawequal(self, t), name)
      return (method(...))
    end
  end
  test(t)
end
