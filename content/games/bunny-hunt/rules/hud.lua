-- The HUD, and the sign over the high scores. Points and the clock follow fields, with no redraw.

local CARD = { image = "ui/card.png", slice = 22, width = 18 }
local BANNER = { image = "ui/panel.png", slice = 22, width = 18 }
local FADED = "#00000040"

---@param frame table
---@param children dee.Widget[]
---@return dee.Widget
local function sticker(frame, children)
  return { row = children, gap = 6, padding = { 16, 12 }, align = "center", frame = frame }
end

---@param image string
---@param count integer of three
---@param tooltip string
---@return dee.Widget
local function pips(image, count, tooltip)
  local row = {}
  for index = 1, 3 do
    row[index] = { image = image, size = 32, color = index > count and FADED or nil }
  end
  return { row = row, tooltip = tooltip }
end

dee.screen("vitals", {
  anchor = "top_left",
  draw = function(hunter)
    if not hunter.match then
      local best = { text = "Best: {value}", field = "best", heading = true, text_size = 22 }
      return sticker(CARD, { { image = "ui/bunny.png", size = 36 }, best })
    end
    return sticker(CARD, {
      pips("ui/heart.png", hunter.hearts, dee.text("{n} heart", { n = hunter.hearts }, "{n} hearts")),
      pips("ui/carrot.png", hunter.carrots, dee.text("{n} carrot", { n = hunter.carrots }, "{n} carrots")),
    })
  end,
})

dee.screen("clock", {
  anchor = "top",
  draw = function(hunter)
    if not hunter.hunting then
      return sticker(BANNER, { { text = "", field = "status", heading = true, text_size = 22 } })
    end
    local seconds = {
      meter = true,
      field = "seconds_left",
      max = hunter.match.seconds,
      color = "#2fb7e8",
      width = 150,
      height = 22,
    }
    return sticker(BANNER, { { image = "ui/clock.png", size = 36, tooltip = "Time" }, seconds })
  end,
})

dee.screen("scores", {
  anchor = "top_right",
  draw = function(hunter)
    if not hunter.match then
      return nil
    end
    local rows = {}
    for index, rival in ipairs(hunter.match.players) do
      local color = rival.out and "muted" or rival == hunter and "accent" or "text"
      rows[index] = {
        row = {
          { text = dee.text("{name}", { name = rival }), heading = true, color = color, grow = true },
          { image = "ui/bunny.png", size = 24 },
          { text = "", entity = rival, field = "points", heading = true, text_size = 22, color = color },
        },
        gap = 6,
        align = "center",
      }
    end
    return { column = rows, width = 180, padding = { 16, 12 }, align = "stretch", frame = CARD }
  end,
})

dee.screen("podium", {
  draw = function()
    local lines, best =
      { { text = "High scores", heading = true, text_size = 20 } }, dee.find("high_scores").best
    for rank = 1, math.min(#best, 3) do
      local name = best[rank].player:exists() and best[rank].player or dee.text("Someone")
      table.insert(lines, dee.text("{name}: {n}", { name = name, n = best[rank].score }))
    end
    return { column = lines, align = "center", padding = { 16, 12 }, frame = BANNER }
  end,
})
