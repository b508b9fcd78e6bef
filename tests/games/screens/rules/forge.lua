local Smith = dee.class("Smith", { fields = { iron = { default = 2, min = 0, see = "owner" } } })
dee.entity(
  "smith",
  { conceptual = "Smith", dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } } }
)

dee.class("Sword", { fields = { edge = { default = 1 } } })
dee.entity("sword", { conceptual = "Sword" })

local Forge = dee.class("Forge", { fields = { made = { default = 0 } } })
dee.entity("forge", {
  conceptual = "Forge",
  dynamic = { kind = "fixed", shape = { box = { 1, 1, 1 } } },
  visual = { color = "#444444", sign = "tally" },
})

function Smith:on_join()
  dee.open(self, "purse")
end

Forge:verb("use", {
  run = function(self, actor)
    dee.open(actor, "forge", self)
    dee.camera(actor):set({ mode = "top" })
  end,
})

Forge:verb("make", {
  args = { name = { type = "string", max_length = 20 } },
  run = function(self, actor, args)
    if actor.iron == 0 then
      dee.refuse(dee.text("{who} has no iron.", { who = actor }))
    end
    actor.iron, self.made = actor.iron - 1, self.made + 1
    local sword = dee.spawn("sword")
    sword.look:set({ label = args.name })
    sword:put_in(self)
  end,
})

-- The swords are inside the forge, so only the screen shows them to a player.
Forge:verb("weld", {
  args = { onto = { type = "entity" }, dragged = { type = "entity" } },
  run = function(_, _, args)
    args.onto.edge = args.onto.edge + args.dragged.edge
    args.dragged:destroy()
  end,
})

dee.screen("forge", {
  title = "Forge",
  draw = function(_, forge)
    local slots = {}
    for _, sword in ipairs(forge:contents()) do
      slots[#slots + 1] = { slot = sword, verb = "weld", args = { onto = sword }, content = { sword.edge } }
    end
    return {
      column = { { grid = slots, columns = 4 }, { input = "name" }, { button = "Make", verb = "make" } },
    }
  end,
})

dee.screen("purse", {
  anchor = "top_right",
  draw = function(avatar)
    return dee.text("{n} ingot", { n = avatar.iron }, "{n} ingots")
  end,
})

dee.screen("tally", {
  draw = function(_, forge)
    return dee.text("{n} made", { n = forge.made })
  end,
})
