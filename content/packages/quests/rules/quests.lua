-- Where a game declares its quests, dialogue trees and hints. They are rules and not state, so they are
-- declared while the rules load, and reload with them.

---@class QuestGoal
---@field deed string
---@field of? string the subject's name or type
---@field count? integer
---@field text string

---@class Quest
---@field title string
---@field text? string
---@field needs? string[]
---@field automatic? boolean
---@field in_order? boolean
---@field goals QuestGoal[]
---@field reward? fun(player: any)

---@class DialogueChoice
---@field [1] string its words
---@field to? string
---@field starts? string
---@field during? string
---@field after? string
---@field when? fun(player: any, speaker: any): any
---@field run? fun(player: any, speaker: any)

---@class DialogueNode
---@field text string|fun(player: any, speaker: any): string
---@field [integer] DialogueChoice

---@class QuestHint
---@field text string
---@field deed? string
---@field of? string
---@field times? integer
---@field during? string
---@field stuck_for? number seconds

-- The packages' deeds whose subject is an entity or an entity type.
local PHYSICAL_DEEDS = {}
for deed in
  ("open shut unlock pull take drop equip buy sell search kill talk reach furnish build"):gmatch("%a+")
do
  PHYSICAL_DEEDS[deed] = true
end

-- The deeds that cost nothing to repeat on one subject.
local FREE_DEEDS =
  { open = true, shut = true, unlock = true, pull = true, search = true, talk = true, reach = true }

local quests = {
  ---@type table<string, Quest>
  all = {},
  ---@type table<string, table<string, DialogueNode>>
  dialogues = {},
  ---@type table<string, QuestHint>
  hints = {},
}

---Raises the error at the line of the game's declaration, if the table has a key too many or too few.
---@param what string
---@param declared table
---@param required string[]
---@param optional string[]
local function check(what, declared, required, optional)
  local known =
    table.concat(table.move(optional, 1, #optional, #required + 1, { table.unpack(required) }), ", ")
  for key in pairs(declared) do
    if type(key) == "string" and not (", " .. known .. ","):find(", " .. key .. ",", 1, true) then
      error(("%s has no key %q; it takes %s"):format(what, key, known), 3)
    end
  end
  for _, key in ipairs(required) do
    if declared[key] == nil then
      error(("%s needs %q"):format(what, key), 3)
    end
  end
end

---@param what string
---@param all table
---@param name string
---@param declared table
local function add(what, all, name, declared)
  if all[name] then
    error(("%s is declared twice"):format(what), 3)
  end
  all[name] = declared
end

---@param name string
---@param quest Quest
function quests.quest(name, quest)
  local what = ("the quest %q"):format(name)
  check(what, quest, { "title", "goals" }, { "text", "needs", "automatic", "in_order", "reward" })
  if #quest.goals == 0 then
    error(what .. " needs a goal", 2)
  end
  for _, goal in ipairs(quest.goals) do
    check("a goal of " .. what, goal, { "deed", "text" }, { "of", "count" })
  end
  add(what, quests.all, name, quest)
end

---@param name string
---@param tree table<string, DialogueNode>
function quests.dialogue(name, tree)
  local what = ("the dialogue %q"):format(name)
  if not tree.start then
    error(what .. ' needs a node named "start"', 2)
  end
  for _, node in pairs(tree) do
    check("a node of " .. what, node, { "text" }, {})
    for _, choice in ipairs(node) do
      check("a choice of " .. what, choice, {}, { "to", "starts", "during", "after", "when", "run" })
      if choice.to and not tree[choice.to] then
        error(("%s has no node %q"):format(what, choice.to), 2)
      end
    end
  end
  add(what, quests.dialogues, name, tree)
end

---@param name string
---@param hint QuestHint
function quests.hint(name, hint)
  local what = ("the hint %q"):format(name)
  if hint.stuck_for then
    check(what, hint, { "text", "stuck_for", "during" }, {})
  else
    check(what, hint, { "text", "deed" }, { "of", "times", "during" })
  end
  add(what, quests.hints, name, hint)
end

---@param name string
---@return Quest
function quests.named(name)
  return quests.all[name] or error(("there is no quest %q"):format(name), 2)
end

---Raises an error unless a quest that a declaration names has been declared too.
---@param what string the declaration
---@param key string
---@param name string?
function quests.check_name(what, key, name)
  if name and not quests.all[name] then
    local known = {}
    for other in pairs(quests.all) do
      table.insert(known, other)
    end
    local list = #known > 0 and "; the quests are " .. table.concat(known, ", ") or ""
    error(("%s has %q in %s, but there is no such quest%s"):format(what, name, key, list), 2)
  end
end

---@param name string
function quests.check_needs(name)
  for _, need in ipairs(quests.named(name).needs or {}) do
    quests.check_name(("the quest %q"):format(name), "needs", need)
  end
end

---Logs each goal whose `of` is no type or entity, but is nearly a type. This is no error, since an entity may
---be given the name later, and a game's own deeds may have any subject.
---@param name string
function quests.doubt_goals(name)
  for _, goal in ipairs(quests.named(name).goals) do
    local of = PHYSICAL_DEEDS[goal.deed] and goal.of
    if of and not dee.type(of) and not dee.find(of) then
      -- Of the look-ups, this is one whose error offers the nearest name.
      local _, why = pcall(dee.types, of)
      local near = tostring(why):match('did you mean "(.-)"') or of:lower()
      local meant = dee.type(near) or dee.type(near:lower())
      if meant then
        local hint = ("; did you mean %q?"):format(meant.name)
        dee.log(("a goal of the quest %q is of %q, which is no type or entity%s"):format(name, of, hint))
      end
    end
  end
end

---Whether a deed is the one that a goal or a hint watches for.
---@param watcher QuestGoal|QuestHint
---@param deed string
---@param subject string|dee.Entity|nil
---@return boolean
function quests.matches(watcher, deed, subject)
  if watcher.deed ~= deed then
    return false
  elseif not watcher.of or subject == watcher.of then
    return true
  end
  return subject ~= nil
    and type(subject) ~= "string"
    and (subject.name == watcher.of or subject.type == watcher.of)
end

---Whether a goal counts each subject once: "reach three shrines" is not met at one, if there are three.
---@param goal QuestGoal
---@param subject string|dee.Entity|nil
---@return boolean
function quests.wants_different(goal, subject)
  local count = goal.count or 1
  if count == 1 or subject == nil or type(subject) == "string" then
    return false
  elseif goal.deed == "befriend" then
    return true
  end
  return FREE_DEEDS[goal.deed] == true
    and dee.type(goal.of or subject.type) ~= nil
    and dee.count(subject.type) >= count
end

return quests
