---@class Tree: dee.Class
---@field fruit string a row of data/fruit.csv
---@field ripe boolean
---@field ripens_in number seconds
local Tree = dee.class("Tree", {
  fields = {
    fruit = { default = "apple" },
    ripe = { default = true, see = "all" },
    ripens_in = { default = 10, min = 1 },
  },
})

Tree:verb("pick", {
  label = "Pick the fruit",
  when = function(self)
    return self.ripe, "Nothing is ripe yet."
  end,
  run = function(self, actor)
    actor.score = actor.score + dee.data.fruit[self.fruit].points
    actor:tell("Your score is " .. actor.score .. ".")
    self.ripe = false
    self:after(self.ripens_in, "ripen")
  end,
})

function Tree:ripen()
  self.ripe = true
end

dee.entity("tree", {
  conceptual = "Tree",
  dynamic = {
    kind = "fixed",
    shape = { compound = { { cylinder = { 0.25, 3 } }, { ball = 1.3, at = { 0, 2, 0 } } } },
  },
  visual = { color = "#4f8f45" },
})
