-- A visitor, and a counter whose verbs use every part of the SDK.

local Visitor = dee.class("Visitor", {
  fields = {
    tally = { type = "integer", default = 0, see = "all" },
    diary = { default = "dear diary", see = "owner" },
  },
})

function Visitor:on_join()
  self:tell("Welcome to the yard.")
end

Visitor:verb("count", {
  range = "self",
  key = "C",
  run = function(self)
    self.tally = self.tally + 1
  end,
})

Visitor:verb("say", {
  range = "self",
  args = { text = { type = "string" } },
  run = function(self, _, args)
    self.look:say(args.text)
  end,
})

Visitor:verb("rest", { range = "self", duration = 600, run = function() end })

Visitor:verb("arm", {
  range = "self",
  run = function(self)
    self.body:arm({ projectile = "pebble" })
  end,
})

local Counter = dee.class("Counter", { fields = { kept = { default = {}, see = "all" } } })

Counter:verb("keep", {
  range = "any",
  args = { spot = { type = "vector" }, who = { type = "entity" }, notes = { type = "table" } },
  run = function(self, _, args)
    self.kept = { across = args.spot.x, spot = args.spot, who = args.who, notes = args.notes }
  end,
})

Counter:verb("rob", {
  range = "any",
  when = function()
    return false, "It is locked."
  end,
  run = function() end,
})

Counter:verb("talk", {
  range = "any",
  run = function(self, actor)
    actor:ask({ title = "Counter", text = "Tea?", choices = { "Yes", "No" } }, self, "answered")
  end,
})

function Counter:answered(visitor, choice)
  visitor:tell("You said " .. choice .. " to " .. self.type .. ".")
end

Counter:verb("browse", {
  range = "any",
  run = function(self, actor)
    local button = { label = "Buy", entity = self, verb = "buy", args = { count = 2 } }
    actor:show({ title = "Shop", rows = { { text = "Cups", buttons = { button } } } })
  end,
})

Counter:verb("buy", {
  range = "any",
  args = { count = { type = "integer", min = 1, max = 5 } },
  run = function(_, actor, args)
    for _ = 1, args.count do
      dee.spawn("cup", { holder = actor })
    end
  end,
})

dee.class("Cup", { fields = { full = { default = true, see = "all" } } })

dee.entity("visitor", {
  conceptual = "Visitor",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } },
  visual = { emotes = { wave = { tint = "#ffffff", seconds = 1 } } },
})
dee.entity("counter", {
  conceptual = "Counter",
  dynamic = { kind = "fixed", shape = { box = { 1, 1, 2 } } },
  visual = { color = "#a06030", label = "Oak counter" },
})
dee.entity("cup", { conceptual = "Cup" })
dee.entity("pebble", { dynamic = { kind = "projectile", shape = { ball = 0.03 } } })
