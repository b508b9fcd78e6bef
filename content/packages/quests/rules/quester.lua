-- A player's progress through quests, and the logbook that shows it.

local quests = require("quests.quests")

---@class Quester: Pupil
---@field progress table<string, integer[]> for each quest under way, the count toward each goal
---@field completed table<string, true>
---@field counted_subjects table<string, table<integer, table<dee.Entity, true>>> by quest and goal
---@field task string the next goal, for rules to compare
---@field shown_task string the same, for a hud
local Quester = dee.class("Quester", {
  mixins = { "Pupil" },
  fields = {
    progress = { default = {} },
    completed = { default = {} },
    counted_subjects = { default = {} },
    task = { default = "", see = "owner" },
    shown_task = { default = "", see = "owner" },
  },
})

---@param quest Quest
---@param counts integer[]
---@return integer? index of the first goal that is not met
local function next_goal(quest, counts)
  for index, goal in ipairs(quest.goals) do
    if (counts[index] or 0) < (goal.count or 1) then
      return index
    end
  end
end

---@param goal QuestGoal
---@param count integer?
---@return string written in the game's own language
---@return string shown in the reader's
local function describe(goal, count)
  local shown, done = dee.text(goal.text), count or 0
  if (goal.count or 1) == 1 then
    return goal.text, shown
  end
  local progress = (" (%d/%d)"):format(done, goal.count)
  return goal.text .. progress, shown .. progress
end

---@param name string
---@return boolean
function Quester:is_on(name)
  return quests.named(name) and self.progress[name] ~= nil
end

---@param name string
---@return boolean
function Quester:has_done(name)
  return quests.named(name) and self.completed[name] ~= nil
end

---@param name string
---@return boolean
function Quester:can_start(name)
  quests.check_needs(name)
  for _, need in ipairs(quests.named(name).needs or {}) do
    if not self:has_done(need) then
      return false
    end
  end
  return not self:is_on(name) and not self:has_done(name)
end

---@param name string
function Quester:start_quest(name)
  if not self:can_start(name) then
    dee.refuse("You cannot start that quest now.")
  end
  quests.doubt_goals(name)
  self.progress[name] = {}
  self:tell(dee.text("New quest: {title}", { title = dee.text(quests.named(name).title) }))
  self:note_progress(name)
end

function Quester:start_automatic_quests()
  for name, quest in pairs(quests.all) do
    if quest.automatic and self:can_start(name) then
      self:start_quest(name)
    end
  end
end

---@return string[] names of the quests under way, without any that the game has since dropped
function Quester:quests_under_way()
  local names = {}
  for name in pairs(self.progress) do
    if quests.all[name] then
      table.insert(names, name)
    end
  end
  return names
end

---@param name string? the quest that has just moved on
function Quester:note_progress(name)
  name = self.progress[name] and name or self:quests_under_way()[1]
  local quest, counts = quests.all[name], self.progress[name]
  local index = quest and next_goal(quest, counts)
  if index then
    self.task, self.shown_task = describe(quest.goals[index], counts[index])
  else
    self.task, self.shown_task = "", ""
  end
  self:watch_for_stalls()
end

function Quester:on_join()
  self:start_automatic_quests()
  self:note_progress(nil)
end

---@param deed string
---@param subject? string|dee.Entity
---@param count? integer
function Quester:did(deed, subject, count)
  dee.notify(self, "on_deed", deed, subject, count or 1)
end

---@param deed string
---@param subject? string|dee.Entity
---@param count? integer
---@param stacks? Item[] where the items are now, if it was done to items
function Quester:on_deed(deed, subject, count, stacks)
  for _, name in ipairs(self:quests_under_way()) do
    -- An earlier quest's reward may have finished this one.
    if self.progress[name] then
      self:advance_quest(name, deed, subject, count or 1, stacks)
    end
  end
end

---How many items a goal has not yet counted for this player: one herb, taken five times, is not five.
---@param tally string
---@param stacks Item[]
---@param most integer
---@return integer
local function count_items(tally, stacks, most)
  local fresh = 0
  for _, stack in ipairs(stacks) do
    fresh = fresh + (stack:exists() and stack:count_toward(tally, most - fresh) or 0)
  end
  return fresh
end

---Notes a subject that a goal has counted.
---@param player Quester
---@param name string
---@param index integer
---@param subject dee.Entity
---@return boolean fresh
local function is_first_time(player, name, index, subject)
  player.counted_subjects[name] = player.counted_subjects[name] or {}
  local goals = player.counted_subjects[name]
  goals[index] = goals[index] or {}
  local fresh = not goals[index][subject]
  goals[index][subject] = true
  return fresh
end

---@param name string
---@param deed string
---@param subject? string|dee.Entity
---@param count integer
---@param stacks? Item[]
function Quester:advance_quest(name, deed, subject, count, stacks)
  local quest, counts = quests.all[name], self.progress[name]
  local current, moved = next_goal(quest, counts), false
  for index, goal in ipairs(quest.goals) do
    local so_far, wanted = counts[index] or 0, goal.count or 1
    if
      so_far < wanted
      and (index == current or not quest.in_order)
      and quests.matches(goal, deed, subject)
    then
      local gain = math.min(count, wanted - so_far)
      if stacks then
        gain = count_items(("%s %s %d"):format(self.id, name, index), stacks, gain)
      elseif
        quests.wants_different(goal, subject)
        and not is_first_time(self, name, index, subject --[[@as dee.Entity]])
      then
        gain = 0
      end
      counts[index], moved = so_far + gain, moved or gain ~= 0
    end
  end
  if not next_goal(quest, counts) then
    self:finish_quest(name)
  elseif moved then
    self:note_progress(name)
  end
end

---@param name string
function Quester:finish_quest(name)
  local quest = quests.named(name)
  self.progress[name], self.counted_subjects[name], self.completed[name] = nil, nil, true
  self:tell(dee.text("Quest done: {title}", { title = dee.text(quest.title) }))
  self:note_progress(nil)
  if quest.reward then
    quest.reward(self)
  end
  self:did("finish", name)
  self:start_automatic_quests()
end

function Quester:show_logbook()
  local rows = {}
  for _, name in ipairs(self:quests_under_way()) do
    local quest, counts = quests.all[name], self.progress[name]
    table.insert(rows, { text = quest.title, color = "#ffd75e" })
    if quest.text then
      table.insert(rows, quest.text)
    end
    for index, goal in ipairs(quest.goals) do
      table.insert(rows, { text = goal.text, meter = { value = counts[index] or 0, max = goal.count or 1 } })
    end
  end
  for name in pairs(self.completed) do
    if quests.all[name] then
      table.insert(rows, { text = quests.all[name].title, detail = "done" })
    end
  end
  self:show({ title = "Logbook", text = #rows == 0 and "You have no quests yet." or nil, rows = rows })
end

Quester:verb("logbook", { range = "self", key = "L", run = Quester.show_logbook })

---@class Landmark: dee.Class
local Landmark = dee.class("Landmark")

function Landmark:on_enter(other)
  dee.notify(other, "on_deed", "reach", self, 1)
end
