-- Widgets for the screens of this package, and of those that build on it. They use only the theme's colours.

local widgets = { CELL = 52 }

---An item's picture, with its count in the corner.
---@param item Item
---@return dee.Widget
function widgets.picture(item)
  local count = item.count > 1 and { text = tostring(item.count), text_size = 13, heading = true }
  local corner = { column = { count }, align = "end", justify = "end", width = "100%", height = "100%" }
  return { stack = { { model = item, size = 42 }, corner }, size = 44 }
end

---A slot that holds an item, or is empty.
---@param item Item?
---@param keys table the slot's other keys
---@return dee.Widget
function widgets.slot(item, keys)
  keys.slot, keys.size = item or false, widgets.CELL
  if item then
    keys.label, keys.tooltip, keys.content = item:shown_title(), item:shown_title(), { widgets.picture(item) }
  end
  -- A slot with no content would show its label.
  keys.content = keys.content or { { column = {} } }
  return keys
end

---One row of a list.
---@param children dee.Child[]
---@return dee.Widget
function widgets.entry(children)
  return { row = children, gap = 8, padding = { 8, 5 }, align = "center", wrap = true, background = "stripe" }
end

---Text with a lesser line beneath it, taking the room that its neighbours leave.
---@param text string
---@param detail? string
---@return dee.Widget
function widgets.caption(text, detail)
  return {
    column = { text, detail ~= nil and { text = detail, color = "muted", text_size = 13 } },
    grow = true,
  }
end

---@param rows dee.Child[]
---@param if_empty string
---@return dee.Widget
function widgets.list(rows, if_empty)
  if #rows == 0 then
    return { text = if_empty, color = "muted" }
  end
  return #rows > 5 and { scroll = rows, gap = 4, height = 280 } or { column = rows, gap = 4 }
end

return widgets
