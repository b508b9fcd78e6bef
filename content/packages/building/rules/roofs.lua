-- A roof is a tile for each cell. Each tile slopes to suit its neighbours, so that rooms of any shape, roofed
-- one by one, share one hipped roof.

local cutaway = require("building.cutaway")
local grid = require("building.grid")

-- Further than this from every eave, a roof is flat.
local MOST_RISES = 4

-- A cell's corners, in the order in which a yaw of 90 degrees takes each to the next.
local CORNERS = { { 0, 0 }, { 0, 1 }, { 1, 1 }, { 1, 0 } }

-- By which corners are raised, at a yaw of 0.
local FORMS =
  { ["0000"] = "flat", ["1000"] = "hip", ["1001"] = "slope", ["1010"] = "saddle", ["1101"] = "valley" }

local roofs = {}

---@class PlotRoof: RefundedPiece
---@field rise number metres of height for each metre from the eaves
---@field models table<string, string> by form
---@field corner_rises string what it was last shaped for
local PlotRoof = dee.class("PlotRoof", {
  extends = "RefundedPiece",
  fields = {
    rise = { default = 0.5, min = 0.01 },
    models = { default = {} },
    corner_rises = { default = "" },
  },
})

---@param rises integer[] at each of `CORNERS`
function PlotRoof:slope_to(rises)
  local lowest, raised = math.min(table.unpack(rises)), ""
  for _, rise in ipairs(rises) do
    raised = raised .. rise - lowest
  end
  local yaw = 0
  while not FORMS[raised] do
    raised, yaw = raised:sub(2) .. raised:sub(1, 1), yaw + 90
  end
  local model, base = self.models[FORMS[raised]], grid.SLAB_M / 2
  local part = { model = model, yaw = yaw, offset = { 0, base + lowest * self.rise, 0 } }
  if not model then
    local height = (lowest + 0.5) * self.rise
    part = { shape = { box = { 1, height, 1 } }, offset = { 0, base + height / 2, 0 } }
  end
  self.look:set({ parts = { slope = part } })
end

-- Reshaping looks up every tile's neighbours many times, so it numbers the cells, with this stride.
local ROW = 128
local CELLS_AT_CORNER = { -1, -ROW, -ROW - 1 }
local CORNERS_AROUND = { -1, 1, -ROW - 1, -ROW, -ROW + 1, ROW - 1, ROW, ROW + 1 }

---How many rings of roof surround each corner of the grid, by the number of the cell that starts there.
---@param tiles table<integer, PlotRoof>
---@return table<integer, integer>
local function rises_of(tiles)
  local rises, ring = {}, tiles
  for rise = 1, MOST_RISES do
    local inner = {}
    for place in pairs(ring) do
      local is_inner = true
      for _, step in ipairs(rise == 1 and CELLS_AT_CORNER or CORNERS_AROUND) do
        is_inner = is_inner and ring[place + step] ~= nil
      end
      if is_inner then
        inner[place], rises[place] = true, rise
      end
    end
    ring = inner
  end
  return rises
end

---@param plot Plot
function roofs.reshape(plot)
  local tiles = {}
  for key, tile in pairs(plot.roof_tiles) do
    local x, z, storey = grid.parse(key)
    tiles[(storey * ROW + z) * ROW + x] = tile:exists() and tile or nil
  end
  local rises = rises_of(tiles)
  for place, tile in pairs(tiles) do
    local corners = {}
    for index, corner in ipairs(CORNERS) do
      corners[index] = rises[place + corner[1] + corner[2] * ROW] or 0
    end
    if tile.corner_rises ~= table.concat(corners) then
      tile.corner_rises = table.concat(corners)
      tile:slope_to(corners)
    end
  end
end

dee.entity("plot_roof", {
  conceptual = "PlotRoof",
  dynamic = { kind = "fixed", shape = { box = { 1, grid.SLAB_M, 1 } } },
  visual = {
    label = "Roof",
    color = "#a8553c",
    shape = { box = { 1.3, grid.SLAB_M, 1.3 } },
    states = cutaway.states(),
  },
})

return roofs
