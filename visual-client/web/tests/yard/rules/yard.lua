local Walker = dee.class("Walker", {
  mixins = { "FreeTalker" },
  fields = { rung = { default = 0 }, counted = { default = 0 } },
})

Walker:verb("count", {
  range = "self",
  key = "K",
  run = function(self)
    self.counted = self.counted + 1
    self:tell(("That makes %d."):format(self.counted))
  end,
})

dee.entity("walker", {
  conceptual = "Walker",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 2, jump = 4 },
  visual = {
    color = "#3d74d6",
    emotes = { greet = { particles = { count = 40, speed = 0.05, lifetime = 30 } } },
    wardrobe = { colors = { "#3d74d6", "#c8443c" } },
  },
})

local Bell = dee.class("Bell")

Bell:verb("ring", {
  range = "any",
  run = function(_, actor)
    actor.rung = actor.rung + 1
  end,
})

dee.entity("bell", {
  conceptual = "Bell",
  dynamic = { kind = "fixed", shape = { box = { 0.8, 1.2, 0.8 } } },
  visual = { color = "#f6c33c" },
})
