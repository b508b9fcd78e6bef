-- The menu of phrases. A phrase's `menu` is a path such as "Battle/Tactics", in which each part is a submenu.

local phrases = {}

---@param talker Talker
---@param key string|integer
---@return dee.Button
local function say_button(talker, key)
  return { label = "Say", entity = talker, verb = "say_phrase", args = { phrase = tostring(key) } }
end

---A sheet with no menus is shown as a plain panel.
---@param talker Talker
function phrases.show(talker)
  local rows = {}
  for key, phrase in pairs(dee.data.phrases) do
    if phrase.menu then
      return dee.open(talker, "phrase_menu", "")
    elseif talker:knows_phrase(phrase) then
      table.insert(rows, { text = phrase.text, buttons = { say_button(talker, key) } })
    end
  end
  talker:show({ title = "Say", rows = rows })
end

---@param phrase table
---@param menu string a path that ends in "/", or "" for the top
---@return string? rest of the phrase's path, if it is within that menu
local function below(phrase, menu)
  local path = phrase.menu and phrase.menu .. "/" or ""
  return path:sub(1, #menu) == menu and path:sub(#menu + 1) or nil
end

---@param menu string whatever a client named
---@return string menu the same, or the top if the sheet has no such menu
function phrases.menu_named(menu)
  for _, phrase in pairs(dee.data.phrases) do
    if menu:sub(-1) == "/" and below(phrase, menu) then
      return menu
    end
  end
  return ""
end

dee.screen("phrase_menu", {
  title = function(_, menu)
    return menu:match("([^/]+)/$") or "Say"
  end,
  draw = function(talker, menu)
    local menus, lines, listed = {}, {}, {}
    for key, phrase in dee.rows(dee.data.phrases) do
      local rest = talker:knows_phrase(phrase) and below(phrase, menu)
      local name = rest and rest:match("^[^/]+")
      if rest == "" then
        table.insert(lines, { button = phrase.text, verb = "say_phrase", args = { phrase = tostring(key) } })
      elseif name and not listed[name] then
        listed[name] = true
        local args = { menu = menu .. name .. "/" }
        table.insert(menus, { button = name, verb = "browse_phrases", args = args, background = "chosen" })
      end
    end
    local up = { menu = menu:match("^(.*/)[^/]+/$") or "" }
    return {
      column = {
        #menus > 0 and { grid = menus, columns = 2, gap = 6 },
        { column = lines, gap = 4, align = "stretch" },
        menu ~= "" and { button = "Back", verb = "browse_phrases", args = up, background = "chosen" },
      },
      gap = 10,
      width = 300,
      align = "stretch",
    }
  end,
})

return phrases
