-- What every player who talks has: phrases from a menu, whispers, a name that may need approval, and reports.

local filter = require("chat.filter")

local MOST_CHARACTERS = 200
local BURST_LINES = 5
local KEPT_LINES = 10

---@class Talker: dee.Class
---@field confidants table<Talker, true> those to whom it may type
---@field needs_approved_name boolean
---@field awaits_approval boolean
---@field recent_lines string[]
---@field quiet_at number when its lines so far will be paid for, at one a second
---@field reported boolean
---@field complaint { by: string, reason: string, lines: string[] }?
local Talker = dee.class("Talker", {
  fields = {
    confidants = { default = {} },
    needs_approved_name = { default = false },
    awaits_approval = { default = false, index = true },
    recent_lines = { default = {} },
    quiet_at = { default = 0, save = false },
    reported = { default = false, index = true },
    complaint = { type = "table" },
  },
})

function Talker:on_spawn()
  self.awaits_approval = self.needs_approved_name
end

function Talker:on_join()
  self:wear_name()
end

---Sets the label that tags, chat lines and panels all show.
function Talker:wear_name()
  local approved = not self.needs_approved_name or dee.account(self).name_approved
  self.awaits_approval = self.awaits_approval and not approved
  if self.needs_approved_name or self.look.label == ("Guest %d"):format(self.id) then
    self.look:set({ label = not approved and ("Guest %d"):format(self.id) })
  end
end

---Every line passes through here, to be refused, or logged and filtered.
---@param channel string
---@param text string
---@return string line what others may read
function Talker:utter(channel, text)
  local account, now = dee.account(self), dee.now()
  if account.muted then
    dee.refuse("You are muted.")
  elseif not text:find("%S") then
    dee.refuse("There is nothing to say.")
  elseif self.quiet_at > now + BURST_LINES - 1 then
    dee.refuse("You are talking too fast.")
  end
  self.quiet_at = math.max(self.quiet_at, now) + 1
  account:log_chat(channel, text)
  table.insert(self.recent_lines, text)
  if #self.recent_lines > KEPT_LINES then
    table.remove(self.recent_lines, 1)
  end
  dee.notify(self, "on_deed", "say", nil, 1)
  return filter.clean(text)
end

---@param other Talker
---@return boolean
function Talker:may_type_to(other)
  return self.confidants[other] or (self:is("FreeTalker") and other:is("FreeTalker"))
end

Talker:verb("phrases", {
  label = "Say a phrase",
  range = "self",
  key = "T",
  run = function(self)
    local rows = {}
    for key, phrase in pairs(dee.data.phrases) do
      local button = { label = "Say", entity = self, verb = "say_phrase", args = { phrase = tostring(key) } }
      table.insert(rows, { text = phrase.text, buttons = { button } })
    end
    self:show({ title = "Say", rows = rows })
  end,
})

Talker:verb("say_phrase", {
  range = "self",
  hidden = true,
  args = { phrase = { type = "string", max_length = MOST_CHARACTERS } },
  run = function(self, _, args)
    local phrase = dee.data.phrases[args.phrase] or dee.data.phrases[tonumber(args.phrase) or ""]
    if not phrase then
      return dee.refuse("There is no such phrase.")
    end
    self.look:say(self:utter("phrase", phrase.text))
    self:show(nil)
  end,
})

Talker:verb("whisper", {
  range = "self",
  args = {
    to = { type = "string", max_length = 32 },
    text = { type = "string", max_length = MOST_CHARACTERS },
  },
  when = function(self)
    return self:is("FreeTalker") or next(self.confidants) ~= nil, "You need a friend code to type to someone."
  end,
  run = function(self, _, args)
    local other = dee.player(args.to) --[[@as Talker?]]
    if not (other and other:is("Talker") and dee.account(other).online) then
      return dee.refuse("Nobody of that name is here.")
    elseif not self:may_type_to(other) then
      dee.refuse("You need a friend code to type to them.")
    end
    local line = self:utter("whisper to " .. other.name, args.text)
    other:tell(("%s whispers: %s"):format(self.look.label, line))
    self:tell(("You whisper to %s: %s"):format(other.look.label, line))
  end,
})

Talker:verb("report", {
  label = "Report to a moderator",
  range = "any",
  cooldown = 60,
  args = { reason = { type = "string", one_of = { "rude words", "bullying", "bad name", "cheating" } } },
  when = function(self, actor)
    return self ~= actor and dee.account(actor) ~= nil
  end,
  run = function(self, actor, args)
    dee.account(self):report(actor, args.reason)
    self.reported = true
    self.complaint = { by = actor.name, reason = args.reason, lines = self.recent_lines }
    actor:tell("Thank you. A moderator will look at it.")
  end,
})

return { MOST_CHARACTERS = MOST_CHARACTERS }
