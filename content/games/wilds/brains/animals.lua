-- Animals graze. Deer and hares bolt from a ranger, who can get much nearer by sneaking.

local SHY_M, SHY_OF_SNEAKS_M = 16, 5
local FRIGHT_S = 4

---@param me dee.Me
local function graze(me)
  if not me.moving and dee.random() < 0.1 then
    me:wander(8)
  end
end

---@param me dee.Me
---@return dee.Seen?
local function threat(me)
  for _, ranger in ipairs(me:nearby("Ranger", SHY_M)) do
    if ranger.distance < (ranger.modes.sneak and SHY_OF_SNEAKS_M or SHY_M) and me:sees(ranger) then
      return ranger
    end
  end
end

dee.brain("prey", {
  think = function(me)
    if me.fields.fallen then
      me:interrupt()
      me:release("bolt")
      return
    end
    local ranger = threat(me)
    if ranger then
      me.memory.danger, me.memory.calm_at = ranger.position, dee.now() + FRIGHT_S
    end
    if dee.now() < (me.memory.calm_at or 0) then
      me:hold("bolt")
      me:flee(me.memory.danger)
    else
      me:release("bolt")
      graze(me)
    end
  end,
})

-- A tame horse waits where it is left.
dee.brain("horse", {
  interval = 1,
  think = function(me)
    if me.fields.tame then
      me:interrupt()
      me:release("amble")
    else
      me:hold("amble")
      graze(me)
    end
  end,
})
