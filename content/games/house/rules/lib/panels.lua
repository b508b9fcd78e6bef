-- What a player reads about residents.

local panels = {}

---@param amount number from 0 to 100
---@return string
local function color_for(amount)
  return amount < 30 and "#e5645a" or amount < 55 and "#f2c14e" or "#6fcf97"
end

---@param text string
---@param amount number from 0 to 100
---@return dee.Row
local function meter(text, amount)
  return { text = text, color = color_for(amount), meter = { value = amount, max = 100 } }
end

---@param resident Resident
---@return string?
local function wish_of(resident)
  local wish = resident.wish and dee.type(resident.wish)
  return wish and ("%s wishes for a new %s."):format(resident.called, wish.label:lower())
end

---@param resident Resident
---@return dee.Panel
function panels.resident(resident)
  local rows = {}
  for need, row in pairs(dee.data.needs) do
    table.insert(rows, meter(row.label, resident[need]))
  end
  for name, feeling in pairs(resident:present_feelings()) do
    table.insert(rows, { text = name, detail = ("%+.0f"):format(feeling.amount) })
  end
  for other in pairs(resident.bonds) do
    if other:exists() then
      table.insert(rows, { text = other.called, detail = resident:standing(other) })
    end
  end
  local _, mood = resident:mood()
  local nature = ("Is %s, and feels %s. "):format(table.concat(resident.traits, " and "), mood)
  return { title = resident.called, text = nature .. (wish_of(resident) or ""), rows = rows }
end

---@param home Home
---@return dee.Panel
function panels.household(home)
  local rows = {}
  for _, resident in ipairs(home:residents()) do
    local mood, word = resident:mood()
    local row = meter(resident.called, mood)
    row.detail = word
    row.buttons = {
      { label = "Direct", entity = resident, verb = "choose" },
      { label = "More", entity = resident, verb = "ask_after" },
    }
    table.insert(rows, row)
    rows[#rows + 1] = wish_of(resident)
  end
  local text = ("Their mood earns you %d coins a minute."):format(home:wage())
  return { title = ("%s, day %d"):format(home.address, home:day()), text = text, rows = rows }
end

return panels
