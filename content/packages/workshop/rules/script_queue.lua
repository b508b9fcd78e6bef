-- The events that wait for one owner's scripts. They are saved, and run one at a time on a brain node. An
-- event leaves the queue in the transaction that has its effects, so it takes effect once.

local actions = require("workshop.actions")
local filter = require("chat.filter")

local MOST_EVENTS = 128
-- Scripts' own events may fill only so much of the queue, which leaves room for visitors'.
local MOST_OWN_EVENTS = 64
local OWN_EVENTS = { on_timer = true, on_message = true }
-- Those events, and all actions, cost their owner this many more instructions, for the rules' own work.
local OWN_EVENT_FEE, ACTION_FEE = 30000, 10000
local COSTLY_INSTRUCTIONS = 100000
local MOST_TRIES = 3
local RETRY_S = 1

---@class workshop.Event
---@field handler string
---@field creation? Creation
---@field visitor? dee.Entity
---@field described? table the visitor, as the script sees it
---@field first? any
---@field second? any
---@field number? integer
---@field time? number
---@field tries? integer

---@class ScriptQueue: dee.Class
---@field owner Maker
---@field events workshop.Event[]
---@field last_number integer
---@field actions_unpaid integer
local ScriptQueue = dee.class("ScriptQueue", {
  fields = {
    owner = { type = "entity" },
    events = { default = {} },
    last_number = { type = "integer", default = 0 },
    actions_unpaid = { type = "integer", default = 0, save = false },
  },
})

dee.entity("script_queue", { conceptual = "ScriptQueue" })

---@param event workshop.Event
---@return boolean has_room
function ScriptQueue:push(event)
  local count = #self.events
  if count >= (OWN_EVENTS[event.handler] and MOST_OWN_EVENTS or MOST_EVENTS) then
    return false
  end
  self.last_number = self.last_number + 1
  event.number, event.time, event.tries = self.last_number, dee.now(), 0
  table.insert(self.events, event)
  if count == 0 then
    -- A call is not saved, so after a restart this makes it again.
    self:every(RETRY_S, "run_next")
    self:run_next()
  end
  return true
end

---@param event workshop.Event
---@return boolean
function ScriptQueue:is_wanted(event)
  local creation = assert(event.creation)
  return creation:exists()
    and creation.owner == self.owner
    and creation:is_running()
    and event.tries < MOST_TRIES
end

function ScriptQueue:run_next()
  while self.events[1] and not self:is_wanted(self.events[1]) do
    table.remove(self.events, 1)
  end
  local event = self.events[1]
  local waiting = #self.events < MOST_OWN_EVENTS and dee.where("Creation", "waits_for", self)[1]
  if waiting then
    waiting:wind()
  elseif not event then
    self:cancel("run_next")
  end
  if not event then
    return
  end
  local creation = assert(event.creation)
  local call = {
    owner = self.owner,
    library = "workshop.script_api",
    source = creation.source,
    input = creation:script_input(event),
    fee = (OWN_EVENTS[event.handler] and OWN_EVENT_FEE or 0) + self.actions_unpaid * ACTION_FEE,
  }
  if dee.run_script(self, call, "hear_answer", event.number, creation.revision) then
    event.tries, self.actions_unpaid = event.tries + 1, 0
  end
end

---@param event workshop.Event
---@param answer dee.ScriptAnswer
local function conclude(event, answer)
  local creation = assert(event.creation)
  for _, line in ipairs(answer.printed) do
    creation:note(line)
  end
  local mistake = (answer.line and ("line %d: "):format(answer.line) or "") .. (answer.reason or "")
  if answer.status == "stopped" then
    return creation:pause(mistake)
  elseif answer.status == "ok" then
    actions.carry_out(creation, event, answer.value)
  else
    creation:note(mistake)
    if event.handler == "on_start" or event.visitor == creation.owner then
      local args = { name = creation.title, mistake = filter.clean(mistake) }
      creation:tell_owner(dee.text("The script of {name} failed: {mistake}", args))
    end
  end
  -- A cheap script is not to blame for having many visitors, so it only waits for the budget.
  local is_to_blame = OWN_EVENTS[event.handler] or answer.instructions >= COSTLY_INSTRUCTIONS
  if answer.exhausted and is_to_blame and not creation.paused then
    creation:pause("your scripts have together spent their budget, which refills within a minute")
  end
end

---@param answer dee.ScriptAnswer
---@param number integer
---@param revision integer
function ScriptQueue:hear_answer(answer, number, revision)
  local event = self.events[1]
  local creation = event and event.number == number and event.creation
  if creation and creation:exists() and creation.revision == revision and answer.status ~= "lost" then
    table.remove(self.events, 1)
    self.actions_unpaid = answer.value and #answer.value.actions or 0
    conclude(event, answer)
  end
  if answer.exhausted then
    -- Working through a backlog would keep the budget empty. Only what has been paid for is kept.
    for index = #self.events, 1, -1 do
      if self.events[index].handler ~= "on_pay" then
        table.remove(self.events, index)
      end
    end
  end
  self:run_next()
end
