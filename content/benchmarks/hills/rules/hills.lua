-- Laid over the crowd: players among houses and trees on walled hills.
local side = dee.data.square.side.metres

---@class Hiker: Walker
local Hiker = dee.class("Hiker", { extends = "Walker" })

--- Starts each player somewhere else, so that the square is evenly filled at once.
function Hiker:on_join()
  local span = side - 2
  local at = { (dee.random() - 0.5) * span, 0, (dee.random() - 0.5) * span }
  self.body:move_to({ at = at, on_ground = true }, "moved")
end

--- Tries again if a house or a tree was in the way.
---@param result dee.Result
function Hiker:moved(result)
  if not result.ok then
    self:on_join()
  end
end

dee.entity("hiker", { extends = "walker", conceptual = "Hiker" })

dee.entity("high_wall", {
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
