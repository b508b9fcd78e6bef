-- What a ranger can carry. Each is a field of that name, and has an icon of that name.

local goods = {
  ORDER = { "wood", "stone", "hides", "arrows", "berries", "meat", "stew" },
  TOOLS = { "axe", "pick" },
  LABELS = {
    wood = dee.text("wood"),
    stone = dee.text("stone"),
    hides = dee.text("hides"),
    arrows = dee.text("arrows"),
    berries = dee.text("berries"),
    meat = dee.text("meat"),
    stew = dee.text("stew"),
    axe = dee.text("axe"),
    pick = dee.text("pick"),
  },
}

---@param kind string
---@param size number
---@param color string
---@return dee.Widget
function goods.icon(kind, size, color)
  return { image = "ui/" .. kind .. ".png", size = size, color = color, tooltip = goods.LABELS[kind] }
end

return goods
