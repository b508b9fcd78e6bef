-- The workshop, the editor, and what anyone may see of an object. Each draw checks its reader's rights
-- again, so a screen that is left open shows nothing that they have since lost.

local examples = require("workshop.examples")
local goods = require("items.goods")
local maker = require("workshop.maker")

local RIGHTS = { { "use", "Use" }, { "copy", "Copy" }, { "read", "Read" }, { "change", "Change" } }
local GROUPS = { { "owner", "Only me" }, { "co-builders", "Co-builders" }, { "anyone", "Anyone" } }

---@param widgets table
---@return table
local function row(widgets)
  return { row = widgets, gap = 6, align = "center", wrap = true }
end

---Players' words, which no catalogue is to translate.
---@param text string
---@return string
local function verbatim(text)
  return dee.text("{text}", { text = text })
end

---@param creation Creation
---@return string
local function status(creation)
  if creation.suspended or creation.owner.scripts_suspended then
    return "Paused by a moderator"
  elseif not creation.plot then
    return "Carried"
  end
  return creation.paused and "Paused" or creation.source == "" and "No script" or "Running"
end

---@param avatar dee.Entity
---@param creation Creation
---@return table|false
local function moderation(avatar, creation)
  local function button(label, action)
    local args = { creation = creation, action = action }
    return { button = label, entity = avatar, verb = "judge_creation", args = args }
  end
  if not (maker.moderates(avatar) and avatar:is("Maker")) or avatar == creation.owner then
    return false
  end
  local listing = { owner = creation.owner, action = "list" }
  return row({
    creation.suspended and button("Resume", "resume") or button("Pause", "pause"),
    button("Remove", "remove"),
    { button = "Owner's objects", entity = avatar, verb = "judge_maker", args = listing },
  })
end

---@param creation Creation
---@return string
local function title_of(_, creation)
  return creation.look.label
end

dee.screen("creation", {
  title = title_of,
  draw = function(avatar, creation)
    local buttons = { { button = "Use", verb = "use" } }
    for index, option in ipairs(creation.options) do
      table.insert(buttons, { button = verbatim(option), verb = "option_" .. index })
    end
    if creation:is_for_sale() then
      local label = dee.text("Buy a copy for {coins}", { coins = goods.coins(creation.price) })
      table.insert(buttons, { button = label, verb = "buy" })
    end
    table.insert(buttons, creation:allows(avatar, "copy") and { button = "Copy", verb = "copy" })
    local may_read = creation:allows(avatar, "read") or maker.moderates(avatar)
    table.insert(buttons, may_read and { button = "Read its script", verb = "edit" })
    local owner = dee.text("It belongs to {name}.", { name = creation.owner })
    return { column = { owner, row(buttons), moderation(avatar, creation) }, gap = 8, width = 380 }
  end,
})

---@param avatar dee.Entity
---@param creation Creation
---@return table
local function script_tab(avatar, creation)
  local may_change, moderates = creation:allows(avatar, "change"), maker.moderates(avatar)
  local may_read = creation:allows(avatar, "read") or moderates
  local starters, log = {}, {}
  for _, example in ipairs(may_change and creation.source == "" and examples or {}) do
    table.insert(starters, { button = example.label, verb = "program", args = { source = example.source } })
  end
  for _, line in ipairs(may_read and (may_change or moderates) and creation.log or {}) do
    table.insert(log, 1, { text = verbatim(line), color = "muted", size = 13 })
  end
  local widgets = {
    not may_read and "Its script is hidden. Saving another replaces it.",
    starters[1] and row(starters) or false,
    {
      input = "source",
      label = "Script",
      value = may_read and creation.source or "",
      lines = 16,
      max_length = maker.MOST_SOURCE_CHARACTERS,
      disabled = not may_change,
    },
    row({
      may_change and { button = "Save and run", verb = "program" },
      may_change and { button = "Restart", verb = "restart" },
      status(creation),
    }),
    log[1] and { scroll = log, height = 90 } or false,
    moderation(avatar, creation),
  }
  return { title = "Script", column = widgets, gap = 6 }
end

---@param creation Creation
---@return table
local function look_tab(creation)
  local widgets = {
    { input = "name", label = "Name", value = creation.title, max_length = 32 },
    { input = "color", label = "Colour", value = creation.style.color or "", placeholder = "#ff8800" },
    { input = "light", label = "Light", value = creation.style.light or "off" },
    row({ { button = "Restyle", verb = "restyle" }, { button = "Place", verb = "place" } }),
  }
  return { title = "Look", column = widgets, gap = 6 }
end

---@param creation Creation
---@return table
local function share_tab(creation)
  local widgets = {}
  for _, right in ipairs(RIGHTS) do
    local buttons = { { text = right[2], width = 70 } }
    for _, group in ipairs(GROUPS) do
      local args, is_chosen = { right = right[1], who = group[1] }, creation.rights[right[1]] == group[1]
      local is_possible = right[1] ~= "change" or group[1] ~= "anyone"
      local label = is_chosen and dee.text("✓ {choice}", { choice = dee.text(group[2]) }) or group[2]
      table.insert(buttons, is_possible and { button = label, verb = "permit", args = args })
    end
    table.insert(widgets, row(buttons))
  end
  table.insert(
    widgets,
    row({
      { slider = "price", label = "Price", value = creation.price, max = math.max(200, creation.price) },
      { button = "Sell copies", verb = "set_price" },
      { button = "Sell the original", verb = "give" },
      { button = "Give it away", verb = "give", args = { price = 0 } },
    })
  )
  if creation.parent and creation.parent:exists() then
    local label = creation.follows and "Stop following the original" or "Follow the original's updates"
    table.insert(widgets, { button = label, verb = "follow", args = { on = not creation.follows } })
  end
  return { title = "Share", column = widgets, gap = 6 }
end

dee.screen("creation_editor", {
  title = title_of,
  draw = function(avatar, creation)
    local may_change = creation:allows(avatar, "change")
    if not (may_change or creation:allows(avatar, "read") or maker.moderates(avatar)) then
      dee.refuse("It is not yours.")
    end
    local tabs = {
      script_tab(avatar, creation),
      may_change and look_tab(creation),
      avatar == creation.owner and share_tab(creation),
    }
    return { tabs = tabs, width = 560 }
  end,
})

---@param owner Maker
---@return table
local function co_builders(owner)
  local widgets = { "Co-builders may copy, read and change your objects, unless you say otherwise." }
  for friend in pairs(owner.co_builders) do
    if friend:exists() then
      local name = dee.account(friend).shown_name
      local button = { button = "Remove", verb = "co_build", args = { player = name, allowed = false } }
      table.insert(widgets, row({ { text = verbatim(name), grow = true }, button }))
    end
  end
  local add = { button = "Add", verb = "co_build", args = { allowed = true } }
  table.insert(widgets, row({ { input = "player", label = "Player", max_length = 32 }, add }))
  return { title = "Co-builders", column = widgets, gap = 6 }
end

dee.screen("workshop", {
  title = "Workshop",
  draw = function(avatar, owner)
    local is_own, rows = avatar == owner, {}
    if not (is_own or maker.moderates(avatar)) then
      dee.refuse("You are not a moderator.")
    end
    for index, creation in ipairs(owner:creations()) do
      local verb = is_own and not creation.plot and "place" or "edit"
      rows[index] = row({
        {
          text = dee.text("{name}: {status}", { name = creation.title, status = dee.text(status(creation)) }),
        },
        { button = verb == "place" and "Place" or "Edit", entity = creation, verb = verb },
      })
    end
    local used = dee.text("{n} of {most} objects", { n = #rows, most = owner.max_creations })
    local objects = { title = "Objects", column = { used, { scroll = rows, height = 220 } }, gap = 6 }
    if not is_own then
      local args = { owner = owner, action = owner.scripts_suspended and "resume" or "pause" }
      local label = owner.scripts_suspended and "Resume all" or "Pause all"
      table.insert(objects.column, { button = label, entity = avatar, verb = "judge_maker", args = args })
      return { tabs = { objects }, width = 420 }
    end
    table.insert(
      objects.column,
      row({
        { input = "name", label = "Name", max_length = 32 },
        { choice = "shape", label = "Shape", options = maker.SHAPES },
        { button = "Create", verb = "create" },
      })
    )
    return { tabs = { objects, co_builders(owner) }, width = 420 }
  end,
})
