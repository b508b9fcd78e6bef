-- A bot that strikes out in a direction of its own, and gathers, hunts, builds and rides on its way.

local STRIDE_M = 45
local BOW_RANGE_M = 25
local CHORE_S = 25

---@param me dee.Me
---@return dee.Vector
local function onward(me)
  local heading = me.memory.heading
  return me.position + dee.vector(math.cos(heading), 0, math.sin(heading)) * STRIDE_M
end

---Sets off again, veering along a shore or from wherever the last leg was stuck.
---@param me dee.Me
local function roam(me)
  local memory = me.memory
  local is_stuck = memory.set_out and (memory.set_out - me.position):length() < 3
  memory.heading = (memory.heading or dee.random() * 2 * math.pi)
    + (is_stuck and 2 or dee.random() * 0.4 - 0.2)
  for _ = 1, 8 do
    local goal = onward(me)
    local is_afloat = me.carrier ~= nil and me.carrier:is("boat")
    if (me:height(goal.x, goal.z) < me.sea_level) == is_afloat then
      break
    end
    memory.heading = memory.heading + 0.6
  end
  local goal = onward(me)
  memory.set_out = me.position
  me:go_to(dee.vector(goal.x, math.max(me:height(goal.x, goal.z), me.sea_level) + 1, goal.z))
end

---@param me dee.Me
---@return boolean busy
local function hunt(me)
  local prey = me:nearby("Prey", BOW_RANGE_M)[1]
  if me.memory.is_drawing then
    me.memory.is_drawing = false
    me:aim(prey and prey.position + dee.vector(0, prey.distance ^ 2 / 460, 0))
    me:release(me, "shoot")
  elseif prey and prey.fields.fallen then
    me:queue(prey, "skin")
  elseif prey and me.fields.arrows > 0 and me:sees(prey) then
    me.memory.is_drawing = true
    me:hold(me, "shoot")
  else
    return false
  end
  return true
end

---The nearest thing of a kind that is worth a detour, and what to do with it.
---@param me dee.Me
---@return dee.Seen?, string?
local function errand(me)
  local pack = me.fields
  for _, wish in ipairs({
    { "Beacon", "kindle", true },
    { "Ride", "ride", dee.random() < 0.5 },
    { "Bush", "pick", pack.berries < 3 },
    { "Horse", "feed", pack.berries >= 3 },
    { "Tree", "chop", pack.wood < 16 },
    { "Boulder", "quarry", pack.stone < 6 },
  }) do
    local thing = wish[3] and me:nearby(wish[1], 30)[1]
    if thing and thing ~= me.memory.last_errand then
      me.memory.last_errand = thing
      return thing, wish[2]
    end
  end
end

---@param me dee.Me
local function chores(me)
  local pack = me.fields
  if pack.vigour < 80 then
    me:act(me, "eat")
  end
  if me.carrier then
    if not me.driving or dee.random() < 0.25 then
      me:act(me, "get_off")
    end
  elseif pack.arrows == 0 and pack.wood > 0 then
    me:act(me, "make", { what = "arrows" })
  elseif pack.arrows < 6 and pack.wood > 0 and pack.stone > 0 then
    me:queue(me, "craft", { recipe = "flint_arrows" })
  elseif pack.wood >= 12 then
    me:queue(me, "level")
    me:queue(me, "make", { what = pack.hides > 0 and "cart" or pack.stone >= 4 and "cabin" or "arrows" })
  else
    local thing, verb = errand(me)
    if thing and verb then
      me:queue(thing, verb)
    end
  end
end

dee.brain("rover", {
  interval = 1,
  think = function(me)
    if me:queued() > 0 or (not me.carrier and hunt(me)) then
      return
    elseif dee.now() > (me.memory.chores_at or 0) then
      me.memory.chores_at = dee.now() + CHORE_S * dee.random()
      me:go_to(nil)
      chores(me)
    elseif not me.moving then
      roam(me)
    end
  end,
})
