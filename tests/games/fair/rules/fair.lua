-- A game that uses every part of the rules' API, and notes what it hears on the visitor or on the thing.

local Noter = dee.class("Noter", { fields = { notes = { default = {} } } })

function Noter:note(...)
  table.insert(self.notes, table.concat({ ... }, " "))
end

function Noter:answered(result)
  self:note(result.ok and "ok" or result.reason)
end

local Visitor = dee.class("Visitor", {
  extends = "Noter",
  fields = { hunger = { default = 50, min = 0, max = 100, see = "owner" } },
})

function Visitor:on_fire()
  self:note("fired")
end

function Visitor:heard(_, choice, extra)
  if choice == "Never" then
    dee.refuse("Think again.")
  end
  self:note(choice, extra)
end

dee.entity("visitor", {
  conceptual = "Visitor",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } },
  visual = { color = "#3d74d6" },
})

local Thing = dee.class("Thing", {
  extends = "Noter",
  fields = { weight = { default = 1, see = "all" }, secret = { default = "s", see = "owner" } },
})

Thing:verb("take", {
  run = function(self, actor)
    self:put_in(actor)
  end,
})

Thing:verb("throw", {
  range = "holder",
  run = function(self, actor)
    self:drop({ at = actor, offset = { 0, 1, -1 } })
    self.body:set_velocity({ 0, 0, -10 })
  end,
})

local function timed(keys)
  for _, handler in ipairs({ "start", "run", "interrupted" }) do
    keys[handler] = function(_, actor, _, actors)
      actor:note(handler, #actors)
    end
  end
  return keys
end

Thing:verb("polish", timed({ duration = 2, exclusive = true, animation = { turn = 10, seconds = 1 } }))
Thing:verb("lift", timed({ duration = 2, actors = 2 }))

dee.entity("ball", {
  conceptual = "Thing",
  dynamic = { kind = "mobile", shape = { ball = 0.2 } },
  visual = { color = "#ffffff" },
})
dee.entity("post", {
  conceptual = "Thing",
  dynamic = { kind = "fixed", shape = { box = { 1, 2, 1 } } },
  visual = { color = "#808080" },
})

local Mat = dee.class("Mat", { extends = "Noter" })

function Mat:on_enter(other)
  self:note("enter", other.type)
end

function Mat:on_leave(other)
  self:note("leave", other.type)
end

dee.entity("mat", { conceptual = "Mat", dynamic = { kind = "sensor", shape = { box = { 1, 1, 1 } } } })

local Dart = dee.class("Dart", {})

function Dart.on_hit(_, other, hit)
  hit.shooter:note("hit", other and other.type or "ground")
end

dee.entity("dart", { conceptual = "Dart", dynamic = { kind = "projectile", shape = { ball = 0.05 } } })
