-- Bunnies and carrots. What a bunny wants is in brains/bunny.lua; the rules hear of it only when it eats.

local FADE_S = 0.8

---@class Bunny: dee.Class
---@field hunt Hunt? none for the lodge's pets
---@field caught boolean
local Bunny = dee.class("Bunny", {
  fields = {
    hunt = { type = "entity" },
    caught = { default = false, see = "all" },
  },
})

---@param shooter Hunter
function Bunny:on_shot(shooter)
  if self.caught then
    return
  end
  self.caught = true
  dee.interrupt(self)
  self.body:set({ speed = 0 })
  self:after(FADE_S, "vanish")
  shooter.points = shooter.points + 1
  shooter.look:sound("score.wav")
end

function Bunny:vanish()
  self:destroy()
end

dee.entity("bunny", {
  conceptual = "Bunny",
  brain = "bunny",
  dynamic = { kind = "character", shape = { capsule = { 0.45, 1.1 } }, speed = 4, jump = 0 },
  visual = {
    model = "bunny.glb",
    offset = { 0, -0.55, 0 },
    scale = 1.4,
    color = "#f4efe6",
    gaits = { idle = 0, walk = 1.5, run = 4 },
    states = {
      {
        field = "caught",
        play = {
          together = {
            { sound = "squeak.wav" },
            { clip = "die" },
            { particles = { color = "#ffffff", count = 30, speed = 3, lifetime = 0.6 } },
            { scale = 0.1, seconds = FADE_S },
          },
        },
      },
    },
  },
})

---@class Carrot: dee.Class
---@field planter Hunter
local Carrot = dee.class("Carrot", { fields = { planter = { type = "entity" } } })

Carrot:verb("eat", {
  range = 1.2,
  duration = 2.5,
  exclusive = true,
  when = function(_, actor)
    if actor:is("Bunny") then
      return not actor.caught
    end
    return actor.hunting and actor:is_hurt(), "Leave it for the bunnies, unless you have lost a heart."
  end,
  start = function(self, actor)
    self.look:sound("munch.wav")
    actor.look:play({ clip = actor:is("Bunny") and "eat" or "use", seconds = 2.5 })
  end,
  run = function(self, actor)
    if actor:is("Hunter") then
      actor.hearts = actor.hearts + 1
    elseif actor.hunt then
      actor.hunt:release_bunny()
    end
    if self.planter.world == self.world then
      self.planter.carrots = self.planter.carrots + 1
    end
    self:destroy()
  end,
})

dee.entity("carrot", {
  conceptual = "Carrot",
  dynamic = { kind = "sensor", shape = { box = { 0.5, 0.5, 0.5 } } },
  visual = { model = "carrot.glb", offset = { 0, -0.25, 0 }, scale = 1.5 },
})
