-- Wildlife, monsters, guards and villagers. A brain is a client: it sees what a player would, and can only
-- ask.

local senses = require("lib.senses")

local SIGHT_M, LEASH_M = 8, 20

---@param me dee.Me
local function graze(me)
  senses.potter(me, 5, 0.12)
  if not me.moving and dee.random() < 0.15 then
    me:emote("graze")
  end
end

---@param me dee.Me
---@param noise dee.Noise
local function bolt(me, noise)
  me:flee(noise.position)
end

dee.brain("grazer", { interval = 1, think = graze })

dee.brain("shy_grazer", {
  interval = 1,
  on_noise = bolt,
  think = function(me)
    graze(me)
    local knight = me:nearby("Knight", 5)[1]
    if knight then
      me:flee(knight.position)
    end
  end,
})

dee.brain("prowler", {
  start = "lurk",
  states = {
    lurk = {
      think = function(me)
        senses.potter(me, 3, 0.06)
        return senses.foe(me, "Knight", SIGHT_M) and "hunt" or nil
      end,
      on_noise = function(me, noise)
        me:go_to(noise.position)
        return "hunt"
      end,
    },
    hunt = {
      think = function(me)
        local prey = not me.fields.dead and senses.foe(me, "Knight", 2 * SIGHT_M)
        if senses.distance(me, senses.home(me)) > LEASH_M or not (prey or me.moving) then
          return "slink_home"
        elseif prey then
          senses.attack(me, prey)
        end
      end,
    },
    slink_home = {
      enter = function(me)
        me:go_to(senses.home(me))
      end,
      think = function(me)
        return not me.moving and "lurk" or nil
      end,
    },
  },
})

dee.brain("guard", {
  interval = 1,
  think = function(me)
    local monster, beat = senses.foe(me, "Monster", 12), me.fields.beat
    if monster then
      senses.attack(me, monster)
    elseif not me.moving and dee.random() < 0.2 then
      me.memory.leg = (me.memory.leg or 0) % #beat + 1
      me:go_to(senses.place(beat[me.memory.leg]) + { dee.random(-4, 4), 0, 4 })
    end
  end,
  on_noise = function(me, noise)
    me:go_to(noise.position)
  end,
})

dee.brain("villager", {
  interval = 2,
  think = function(me)
    if me:queued() > 0 or dee.random() < 0.6 then
      return
    end
    local whims = { thirst = dee.random(), fun = dee.random(), duty = dee.random() }
    local best = me:options({ needs = whims, falloff = 40 })[1]
    if best then
      me:queue(best.entity, best.verb)
    end
  end,
})

-- It challenges whoever walks into it. The battle then chooses its moves.
dee.brain("champion", {
  interval = 1,
  think = function(me)
    if me.fields.battle or me.fields.dead then
      return
    end
    local knight = senses.foe(me, "Knight", 2.5)
    if knight then
      me:act(knight, "challenge")
    else
      senses.potter(me, 3, 0.15)
    end
  end,
})
