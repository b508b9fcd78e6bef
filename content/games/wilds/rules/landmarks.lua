-- The camp, and the places that are worth the journey.

local map = require("lib.map")

---@class Beacon: dee.Class
---@field lit boolean
---@field visitors table<dee.Entity, boolean>
local Beacon = dee.class("Beacon", {
  extends = "Building",
  fields = { lit = { default = false, see = "all" }, visitors = { default = {} } },
})

Beacon:verb("kindle", {
  label = "Tend the flame",
  key = "E",
  duration = 2,
  animation = "use",
  when = function(self, actor)
    return not self.visitors[actor], "You have tended this one."
  end,
  run = function(self, actor)
    self.lit, self.visitors[actor] = true, true
    actor.beacons = actor.beacons + 1
    actor.look:play({ together = { { clip = "cheer" }, { sound = "kindle.wav" } } })
    self:reward(actor)
  end,
})

---@param ranger Ranger
function Beacon:reward(ranger)
  ranger:tell(dee.text("That makes {n} for you, and the keeper's chest is full.", { n = ranger.beacons }))
  ranger:gain({ arrows = 12, meat = 2 })
end

dee.entity("beacon", {
  conceptual = "Beacon",
  dynamic = { kind = "fixed", shape = { cylinder = { 2, 12 } } },
  visual = {
    model = "beacon.glb",
    offset = { 0, -6, 0 },
    states = {
      {
        field = "lit",
        look = {
          parts = { fire = { model = "flame.glb", offset = { 0, 5.8, 0 }, scale = 4 } },
          light = { color = "#ffa850", range = 40, strength = 8, offset = { 0, 9, 0 }, flicker = 0.3 },
        },
      },
    },
  },
})

---@class Lighthouse: Beacon
local Lighthouse = dee.class("Lighthouse", { extends = "Beacon" })

---@param ranger Ranger
function Lighthouse:reward(ranger)
  ranger:give_wings()
  ranger:tell("A cloak of gull feathers hangs by the lamp. Jump again in the air, and hold G to glide.")
  local tower = dee.poses().target.position
  ranger.body:move_to(tower + dee.vector(0, 19.1, 3))
  dee.camera(ranger):play({
    { to = tower + dee.vector(30, 5, 30), look_at = tower + dee.vector(0, 14, 0), seconds = 1 },
    { to = tower + dee.vector(-14, 24, 18), seconds = 3 },
  })
end

dee.entity("lighthouse", {
  conceptual = "Lighthouse",
  dynamic = { kind = "fixed", shape = { cylinder = { 5, 36 } } },
  visual = { model = "lighthouse.glb", offset = { 0, -18, 0 } },
})

---@class Signpost: dee.Class
local Signpost = dee.class("Signpost")

Signpost:verb("read", {
  key = "E",
  run = function(_, actor)
    actor:show({
      title = "The Wilds",
      text = dee.text(
        "The lighthouse is {bearing}. Borrow a boat, the cart or the pony.",
        { bearing = map.bearing(map.CAMP, map.LIGHTHOUSE) }
      ),
      rows = {
        "Chop trees, quarry boulders and pick berries.",
        "Make tools at the workbench, and stew at any fire.",
        "Deer bolt unless you sneak. Draw the bow fully for a far shot.",
        "Level some ground away from the camp, and build a cabin on it.",
        "Old beacons stand on the hills, and their chests are full.",
      },
    })
  end,
})

dee.entity("signpost", {
  conceptual = "Signpost",
  dynamic = { kind = "fixed", shape = { cylinder = { 0.2, 1.6 } } },
  visual = { model = "signpost.glb", offset = { 0, -0.8, 0 } },
})

dee.entity("tent", {
  conceptual = "Building",
  dynamic = { kind = "fixed", shape = { cylinder = { 1.8, 3 } } },
  visual = { model = "tent.glb", offset = { 0, -1.5, 0 } },
})

---@class Keg: dee.Class
local Keg = dee.class("Keg")

Keg:verb("lift", {
  key = "E",
  when = function(self, actor)
    return not (actor.burden or self.body:carrier()), "Someone's hands are full."
  end,
  run = function(self, actor)
    actor.burden = self
    self.body:attach(actor, { offset = { 0, 1.4, 0 } })
    actor:tell("Press Q to throw it.")
  end,
})

dee.entity("keg", {
  conceptual = "Keg",
  dynamic = { kind = "mobile", shape = { box = { 0.62, 0.8, 0.62 } }, mass = 25, friction = 0.9 },
  visual = { model = "keg.glb", offset = { 0, -0.4, 0 } },
})
