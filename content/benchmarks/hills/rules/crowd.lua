-- Players among houses and trees on walled hills. `dee bench crowd` sizes the square in data/square.csv.
local side = dee.data.square.side.metres

---@class Walker: dee.Entity
---@field waves integer
local Walker = dee.class("Walker", {
  fields = {
    waves = { type = "integer", default = 0, see = "owner" },
  },
})

--- Starts each player somewhere else, so that the square is evenly filled at once.
function Walker:on_join()
  local span = side - 2
  local at = { (dee.random() - 0.5) * span, 0, (dee.random() - 0.5) * span }
  self.body:move_to({ at = at, on_ground = true }, "moved")
end

--- Tries again if a house or a tree was in the way.
---@param result dee.Result
function Walker:moved(result)
  if not result.ok then
    self:on_join()
  end
end

Walker:verb("wave", {
  range = "self",
  ---@param self Walker
  run = function(self)
    self.waves = self.waves + 1
  end,
})

dee.entity("walker", {
  conceptual = "Walker",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = 4 },
  visual = { color = "#d97706" },
})

dee.entity("wall", {
  dynamic = { kind = "fixed", shape = { box = { side + 2, 50, 1 } } },
  visual = { color = "#78716c" },
})

dee.entity("house", {
  dynamic = { kind = "fixed", shape = { box = { 6, 4, 5 } } },
  visual = { color = "#b59a6a" },
})

dee.entity("tree", {
  dynamic = { kind = "fixed", shape = { cylinder = { 0.4, 8 } } },
  visual = { color = "#2f5d3a" },
})
