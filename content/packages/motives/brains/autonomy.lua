-- How a Motivated creature chooses: it obeys orders, and otherwise does whatever nearby is worth most to it.

local FALLOFF_M = 25
local WORTHWHILE = 4 -- the least score that it gets up for
local PRESSING = 20 -- the least that makes it drop something else
local MUCH_BETTER = 4
local NEARLY_AS_GOOD = 0.8

local autonomy = {}

---A need matters more and more as it empties. An urge of 1 or more leaves room for nothing but urges.
---@param me dee.Me
---@return table<string, number>
local function needs_of(me)
  local needs, is_bent = {}, false
  for urge, urgency in pairs(me.fields.urges) do
    needs[urge], is_bent = urgency, is_bent or urgency >= 1
  end
  for need, row in pairs(is_bent and {} or dee.data.needs) do
    needs[need] = row.weight * (1 - me.fields[need] / 100) ^ 2
  end
  return needs
end

---@param me dee.Me
---@param needs table<string, number>
---@return table<string, number>
local function likes_of(me, needs)
  local likes = {}
  for _, trait in ipairs(me.fields.traits) do
    for need in pairs(needs) do
      likes[need] = (likes[need] or 1) * (dee.data.traits[trait][need] or 1)
    end
  end
  return likes
end

---One of the best options, so that it is not always the same. It prefers the company of those that it likes.
---@param me dee.Me
---@param needs table<string, number>
---@param accepts? fun(me: dee.Me, offer: dee.Offer): boolean
---@return dee.Offer?
local function choose(me, needs, accepts)
  local best, best_luck = nil, 0
  for _, option in ipairs(me:options({ needs = needs, likes = likes_of(me, needs), falloff = FALLOFF_M })) do
    local fondness = 1 + (me.fields.bonds[option.entity] or 0) / 200
    local luck = option.score * fondness * (1 - dee.random() * (1 - NEARLY_AS_GOOD))
    if option.score >= WORTHWHILE and luck > best_luck and (not accepts or accepts(me, option)) then
      best, best_luck = option, luck
    end
  end
  return best
end

---It sees through an order, and whatever it is doing for an urge.
---@param option dee.Offer
---@param chosen dee.Offer? nil: what it is doing was not its own idea
---@param needs table<string, number>
---@return boolean
local function is_worth_a_change(option, chosen, needs)
  local worth = chosen and 0 or math.huge
  for need, amount in pairs(chosen and chosen.offers or {}) do
    worth = worth + (dee.data.needs[need] and amount * (needs[need] or 0) or math.huge)
  end
  return option.score > math.max(PRESSING, MUCH_BETTER * worth)
end

---@param me dee.Me
---@return boolean
local function takes_order(me)
  local order = me.fields.order
  if not order or order.lapses == me.memory.obeyed or order.lapses < dee.now() then
    return false
  end
  me.memory.obeyed, me.memory.chosen = order.lapses, nil
  me:interrupt()
  me:queue(order.entity, order.verb)
  return true
end

---Call this from a brain's `think`.
---@param me dee.Me
---@param accepts? fun(me: dee.Me, offer: dee.Offer): boolean leaves out the offers that are not for it
---@return boolean is_occupied false if it has nothing to do
function autonomy.think(me, accepts)
  if takes_order(me) then
    return true
  end
  local needs, is_occupied = needs_of(me), me.busy or me:queued() > 0
  local option = choose(me, needs, accepts)
  if option and (not is_occupied or is_worth_a_change(option, me.memory.chosen, needs)) then
    me.memory.chosen = option
    me:interrupt()
    me:queue(option.entity, option.verb)
    return true
  end
  return is_occupied
end

dee.brain("motivated", {
  think = function(me)
    autonomy.think(me)
  end,
})

return autonomy
