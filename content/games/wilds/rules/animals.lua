-- Deer and hares, which are hunted. What they want is in brains/animals.lua.

local CARCASS_S = 300

---@class Prey: dee.Class
---@field hides integer
---@field meat integer
---@field fallen boolean
local Prey = dee.class("Prey", {
  fields = {
    hides = { type = "integer", default = 1 },
    meat = { type = "integer", default = 1 },
    fallen = { default = false, see = "all" },
  },
})

function Prey:on_shot()
  if not self.fallen then
    self.fallen = true
    self.body:set({ speed = 0, swim = 0, jump = 0 })
    self.look:sound("thud.wav")
    self:after(CARCASS_S, "rot")
  end
end

function Prey:rot()
  self:destroy()
end

Prey:verb("skin", {
  key = "E",
  duration = 1.5,
  exclusive = true,
  animation = "plant",
  when = function(self)
    return self.fallen, "It is not done with its skin."
  end,
  run = function(self, actor)
    actor:gain({ hides = self.hides, meat = self.meat })
    self:destroy()
  end,
})

dee.entity("deer", {
  conceptual = "Prey",
  brain = "prey",
  fields = { hides = 2, meat = 2 },
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.6, 1.5 } },
    speed = 1.4,
    modes = { bolt = { speed = 8.5 } },
  },
  visual = {
    model = "deer.glb",
    offset = { 0, -0.75, 0 },
    scale = 1.15,
    gaits = { idle = 0, walk = 1.4, run = 7 },
    states = { { field = "fallen", play = "die" } },
  },
})

dee.entity("hare", {
  extends = "deer",
  fields = { hides = 1, meat = 1 },
  dynamic = { shape = { capsule = { 0.35, 0.8 } }, speed = 1.2, modes = { bolt = { speed = 6 } } },
  visual = { model = "hare.glb", offset = { 0, -0.4, 0 }, scale = 1.1, color = "#b08a5e" },
})
