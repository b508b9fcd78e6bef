-- The part of a brain's API that calls the game's own functions: `require`, and the state machine. For all else a
-- handle passes the question to `turn.ask`, which the engine sets for the length of one thought.

local turn, method_names, paths, chunks = ...
local error, format, gsub, ipairs, tostring, type = error, string.format, string.gsub, ipairs, tostring, type

local engine, methods, loaded = {}, {}, {}
local RUNNING = {}

function engine.run(path)
  if loaded[path] == RUNNING then
    error(format("require runs in a cycle through %s", path), 0)
  elseif loaded[path] == nil then
    loaded[path] = RUNNING
    local value = chunks[path]()
    loaded[path] = value == nil or value
  end
  return loaded[path]
end

function _G.require(name)
  local path = type(name) == "string" and paths[(gsub(name, "/", "."))]
  if not path then
    error(format("there is no file in brains/ for require(%q)", tostring(name)), 0)
  end
  return (engine.run(path))
end

---Calls a handler of the present state, if there is such a thing.
local function in_state(handler, ...)
  local mind = turn.mind
  local run = mind.state and mind.brain.states[mind.state][handler]
  return run and run(turn.me, ...)
end

local function become(state)
  local mind = turn.mind
  if not (mind.brain.states and mind.brain.states[state]) then
    turn.ask("no_such_state", turn.me, state, mind.brain.states)
  elseif state ~= mind.state then
    in_state("exit")
    mind.state = state
    in_state("enter")
  end
end

---Calls the brain's own handler and then its state's, either of which may be missing.
function engine.handle(handler, ...)
  local mind = turn.mind
  if mind.brain.start and not mind.state then
    become(mind.brain.start)
  end
  if mind.brain[handler] then
    mind.brain[handler](turn.me, ...)
  end
  local state = in_state(handler, ...)
  if state then
    become(state)
  end
end

for _, name in ipairs(method_names) do
  methods[name] = function(...)
    return (turn.ask(name, ...))
  end
end

function methods.become(me, state)
  turn.ask("become", me)
  become(state)
end

engine.loaded = loaded
engine.handle_metatable = {
  __metatable = "entity",
  __index = function(handle, key)
    if handle == turn.me and (key == "memory" or key == "band" or key == "state") then
      return turn.mind[key]
    end
    return methods[key] or (turn.ask(".", handle, key))
  end,
  __newindex = function(handle, key, value)
    if handle ~= turn.me or key ~= "memory" or type(value) ~= "table" then
      error(
        format(
          "cannot set %q: a brain acts by verbs, and keeps its own notes in the table me.memory",
          tostring(key)
        ),
        0
      )
    end
    turn.mind.memory = value
  end,
  __tostring = function(handle)
    return (turn.ask("describe", handle))
  end,
}

return engine
