-- For a game's bots: a round of chat and friendship that uses every verb of a Friend. Bots pester only other
-- bots.

local sociable = {}

---@param me dee.Me
---@return dee.Seen?
local function nearest_bot(me)
  for _, other in ipairs(me:nearby("Friend", 12)) do
    if other.name and other.name:find("^bot%d+$") then
      return other
    end
  end
end

---Presses one of the open panel's buttons for a verb, if it has any.
---@param me dee.Me
---@param verb string
---@param args? table<string, any> those that a player would be asked for
function sociable.press(me, verb, args)
  local buttons = {}
  for _, row in ipairs((me:panel() or {}).rows or {}) do
    for _, button in ipairs(row.buttons or {}) do
      buttons[#buttons + 1] = button.verb == verb and button or nil
    end
  end
  if #buttons > 0 then
    local button, all = buttons[dee.random(#buttons)], {}
    for _, given in ipairs({ button.args or {}, args or {} }) do
      for name, value in pairs(given) do
        all[name] = value
      end
    end
    me:act(button.entity --[[@as dee.Seen]], verb, all)
  end
end

---@type fun(me: dee.Me)[]
local ROUND = {
  function(me)
    me:act(me, "phrases")
  end,
  function(me)
    local phrases = {}
    for key, phrase in pairs(dee.data.phrases) do
      phrases[#phrases + 1] = not phrase.quest and tostring(key) or nil
    end
    me:act(me, "say_phrase", { phrase = phrases[dee.random(#phrases)] })
  end,
  function(me)
    local other = nearest_bot(me)
    if other then
      me:act(other, "befriend")
    end
  end,
  function(me)
    me:act(me, "make_code")
  end,
  -- A code is passed outside the game, which for bots is the table that they share.
  function(me)
    local code = me.band.friend_code
    me.band.friend_code = me.fields.code
    if code and code ~= me.fields.code then
      me:act(me, "enter_code", { code = code })
    end
  end,
  function(me)
    me:act(me, "friends")
  end,
  function(me)
    sociable.press(me, "whisper", { text = "Hello there!" })
  end,
  function(me)
    sociable.press(me, dee.random(2) == 1 and "visit" or "unfriend")
  end,
  -- One report is enough to try the verb, and spares the moderators.
  function(me)
    local other = nearest_bot(me)
    if other and not me.band.has_reported then
      me.band.has_reported = true
      me:act(other, "report", { reason = "bad name" })
    end
  end,
}

---Takes the next step of the round, and accepts any offer of friendship.
---@param me dee.Me
---@return boolean finished the round has just ended
function sociable.think(me)
  local dialog = me:dialog()
  if dialog and dialog.text:find("wants to be your friend", 1, true) then
    me:choose("Yes")
  end
  local step = (me.memory.sociable_step or 0) % #ROUND + 1
  me.memory.sociable_step = step
  ROUND[step](me)
  return step == #ROUND
end

return sociable
