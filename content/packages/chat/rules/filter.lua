-- The word filter. It compares words as they are read, not as they are spelt: "DÄMN", "d4mn" and "daaamn" are
-- one.

local letters = require("chat.letters")

local filter = {}

local DIGITS =
  { ["0"] = "o", ["1"] = "i", ["3"] = "e", ["4"] = "a", ["5"] = "s", ["7"] = "t", ["@"] = "a", ["$"] = "s" }

local WHOLE, ANYWHERE = {}, {}
for word, row in pairs(dee.data.banned_words) do
  local folded = {}
  for _, code in utf8.codes(tostring(word)) do
    table.insert(folded, letters.fold(code) or "")
  end
  if row.anywhere then
    table.insert(ANYWHERE, table.concat(folded))
  else
    WHOLE[table.concat(folded)] = true
  end
end

---Shortens every run of three or more of one letter.
---@param word string
---@param keep integer
---@return string
local function unstretch(word, keep)
  local runs = {}
  for letter in word:gmatch(utf8.charpattern) do
    if #runs == 0 or runs[#runs].letter ~= letter then
      table.insert(runs, { letter = letter, count = 0 })
    end
    runs[#runs].count = runs[#runs].count + 1
  end
  for index, run in ipairs(runs) do
    runs[index] = run.letter:rep(run.count > 2 and keep or run.count)
  end
  return table.concat(runs)
end

---@param word string
---@return boolean
local function is_listed(word)
  for _, banned in ipairs(ANYWHERE) do
    if word:find(banned, 1, true) then
      return true
    end
  end
  return WHOLE[word] ~= nil
end

---@param word string folded
---@return boolean
local function is_banned(word)
  if not word:find("[^%d@$]") then
    return false
  end
  -- Digits at either end may be letters in disguise, or only padding.
  for _, reading in ipairs({ word, (word:gsub("^[%d@$]+", ""):gsub("[%d@$]+$", "")) }) do
    local spelt = reading:gsub("[%d@$]", DIGITS)
    if is_listed(spelt) or is_listed(unstretch(spelt, 1)) or is_listed(unstretch(spelt, 2)) then
      return true
    end
  end
  return false
end

---@param text string
---@return string line with asterisks for banned words, and spaces for control characters
function filter.clean(text)
  local line, typed, folded = {}, {}, {}
  local function end_word()
    local word = table.concat(folded)
    table.insert(line, is_banned(word) and ("*"):rep(utf8.len(word) or 0) or table.concat(typed))
    typed, folded = {}, {}
  end
  for _, code in utf8.codes(text) do
    local letter = letters.fold(code)
    if letter then
      table.insert(typed, utf8.char(code))
      table.insert(folded, letter)
    else
      end_word()
      table.insert(line, letters.is_control(code) and " " or utf8.char(code))
    end
  end
  end_word()
  return table.concat(line)
end

return filter
