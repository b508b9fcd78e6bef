-- Moderation from inside the game: a panel of the engine's open reports and new names, and what can be done
-- about them.

local CASES_SHOWN = 10
local MOST_BYTES = 400
local MUTE_S = 10 * 60
local BAN_S = 24 * 60 * 60
local RANKS = { player = 1, moderator = 2, designer = 3, operator = 4 }

---@type table<string, fun(account: dee.Account, player: dee.Entity)>
local ACTIONS = {
  mute = function(account, player)
    account:mute(MUTE_S)
    player:tell("A moderator has muted you for ten minutes.")
  end,
  unmute = function(account)
    account:unmute()
  end,
  kick = function(account)
    account:kick("A moderator has removed you.")
  end,
  ban = function(account)
    account:ban(BAN_S, "A moderator has banned you for a day.")
  end,
  unban = function(account)
    account:unban()
  end,
  approve = function(account, player)
    account:approve_name(true)
    player:tell("Your name has been approved.")
  end,
  reject = function(account, player)
    account:approve_name(false)
    player:tell("Your name has not been approved.")
  end,
  dismiss = function() end,
}

local LABELS = {
  mute = "Mute",
  kick = "Kick",
  ban = "Ban",
  dismiss = "Dismiss",
  approve = "Approve",
  reject = "Reject",
}

local CLOSES_REPORTS = { mute = true, kick = true, ban = true, dismiss = true }

local ACTION_NAMES = {}
for name in pairs(ACTIONS) do
  table.insert(ACTION_NAMES, name)
end

---@class Moderator: dee.Class
local Moderator = dee.class("Moderator")

---@param avatar dee.Entity
---@return integer
local function rank(avatar)
  return RANKS[dee.account(avatar).role]
end

---Nothing that players write can then make the panel too large to show.
---@param text string
---@return string
local function shorten(text)
  local line = dee.one_line(text)
  return #line > MOST_BYTES and line:sub(1, utf8.offset(line, 0, MOST_BYTES + 1) - 1) .. "…" or line
end

local function moderates(self)
  return rank(self) > RANKS.player, "You are not a moderator."
end

---@param player dee.Entity
---@param actions string[]
---@return dee.Button[]
function Moderator:verdicts(player, actions)
  local buttons = {}
  for index, action in ipairs(actions) do
    local args = { player = player.name, action = action }
    buttons[index] = { label = LABELS[action], entity = self, verb = "judge", args = args }
  end
  return buttons
end

---@param players dee.Entity[]
---@return dee.Entity[] players the first few whom it may judge
function Moderator:cases(players)
  local cases = {}
  for _, player in ipairs(players) do
    if #cases == CASES_SHOWN then
      break
    elseif rank(player) < rank(self) then
      table.insert(cases, player)
    end
  end
  return cases
end

function Moderator:show_cases()
  local rows = {}
  for _, player in ipairs(self:cases(dee.reported())) do
    local reports = dee.account(player):reports()
    local report = reports[1]
    local case = { reason = dee.text(shorten(report.reason)), name = report.by, n = #reports - 1 }
    table.insert(rows, {
      text = player.name,
      detail = #reports > 1 and dee.text("{reason}, says {name} (and {n} more)", case)
        or dee.text("{reason}, says {name}", case),
      buttons = self:verdicts(player, { "mute", "kick", "ban", "dismiss" }),
    })
    for _, line in ipairs(dee.account(player):chat_lines(report.time)) do
      table.insert(rows, "> " .. shorten(line))
    end
  end
  for _, player in ipairs(self:cases(dee.unapproved())) do
    local buttons = self:verdicts(player, { "approve", "reject" })
    table.insert(rows, { text = player.name, detail = "a new name", buttons = buttons })
  end
  self:show({ title = "Moderation", text = #rows == 0 and "Nothing is waiting." or nil, rows = rows })
end

Moderator:verb("moderate", { range = "self", key = "M", when = moderates, run = Moderator.show_cases })

Moderator:verb("judge", {
  range = "self",
  args = {
    player = { type = "string", max_length = 32 },
    action = { type = "string", one_of = ACTION_NAMES },
  },
  when = moderates,
  run = function(self, _, args)
    local player = dee.player(args.player)
    if not player then
      return dee.refuse("Nobody has that name.")
    elseif rank(player) >= rank(self) then
      dee.refuse("You cannot judge someone of your own rank or above.")
    end
    ACTIONS[args.action](dee.account(player), player)
    if CLOSES_REPORTS[args.action] then
      dee.account(player):close_reports()
    end
    self:show_cases()
  end,
})
