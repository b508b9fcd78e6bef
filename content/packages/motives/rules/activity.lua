-- Declares a timed verb for creatures, which fills their needs for as long as it lasts.

local SHORTEST_SHARE = 0.3

---@class Activity
---@field offers table<string, number> what it advertises
---@field gives? table<string, number> what it does for needs, if that is not what it offers
---@field duration number seconds, to give all of that
---@field label? string
---@field range? number|"self"|"holder"
---@field animation? dee.Timeline
---@field exclusive? boolean
---@field when? fun(self: any, actor: any): boolean, string?
---@field start? fun(self: any, actor: any)
---@field run? fun(self: any, actor: any) if it is finished
---@field stop? fun(self: any, actor: any) however it ends, before `run`

---@param handler? function
local function call(handler, ...)
  if handler then
    handler(...)
  end
end

---@param class dee.Class
---@param name string
---@param activity Activity
return function(class, name, activity)
  local gives, per_second = activity.gives or activity.offers, {}
  for need, amount in pairs(gives) do
    per_second[need] = dee.data.needs[need] and amount / activity.duration or nil
  end

  ---It ends early if that leaves every need full.
  local function duration(_, actor)
    local share = next(per_second) and SHORTEST_SHARE or 1
    for need in pairs(per_second) do
      share = math.max(share, gives[need] > 0 and (100 - actor[need]) / gives[need] or 0)
    end
    return activity.duration * math.min(1, share)
  end

  local function stop(self, actor)
    if actor:exists() then
      actor:enjoy({})
    end
    call(activity.stop, self, actor)
  end

  class:verb(name, {
    hidden = true,
    label = activity.label,
    range = activity.range or 1,
    offers = activity.offers,
    animation = activity.animation,
    exclusive = activity.exclusive,
    duration = duration,
    when = function(self, actor)
      if not actor:is("Motivated") then
        return false, "You have no need of that."
      elseif activity.when then
        return activity.when(self, actor)
      end
      return true
    end,
    start = function(self, actor)
      if actor.order and actor.order.entity == self and actor.order.verb == name then
        actor.order = nil
      end
      actor:enjoy(per_second)
      call(activity.start, self, actor)
    end,
    run = function(self, actor)
      stop(self, actor)
      call(activity.run, self, actor)
    end,
    interrupted = stop,
  })
end
