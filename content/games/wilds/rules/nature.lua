-- What is gathered. Trees and boulders go for good, and berries grow back.

local FALL_S = 1.2
local REGROW_S = 180
local TOOL_BONUS = 2

---@class Tree: dee.Class
---@field wood integer
---@field falling boolean
local Tree = dee.class("Tree", {
  fields = { wood = { type = "integer", default = 4 }, falling = { default = false } },
})

Tree:verb("chop", {
  key = "E",
  duration = 2.4,
  exclusive = true,
  animation = { together = { { clip = "attack" }, { { wait = 0.3 }, { sound = "chop.wav" } } } },
  when = function(self)
    return not self.falling, "Stand clear!"
  end,
  run = function(self, actor)
    self.falling = true
    actor:gain({ wood = self.wood + (actor.axe > 0 and TOOL_BONUS or 0) })
    dee.camera(actor):play({ { wait = FALL_S }, { shake = 0.12 } })
    self.look:play({
      together = {
        { sound = "timber.wav" },
        { turn = 25, axis = { 1, 0, 0 }, seconds = FALL_S + 0.2 },
        { move = { 0, -3, 1 }, seconds = FALL_S + 0.2 },
        { particles = { color = "#7fae4a", count = 40, size = 0.25, gravity = 3, offset = { 0, 3, 0 } } },
      },
    })
    self:after(FALL_S, "fall")
  end,
})

function Tree:fall()
  self:destroy()
end

dee.entity("fir", {
  conceptual = "Tree",
  dynamic = { kind = "fixed", shape = { cylinder = { 0.4, 4 } } },
  visual = { model = "fir.glb", offset = { 0, -2, 0 } },
})
dee.entity("birch", { extends = "fir", fields = { wood = 3 }, visual = { model = "birch.glb" } })
dee.entity("beech", { extends = "fir", fields = { wood = 6 }, visual = { model = "beech.glb" } })

---@class Boulder: dee.Class
local Boulder = dee.class("Boulder")

Boulder:verb("quarry", {
  key = "E",
  duration = 3,
  exclusive = true,
  animation = { together = { { clip = "attack" }, { { wait = 0.3 }, { sound = "quarry.wav" } } } },
  run = function(self, actor)
    actor:gain({ stone = 4 + (actor.pick > 0 and TOOL_BONUS or 0) })
    self:destroy()
  end,
})

dee.entity("boulder", {
  conceptual = "Boulder",
  dynamic = { kind = "fixed", shape = { cylinder = { 1.1, 1.2 } } },
  visual = { model = "boulder.glb", offset = { 0, -0.6, 0 } },
})

---@class Bush: dee.Class
---@field ripe boolean
local Bush = dee.class("Bush", { fields = { ripe = { default = true, see = "all" } } })

Bush:verb("pick", {
  key = "E",
  duration = 1,
  exclusive = true,
  animation = { together = { { clip = "use" }, { sound = "rustle.wav" } } },
  when = function(self)
    return self.ripe, "It has been picked bare."
  end,
  run = function(self, actor)
    self.ripe = false
    self:after(REGROW_S, "ripen")
    actor:gain({ berries = 3 })
  end,
})

function Bush:ripen()
  self.ripe = true
end

dee.entity("bush", {
  conceptual = "Bush",
  visual = {
    label = "bilberry bush",
    model = "bush.glb",
    states = { { field = "ripe", look = { parts = { berries = { model = "berries.glb" } } } } },
  },
})

dee.entity("lupins", { visual = { model = "lupins.glb" } })
dee.entity("reeds", { visual = { model = "reeds.glb" } })
