-- Players on a walled square. `dee bench crowd` sizes the square in data/square.csv.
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
  self.body:move_to({ (dee.random() - 0.5) * span, 1, (dee.random() - 0.5) * span })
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

dee.entity("square_wall", {
  dynamic = { kind = "fixed", shape = { box = { side + 2, 3, 1 } } },
  visual = { color = "#78716c" },
})
