-- Names the places on a plot's grid.
--
-- The cell (x, z) is the square metre that starts x and z metres from the plot's corner. A wall stands on a
-- cell's near edge, and runs along "x" or along "z". The ground is storey 0.

local grid = {}

-- The thickness of the slab that carries an upper floor or a roof.
grid.SLAB_M = 0.1
-- From one floor to the next, by default: a `wall` and a slab.
grid.STOREY_M = 2.7

---@param x integer
---@param z integer
---@param storey integer
---@param along? "x"|"z" for an edge
---@return string key such as "3,4", "3,4,x" or, upstairs, "1:3,4"
function grid.key(x, z, storey, along)
  return (storey > 0 and storey .. ":" or "") .. x .. "," .. z .. (along and "," .. along or "")
end

local COLON, ZERO = (":0"):byte(1, 2)

---@param key string
---@return integer storey
function grid.storey_of(key)
  local first, second = key:byte(1, 2)
  return second == COLON and first - ZERO or 0
end

---@param key string
---@return integer x
---@return integer z
---@return integer storey
---@return "x"|"z" along for a cell, it is empty
function grid.parse(key)
  local storey = grid.storey_of(key)
  local x, z, along = key:match("^(%d+),(%d+),?(.?)", storey > 0 and 3 or 1)
  ---@diagnostic disable-next-line: return-type-mismatch
  return tonumber(x), tonumber(z), storey, along
end

---@param number number
---@return integer
function grid.round(number)
  return math.floor(number + 0.5)
end

-- The steps to a cell's four neighbours.
grid.STEPS = { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } }

---@param x integer
---@param z integer
---@param storey integer
---@param step integer[] one of `STEPS`
---@return string key of the edge that this step from the cell crosses
function grid.edge_crossed(x, z, storey, step)
  return grid.key(x + math.max(step[1], 0), z + math.max(step[2], 0), storey, step[1] == 0 and "x" or "z")
end

---@param x integer
---@param z integer
---@param storey integer
---@param along "x"|"z"
---@return string key of the cell on one side of an edge
---@return string key of the cell on the other
function grid.cells_beside(x, z, storey, along)
  local other = along == "x" and grid.key(x, z - 1, storey) or grid.key(x - 1, z, storey)
  return grid.key(x, z, storey), other
end

return grid
