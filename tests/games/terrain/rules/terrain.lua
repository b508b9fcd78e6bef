local Walker = dee.class("Walker", { fields = { swimming = { default = false } } })

---@param name string
---@param on boolean
function Walker:on_mode(name, on)
  if name == "swim" then
    self.swimming = on
  end
end

Walker:verb("heap", {
  range = "self",
  args = { height = { default = 2 } },
  run = function(self, _, args)
    self.world:sculpt({ at = dee.poses().actor.position, radius = 8, raise = args.height })
    if args.height > 5 then
      dee.refuse("That is too high.")
    end
  end,
})

local Tree = dee.class("Tree", {})

Tree:verb("fell", {
  run = function(self)
    self:destroy()
  end,
})

dee.entity("walker", {
  conceptual = "Walker",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } },
  visual = { color = "#3d74d6" },
})
dee.entity("tree", {
  conceptual = "Tree",
  dynamic = { kind = "fixed", shape = { cylinder = { 0.3, 6 } } },
  visual = { color = "#2f6b2f" },
})
dee.entity("crate", {
  dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } } },
  visual = { color = "#a16207" },
})
dee.entity("stone", {
  dynamic = { kind = "fixed", shape = { box = { 1, 2, 1 } } },
  visual = { color = "#777777" },
})
