-- Positions in the lodge and on the board, measured from the middle of either.

local layout = {}

local MIDDLE = dee.vector(32, 0, 32)

---@param x number
---@param y number
---@param z number
---@param quarter? integer quarter turns round the middle
---@return dee.Vector
function layout.at(x, y, z, quarter)
  for _ = 1, quarter or 0 do
    x, z = z, -x
  end
  return MIDDLE + dee.vector(x, y, z)
end

return layout
