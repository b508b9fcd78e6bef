-- The `t` that a test is given, and its players.
local native, yield = ...

-- Hands a call to the harness, which ends this transaction, and gives back its answer in the next.
local function call(...)
  native.prepare(...)
  yield()
  return (native.answer())
end

local function player(name)
  local p = { name = name, avatar = call("join", name) }
  for _, method in ipairs({ "quit", "walk_to", "act", "menu", "sees", "messages" }) do
    p[method] = function(self, ...)
      native.check_colon(rawequal(self, p), method)
      return (call(method, name, ...))
    end
  end
  for _, method in ipairs({ "fire", "dialog", "choose", "panel" }) do
    p[method] = function()
      native.not_yet(method)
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
    restart = function()
      call("restart")
    end,
    body = function(entity)
      return (call("body", entity))
    end,
    join = player,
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
