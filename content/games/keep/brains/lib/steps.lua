-- The steps that a bot's errands are made of. A step is called at each thought until it returns true.

local senses = require("lib.senses")
local sociable = require("friends.sociable")

---@alias Step fun(me: dee.Me, first: boolean): any
---@alias Args table|fun(me: dee.Me): table?

local steps = {}

---@param value any a function to ask, a type to find the nearest of, or itself
---@param me dee.Me
---@return any
local function resolve(value, me)
  if type(value) == "string" then
    return me:nearby(value)[1]
  elseif type(value) == "function" then
    return value(me)
  end
  return value
end

---Bots pester only each other.
---@param me dee.Me
---@return dee.Seen?
function steps.other_bot(me)
  for _, knight in ipairs(me:nearby("Knight", 14)) do
    if (knight.name or ""):find("^bot%d") then
      return knight
    end
  end
end

---Walks up to something and uses a verb on it. It is passed over if there is no such thing, or no arguments.
---@param target string|fun(me: dee.Me): dee.Seen?
---@param verb string
---@param args? Args
---@return Step
function steps.use(target, verb, args)
  return function(me, first)
    if not first then
      return me:queued() == 0
    end
    local thing = resolve(target, me)
    local given = resolve(args or {}, me)
    if not (thing and given) then
      return true
    end
    me:queue(thing, verb, given)
  end
end

---Uses a verb on itself.
---@param verb string
---@param args? Args
---@return Step
function steps.own(verb, args)
  return steps.use(function(me)
    return me
  end, verb, args)
end

---Uses a verb on something that it carries.
---@param kind string
---@param verb string
---@return Step
function steps.held(kind, verb)
  return steps.use(function(me)
    return me:held(kind)[1]
  end, verb)
end

---Presses one of the open panel's buttons for a verb.
---@param verb string
---@return Step
function steps.press(verb)
  return function(me)
    sociable.press(me, verb)
    return true
  end
end

---@param screen string
---@return Step
function steps.close(screen)
  return function(me)
    me:close(screen)
    return true
  end
end

---@param point dee.Point
---@return Step
function steps.walk(point)
  return function(me, first)
    if first then
      me:go_to(point)
    end
    return not first and not me.moving
  end
end

---@param name string
---@return Step
function steps.emote(name)
  return function(me)
    me:emote(name)
    return true
  end
end

---Waits at most so long for something to be true.
---@param seconds number
---@param condition? fun(me: dee.Me): any
---@return Step
function steps.wait(seconds, condition)
  return function(me)
    return dee.now() > me.memory.since + seconds or (condition and condition(me))
  end
end

---Fights whatever monster is in sight.
---@param me dee.Me
---@return boolean fighting
function steps.fight(me)
  local monster = senses.foe(me, "Monster", 9)
  if not monster then
    return false
  end
  me:interrupt()
  if me.fields.health < 50 and me:held("potion")[1] then
    me:act(me:held("potion")[1], "drink")
  elseif me.armed then
    me:go_to(nil)
    me:fire(monster)
  else
    senses.attack(me, monster)
  end
  return true
end

return steps
