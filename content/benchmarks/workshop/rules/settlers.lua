-- Owners of scripted objects, for `dee bench workshop`. Their plots lie beside the crowd's square.

local side = dee.data.square.side.metres

local PITCH_M = 12
local RESTART_EVERY_S = 5

local HONEST = [[
function on_use(me, visitor)
  me.state.count = (me.state.count or 0) + 1
  me:say("Hello, " .. visitor.name .. ". You are number " .. me.state.count .. ".")
end]]

local RUNAWAYS = {
  "while true do pcall(function() while true do end end) end",
  "local hoard = {} for i = 1, 1e9 do hoard[i] = { i } end",
  "local text = ('a'):rep(9000) text:find(('a*'):rep(30) .. 'b')",
  "function on_start(me) me:send(me.name) me:send(me.name) end on_message = on_start",
  [[function on_start(me) me:every(0) end
    function on_timer(me)
      me.state[math.random(100)] = me.now
      for _ = 1, 99 do me:say("Look at me!") me:turn(15) end
    end]],
}

---@class Settler: Maker
local Settler = dee.class("Settler", { mixins = { "Maker" } })

---As a player would who wants them to run for ever. A different one goes first each time, since the first
---few use up the budget.
function Settler:restart_scripts()
  local creations, first = self:creations(), dee.random(#RUNAWAYS)
  for step = 1, #creations do
    local creation = creations[(first + step) % #creations + 1]
    if not creation.started then
      creation:install(creation.source)
    end
  end
end

dee.entity("settler", { conceptual = "Settler" })
dee.entity("lot", { conceptual = "Plot" })

---@param sources string[]
---@return Settler
local function settle(sources)
  local across = math.max(1, math.floor(side / PITCH_M))
  local index = dee.count("Settler")
  local corner = dee.vector(side / 2 + 2 + index // across * PITCH_M, 0, index % across * PITCH_M - side / 2)
  local settler = dee.spawn("settler") --[[@as Settler]]
  local plot = dee.spawn("lot", { fields = { corner = corner, owner = settler } }) --[[@as Plot]]
  for number, source in ipairs(sources) do
    local creation = settler:make_creation("creation", "Object " .. number)
    creation:stand_on(plot, corner + { number % 10 + 0.5, 0, (number - 1) // 10 + 0.5 })
    creation:install(source)
  end
  return settler
end

local settlers = {}

---@param objects integer
function settlers.add_honest(objects)
  local sources = {}
  for number = 1, objects do
    sources[number] = HONEST
  end
  settle(sources)
end

function settlers.add_runaway()
  local first, sources = dee.random(#RUNAWAYS), {}
  for step = 1, #RUNAWAYS do
    sources[step] = RUNAWAYS[(first + step) % #RUNAWAYS + 1]
  end
  settle(sources):every(RESTART_EVERY_S, "restart_scripts")
end

---@return integer
function settlers.calls_waiting()
  local count = 0
  for _, queue in ipairs(dee.all("ScriptQueue")) do
    count = count + #queue.events
  end
  return count
end

---@return integer
function settlers.started()
  local count = 0
  for _, creation in ipairs(dee.all("Creation")) do
    count = count + (creation.started and 1 or 0)
  end
  return count
end

return settlers
