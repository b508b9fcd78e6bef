-- A bunny potters about, goes for the nearest carrot, and bolts from shots and from hunters who come close.

local SMELL_M = 22
local SHY_M = 4
local FRIGHT_S = 2.5

---@param me dee.Me
---@param position dee.Vector
---@return string state
local function take_fright(me, position)
  me.memory.danger, me.memory.calm_at = position, dee.now() + FRIGHT_S
  me:interrupt()
  me:flee(position)
  return "bolt"
end

---@param me dee.Me
---@return string? state
local function watch_for_hunters(me)
  local hunter = me:nearby("Hunter", SHY_M)[1]
  return hunter and me:sees(hunter) and take_fright(me, hunter.position) or nil
end

---@param me dee.Me
---@return string? state
local function potter(me)
  if me:nearby("Carrot", SMELL_M)[1] then
    return "feed"
  elseif not me.moving and dee.random() < 0.25 then
    me:wander(8)
  end
end

dee.brain("bunny", {
  interval = 0.3,
  start = "potter",
  on_noise = function(me, noise)
    if noise.tag == "shot" then
      me:become(take_fright(me, noise.position))
    end
  end,
  states = {
    potter = {
      think = function(me)
        return watch_for_hunters(me) or potter(me)
      end,
    },
    feed = {
      enter = function(me)
        me:queue(me:nearby("Carrot", SMELL_M)[1], "eat")
      end,
      think = function(me)
        return watch_for_hunters(me) or (me:queued() == 0 and "potter" or nil)
      end,
    },
    bolt = {
      think = function(me)
        if dee.now() > me.memory.calm_at then
          return "potter"
        elseif not me.moving then
          me:flee(me.memory.danger)
        end
      end,
    },
  },
})
