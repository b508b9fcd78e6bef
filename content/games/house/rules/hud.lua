-- The HUD: a card for each resident, and the purse. Needs drift, and the client follows them with no redraw.

local CARD = { image = "ui/panel.png", slice = 28, width = 22 }

---@param resident Resident
---@param need string
---@param color string
---@return dee.Widget
local function need_bar(resident, need, color)
  local tooltip = dee.data.needs[need].label
  return {
    meter = true,
    entity = resident,
    field = need,
    max = 100,
    color = color,
    height = 6,
    tooltip = tooltip,
  }
end

---@param host Host
---@param resident Resident
---@return dee.Widget
local function card(host, resident)
  local is_chosen = host.chosen == resident
  local name = { text = resident.called, heading = true, color = is_chosen and "accent" or "text" }
  local bars = { name, need_bar(resident, "hunger", "#f2994a"), need_bar(resident, "energy", "#56a8f5") }
  return {
    button = dee.text("Direct {name}", { name = resident }),
    entity = resident,
    verb = "choose",
    background = is_chosen and "chosen" or "panel",
    padding = { 8, 4 },
    content = {
      {
        row = {
          { model = resident.figure, size = 40 },
          { column = bars, gap = 3, width = 70, align = "stretch" },
        },
        gap = 4,
        align = "center",
      },
    },
  }
end

dee.screen("family", {
  anchor = "top_left",
  draw = function(host)
    local cards = {}
    for index, resident in ipairs(host.plot:residents()) do
      cards[index] = card(host, resident)
    end
    return { column = cards, gap = 4 }
  end,
})

dee.screen("purse", {
  anchor = "top_right",
  draw = function(host)
    return {
      row = {
        { text = host.plot.address, color = "muted" },
        { image = "ui/coin.png", size = 28, tooltip = "Coins" },
        { text = "", field = "coins", heading = true, text_size = 24 },
      },
      gap = 8,
      padding = { 20, 12 },
      align = "center",
      frame = CARD,
    }
  end,
})
