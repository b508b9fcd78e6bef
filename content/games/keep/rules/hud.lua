-- The HUD, and the sign over the hall of fame. Numbers follow fields, so a wound or a coin redraws nothing.

local SCROLL = { image = "ui/scroll.png", slice = 14, width = 12 }
local PANEL = { image = "ui/panel.png", slice = 20, width = 16 }
local SEPIA, RUBRIC = "#3a2210", "#8f1d22"

---@param icon string
---@param field string
---@param tooltip string
---@return dee.Widget
local function tally(icon, field, tooltip)
  local count = { text = "", field = field, heading = true, text_size = 20 }
  return { row = { { image = icon, size = 20 }, count }, gap = 4, align = "center", tooltip = tooltip }
end

dee.screen("arms", {
  anchor = "top_left",
  draw = function()
    local tallies = {
      tally("ui/coin.png", "coins", "Coins"),
      tally("ui/renown.png", "renown", "Renown"),
      { text = "", field = "ammo", color = "muted", tooltip = "Rounds" },
    }
    local health = { meter = true, field = "health", max = "max_health", label = "Health", color = "#c8302f" }
    return {
      row = {
        { image = "ui/crest.png", size = 54 },
        { column = { health, { row = tallies, gap = 12, align = "center" } }, gap = 4, width = 160 },
      },
      gap = 8,
      padding = { 16, 12 },
      align = "center",
      frame = PANEL,
    }
  end,
})

dee.screen("errand", {
  anchor = "right",
  draw = function(knight)
    if knight.task == "" then
      return nil
    end
    return {
      column = {
        { text = "Your quest", heading = true, text_size = 20, color = RUBRIC },
        { text = "", field = "shown_task", text_size = 14, color = SEPIA },
      },
      width = 170,
      padding = { 18, 16 },
      frame = SCROLL,
    }
  end,
})

dee.screen("champions", {
  draw = function()
    local lines, best =
      { { text = "Hall of fame", heading = true, color = RUBRIC } }, dee.find("hall_of_fame").best
    for rank = 1, math.min(#best, 3) do
      local name = best[rank].player:exists() and best[rank].player or dee.text("Someone")
      table.insert(lines, { text = dee.text("{rank}. {name}", { rank = rank, name = name }), color = SEPIA })
    end
    return { column = lines, align = "center", padding = { 18, 14 }, frame = SCROLL }
  end,
})
