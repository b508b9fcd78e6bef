-- A bot that plays the whole game: `dee bots --brain hunter`. It potters in the lodge and then queues. On a
-- board it baits and stalks bunnies, and turns on its rivals once it has points to spare.

local sociable = require("friends.sociable")

local RANGE_M = 14
local KEEP_OFF_M = 7
local AMBITION = 6

---@param me dee.Me
---@param class string
---@param wanted fun(fields: table): any
---@return dee.Seen? nearest
local function find(me, class, wanted)
  for _, thing in ipairs(me:nearby(class, 45)) do
    if wanted(thing.fields) then
      return thing
    end
  end
end

---@param me dee.Me
---@return dee.Seen?
local function choose_quarry(me)
  local rival = me.fields.points >= AMBITION
    and find(me, "Hunter", function(fields)
      return fields.hunting
    end)
  return rival or find(me, "Bunny", function(fields)
    return not fields.caught
  end)
end

---Bots miss now and then, as players do.
---@param me dee.Me
---@param quarry dee.Seen
local function shoot_at(me, quarry)
  local wobble = dee.vector(dee.random() - 0.5, 0, dee.random() - 0.5) * quarry.distance * 0.15
  me:fire(quarry.position + wobble)
end

---@param me dee.Me
local function hunt(me)
  local carrot, quarry = me:nearby("Carrot", 10)[1], choose_quarry(me)
  if me.busy or me:queued() > 0 then
    return
  elseif carrot and me.fields.hearts < 3 then
    me:queue(carrot, "eat")
  elseif not carrot and me.fields.carrots > 0 and dee.random() < 0.1 then
    me:go_to(nil)
    me:act(me, "plant")
  elseif not quarry then
    me:wander(10)
  elseif quarry.distance < RANGE_M and me:sees(quarry) then
    me:go_to(quarry.distance > KEEP_OFF_M and quarry or nil)
    shoot_at(me, quarry)
  else
    me:go_to(quarry)
  end
end

---@param me dee.Me
---@param kind string
---@param verb string
local function use(me, kind, verb)
  local thing = me:nearby(kind, 45)[1]
  if thing then
    me:queue(thing, verb)
  end
end

---@param me dee.Me
---@return boolean
local function is_signed_up(me)
  return not me.fields.status:find("^District")
end

dee.brain("hunter", {
  interval = 0.4,
  start = "chat",
  think = function(me)
    if me.fields.hunting and me.state ~= "hunt" then
      me:interrupt()
      me:become("hunt")
    end
  end,
  states = {
    chat = {
      enter = function(me)
        use(me, "scoreboard", "read")
      end,
      think = function(me)
        if me:queued() == 0 and dee.random() < 0.6 and sociable.think(me) then
          return dee.random(4) == 1 and "travel" or "queue"
        end
      end,
    },
    travel = {
      enter = function(me)
        me:act(me, "districts")
      end,
      think = function(me)
        sociable.press(me, "change_district")
        return "queue"
      end,
    },
    queue = {
      think = function(me)
        if is_signed_up(me) then
          return "wait"
        elseif me:queued() == 0 then
          use(me, "arch", "play")
        end
      end,
    },
    wait = {
      enter = function(me)
        if dee.random(10) == 1 then
          me:act(me, "leave")
        end
      end,
      think = function(me)
        return not is_signed_up(me) and "chat" or nil
      end,
    },
    hunt = {
      think = function(me)
        if me.fields.hunting then
          hunt(me)
        elseif not is_signed_up(me) then
          return "chat"
        end
      end,
    },
  },
})
