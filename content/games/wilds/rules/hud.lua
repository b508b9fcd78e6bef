-- The pack, the compass and the maps. The client moves the maps and follows the counts, with no redraw.

local goods = require("lib.goods")
local map = require("lib.map")

local MARKS = {
  { at = map.CAMP, image = "ui/camp.png", color = "text", label = "Camp" },
  { at = map.LIGHTHOUSE, image = "ui/lighthouse.png", color = "accent", label = "Lighthouse" },
  { every = "beacon", image = "ui/flame.png", color = "#ffd463", label = "Beacon" },
}
local NEARBY = { { every = "Ranger", color = "#7fd8ff" }, { every = "Prey", color = "#e8c79a" } }
table.move(MARKS, 1, #MARKS, #NEARBY + 1, NEARBY)

dee.screen("compass", {
  anchor = "top",
  draw = function()
    local vigour =
      { meter = true, field = "vigour", max = 100, color = "accent", height = 4, tooltip = "Vigour" }
    return { column = { { compass = true, marks = MARKS }, vigour }, width = 340, gap = 2, align = "stretch" }
  end,
})

dee.screen("minimap", {
  anchor = "top_right",
  draw = function()
    return { minimap = 90, marks = NEARBY, size = 140, radius = 70, border = "text" }
  end,
})

dee.screen("pack", {
  anchor = "top_left",
  draw = function(ranger)
    local rows = {}
    for index, kind in ipairs(goods.ORDER) do
      local count = { text = "", field = kind, heading = true, text_size = 18 }
      rows[index] = { row = { goods.icon(kind, 20, "text"), count }, gap = 8, align = "center" }
    end
    for _, tool in ipairs(goods.TOOLS) do
      rows[#rows + 1] = ranger[tool] > 0 and goods.icon(tool, 20, "accent") or nil
    end
    return { column = rows, gap = 3, padding = { 10, 8 }, align = "start", background = "panel" }
  end,
})

dee.screen("map", {
  title = "Map",
  draw = function()
    local key = {}
    for index, mark in ipairs(MARKS) do
      key[index] = { row = { { image = mark.image, color = mark.color, size = 18 }, mark.label }, gap = 4 }
    end
    return { column = { { minimap = 400, marks = MARKS, size = 340 }, { row = key, gap = 14 } }, gap = 8 }
  end,
})
