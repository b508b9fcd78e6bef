-- Moderation from inside the game: a panel of reports and new names, and what can be done about them.

local CASES_SHOWN = 10
local MUTE_S = 10 * 60
local BAN_S = 24 * 60 * 60
local RANKS = { player = 1, moderator = 2, designer = 3, operator = 4 }

---@type table<string, fun(account: dee.Account, player: Talker)>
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

local function moderates(self)
  return rank(self) > RANKS.player, "You are not a moderator."
end

---@param player Talker
---@param labels string[] each is an action, with a capital
---@return dee.Button[]
function Moderator:verdicts(player, labels)
  local buttons = {}
  for index, label in ipairs(labels) do
    local args = { player = player.name, action = label:lower() }
    buttons[index] = { label = label, entity = self, verb = "judge", args = args }
  end
  return buttons
end

---@param field string
---@return Talker[] players the first few with this field set whom it may judge
function Moderator:cases(field)
  local cases = {}
  for _, player in ipairs(dee.where("Talker", field, true)) do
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
  for _, player in ipairs(self:cases("reported")) do
    local complaint = assert(player.complaint)
    table.insert(rows, {
      text = player.name,
      detail = ("%s, says %s"):format(complaint.reason, complaint.by),
      buttons = self:verdicts(player, { "Mute", "Kick", "Ban", "Dismiss" }),
    })
    for _, line in ipairs(complaint.lines) do
      table.insert(rows, "> " .. line)
    end
  end
  for _, player in ipairs(self:cases("awaits_approval")) do
    local buttons = self:verdicts(player, { "Approve", "Reject" })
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
    local player = dee.player(args.player) --[[@as Talker?]]
    if not (player and player:is("Talker")) then
      return dee.refuse("Nobody has that name.")
    elseif rank(player) >= rank(self) then
      dee.refuse("You cannot judge someone of your own rank or above.")
    end
    ACTIONS[args.action](dee.account(player), player)
    if args.action == "approve" or args.action == "reject" then
      player.awaits_approval = false
      player:wear_name()
    else
      player.reported, player.complaint = false, nil
    end
    dee.log(("%s judged %s: %s"):format(self.name, player.name, args.action))
    self:show_cases()
  end,
})
