-- What a script may do. Each action is checked here, against its owner's quotas and the edge of its plot.

local allowance = require("workshop.allowance")
local filter = require("chat.filter")

local actions = {}

-- A dialogue opens only in answer to what its player has just done on purpose.
local INVITED = { on_use = true, on_answer = true, on_pay = true }
local INVITATION_S = 15
local MOST_NAMESAKES = 8

local TOO_FAST = "Your objects are changing too fast, so one change was left out."

---Everything that a script shows to players passes through here, as its owner's own lines would.
---@param creation Creation
---@param text string
---@return string? line nil if it may not be shown
local function utter(creation, text)
  local account = dee.account(creation.owner)
  if account and (account.muted or account.banned) then
    return creation:note("You are muted, and so are your objects.")
  elseif not allowance.spend(creation.owner, "speech") then
    return creation:note("Your objects are talking too fast, so a line was left out.")
  elseif account then
    account:log_chat(("object %d"):format(creation.id), text)
  end
  local line = filter.clean(text)
  return dee.fold(line):find("%S") and line or nil
end

---@param texts string[]
---@return string[]
local function cleaned(texts)
  local lines = {}
  for _, text in ipairs(texts) do
    local line = filter.clean(text)
    lines[#lines + 1] = dee.fold(line):find("%S") and line or nil
  end
  return lines
end

---@param creation Creation
---@param name string
---@return Creation[] namesakes the first few of its owner's objects that have the name
local function named(creation, name)
  local all = dee.where("Creation", "address", creation.owner:address_of(name))
  return table.move(all, 1, math.min(#all, MOST_NAMESAKES), 1, {})
end

---@param event workshop.Event
---@return dee.Entity?
local function player_of(event)
  local visitor = event.visitor
  return visitor and visitor:exists() and dee.account(visitor) and visitor or nil
end

---@param creation Creation
---@param event workshop.Event
---@return dee.Entity?
local function invited_by(creation, event)
  if not INVITED[event.handler] or dee.now() > event.time + INVITATION_S then
    return creation:note("It can ask only someone who has just used it, answered it or paid it.")
  end
  return player_of(event)
end

---@param creation Creation
---@param spot dee.Vector
---@param yaw number
local function shift(creation, spot, yaw)
  local fitted = creation:fit(assert(creation.plot), spot, yaw)
  if not fitted then
    creation:note("It cannot leave the plot.")
  elseif allowance.spend(creation.owner, "changes") then
    creation:shift(fitted, yaw)
  else
    creation:note(TOO_FAST)
  end
end

---@param creation Creation
---@param action table
local function set_timer(creation, action)
  if not creation:set_timer(action.name, action.seconds, action.kind == "every") then
    creation:note("It has as many timers as it may.")
  end
end

---@type table<string, fun(creation: Creation, action: table, event: workshop.Event)>
local ACTIONS = { after = set_timer, every = set_timer, cancel = set_timer }

function ACTIONS.say(creation, action)
  local line = utter(creation, action.text)
  if line then
    creation.look:say(line)
  end
end

function ACTIONS.tell(creation, action, event)
  local player = player_of(event)
  local line = player and utter(creation, action.text)
  if player and line then
    player:tell(dee.text("{name} whispers: {text}", { name = creation, text = line }))
  end
end

function ACTIONS.ask(creation, action, event)
  local player = invited_by(creation, event)
  local line = player and utter(creation, action.text)
  if player and line then
    local question = { title = creation.look.label, text = line, choices = cleaned(action.choices) }
    player:ask(question, creation, "hear_choice", action.text)
  end
end

function ACTIONS.charge(creation, action, event)
  local player = invited_by(creation, event)
  if player then
    creation:ask_for_payment(player, action.coins)
  end
end

function ACTIONS.sell(creation, action, event)
  local player = invited_by(creation, event)
  for _, ware in ipairs(named(creation, action.name)) do
    if player and ware:is_for_sale() then
      return creation:ask_for_payment(player, ware.price, ware)
    end
  end
  if player then
    creation:note(("You have no object named %q with a price."):format(action.name))
  end
end

function ACTIONS.move(creation, action)
  shift(creation, creation.spot + action.by, creation.yaw)
end

function ACTIONS.move_to(creation, action)
  shift(creation, dee.vector(action.to), creation.yaw)
end

function ACTIONS.turn(creation, action)
  shift(creation, creation.spot, (creation.yaw + action.degrees) % 360)
end

function ACTIONS.restyle(creation, action)
  if not allowance.spend(creation.owner, "changes") then
    return creation:note(TOO_FAST)
  elseif action.name and utter(creation, action.name) then
    creation:rename(action.name)
  end
  creation:restyle({ color = action.color, light = action.light })
end

function ACTIONS.offer(creation, action)
  if #action.options == 0 or utter(creation, table.concat(action.options, " / ")) then
    creation.options = cleaned(action.options)
  end
end

function ACTIONS.advertise(creation, action)
  if action.need and not dee.data.adverts[action.need] then
    creation:note(("No creature in this game looks for %q."):format(action.need))
  elseif allowance.spend(creation.owner, "changes") then
    creation:advertise(action.need)
  else
    creation:note(TOO_FAST)
  end
end

function ACTIONS.send(creation, action)
  for _, other in ipairs(named(creation, action.name)) do
    local message = { handler = "on_message", first = action.message, second = creation.title }
    if other:is_running() and not other:post(message) then
      return creation:pause("it sends more messages than your scripts can take")
    end
  end
end

---Saves a script's state, and does what it has asked for.
---@param creation Creation
---@param event workshop.Event
---@param result table as brains/script_api.lua makes it
function actions.carry_out(creation, event, result)
  local owner, plot = creation.owner, assert(creation.plot)
  local bytes = next(result.state) ~= nil and result.state_bytes or 0
  local total = owner.script_state_bytes + bytes - creation.state_bytes
  if total > owner.max_script_state_bytes and bytes > creation.state_bytes then
    return creation:pause("your scripts have together saved as much state as they may")
  elseif bytes > 0 or creation.state_bytes > 0 then
    creation.state, creation.state_bytes, owner.script_state_bytes = result.state, bytes, total
  end
  if not creation.started then
    creation.started = true
    creation.greets_on, creation.hears_on = result.greets and plot or nil, result.hears and plot or nil
    if result.greets or result.hears then
      creation:plot_watch():spread_sensors()
    end
  end
  if result.skipped > 0 then
    creation:note(("One call did too much, so %d actions were left out."):format(result.skipped))
  end
  for _, action in ipairs(result.actions) do
    if creation:is_running() then
      ACTIONS[action.kind](creation, action, event)
    end
  end
end

return actions
