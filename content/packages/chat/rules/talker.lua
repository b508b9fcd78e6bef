-- What every player who talks has: phrases from a menu, whispers, a name that may need approval, and reports.

local filter = require("chat.filter")
local phrases = require("chat.phrases")

local MOST_CHARACTERS = 200
local BURST_LINES = 5

---@class Talker: dee.Class
---@field confidants table<Talker, true> those to whom it may type
---@field needs_approved_name boolean
---@field quiet_at number when its lines so far will be paid for, at one a second
local Talker = dee.class("Talker", {
  fields = {
    confidants = { default = {} },
    needs_approved_name = { default = false },
    quiet_at = { default = 0, save = false },
  },
})

function Talker:on_spawn()
  self:wear_name()
end

function Talker:on_join()
  self:wear_name()
end

---Has the engine hide the name or not, as `needs_approved_name` now says.
function Talker:wear_name()
  local account = dee.account(self)
  if account then
    account:require_name_approval(self.needs_approved_name)
    -- A saved label like this would outlast the approval.
    if self.look.label == ("Guest %d"):format(self.id) then
      self.look:set({ label = false })
    end
  end
end

---Counts one line against the player's rate, if it may send one now.
---@return boolean allowed
---@return string? why_not
function Talker:spend_line()
  local now = dee.now()
  if dee.account(self).muted then
    return false, "You are muted."
  elseif self.quiet_at > now + BURST_LINES - 1 then
    return false, "You are talking too fast."
  end
  self.quiet_at = math.max(self.quiet_at, now) + 1
  return true
end

---Every line passes through here, to be refused, or logged and filtered.
---@param channel string
---@param text string
---@return string line what others may read
function Talker:utter(channel, text)
  local allowed, why_not = self:spend_line()
  if not allowed then
    dee.refuse(why_not --[[@as string]])
  elseif not dee.fold(dee.one_line(text)):find("%S") then
    dee.refuse("There is nothing to say.")
  end
  dee.account(self):log_chat(channel, text)
  dee.notify(self, "on_deed", "say", nil, 1)
  return filter.clean(text)
end

---@param other Talker
---@return boolean
function Talker:may_type_to(other)
  return self.confidants[other] or (self:is("FreeTalker") and other:is("FreeTalker"))
end

---@param phrase table a row of data/phrases.csv
---@return boolean
function Talker:knows_phrase(phrase)
  return not phrase.quest or dee.notify(self, "has_done", phrase.quest) == true
end

---@param deed string
---@param quest any
function Talker:on_deed(deed, quest)
  if deed ~= "finish" then
    return
  end
  for _, phrase in dee.rows(dee.data.phrases) do
    if phrase.quest and phrase.quest == quest then
      self:tell(dee.text("New phrase: {phrase}", { phrase = dee.text(phrase.text) }))
    end
  end
end

Talker:verb("phrases", {
  label = "Say a phrase",
  range = "self",
  key = "T",
  run = function(self)
    phrases.show(self)
  end,
})

Talker:verb("browse_phrases", {
  range = "self",
  hidden = true,
  args = { menu = { default = "", max_length = MOST_CHARACTERS } },
  run = function(self, _, args)
    dee.open(self, "phrase_menu", phrases.menu_named(args.menu))
  end,
})

Talker:verb("say_phrase", {
  range = "self",
  hidden = true,
  args = { phrase = { type = "string", max_length = MOST_CHARACTERS } },
  run = function(self, _, args)
    local phrase = dee.data.phrases[args.phrase] or dee.data.phrases[tonumber(args.phrase) or ""]
    if not (phrase and self:knows_phrase(phrase)) then
      return dee.refuse("There is no such phrase.")
    end
    local line = self:utter("phrase", phrase.text)
    self.look:say(dee.text(line))
    dee.notify(self, "on_say", line)
    self:show(nil)
    dee.close(self, "phrase_menu")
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
    other:tell(dee.text("{name} whispers: {text}", { name = self, text = line }))
    self:tell(dee.text("You whisper to {name}: {text}", { name = other, text = line }))
  end,
})

Talker:verb("report", {
  label = "Report to a moderator",
  range = "any",
  cooldown = 60,
  args = { reason = { type = "string", one_of = { "rude words", "bullying", "bad name", "cheating" } } },
  when = function(self, actor)
    return self ~= actor and dee.account(self) ~= nil and dee.account(actor) ~= nil
  end,
  run = function(self, actor, args)
    local counts, why_not = dee.account(self):report(actor, args.reason)
    if not counts then
      dee.refuse(why_not --[[@as string]])
    end
    actor:tell("Thank you. A moderator will look at it.")
  end,
})

return { MOST_CHARACTERS = MOST_CHARACTERS }
