-- The tutor, who watches a player for mistakes and stalls, and gives each hint once.

local quests = require("quests.quests")

---The part of a Quester that is tutored.
---@class Pupil: dee.Class
---@field mistakes table<string, integer> deeds so far toward each hint
---@field hinted table<string, true>
local Pupil = dee.class("Pupil", {
  fields = {
    mistakes = { default = {} },
    hinted = { default = {} },
  },
})

---@param pupil Pupil
---@param name string
---@return boolean
local function is_due(pupil, name)
  local hint = quests.hints[name]
  if hint and hint.during then
    quests.check_name(("the hint %q"):format(name), "during", hint.during)
  end
  return hint and not pupil.hinted[name] and (not hint.during or pupil:is_on(hint.during))
end

---@param text string
function Pupil:give_hint(text)
  self:tell(dee.text("Hint: {hint}", { hint = dee.text(text) }))
end

---@param name string
function Pupil:hint(name)
  if is_due(self, name) then
    self.mistakes[name], self.hinted[name] = nil, true
    self:give_hint(quests.hints[name].text)
  end
end

---@param deed string
---@param subject? string|dee.Entity
function Pupil:on_deed(deed, subject)
  for name, hint in pairs(quests.hints) do
    if quests.matches(hint, deed, subject) and is_due(self, name) then
      self.mistakes[name] = (self.mistakes[name] or 0) + 1
      if self.mistakes[name] >= (hint.times or 1) then
        self:hint(name)
      end
    end
  end
end

---@param verb string
function Pupil:on_refused(_, verb)
  dee.notify(self, "on_deed", "fail", verb, 1)
end

---Starts the wait for each hint that is given to a player who is stuck.
function Pupil:watch_for_stalls()
  self:cancel("hint")
  for name, hint in pairs(quests.hints) do
    if hint.stuck_for and is_due(self, name) then
      self:after(hint.stuck_for, "hint", name)
    end
  end
end

function Pupil:on_quit()
  self:cancel("hint")
end
