-- The word filter. It compares words as they are read, not as they are spelt: "DÄMN", "d4mn" and "daamn" are
-- one.

local filter = {}

local DIGITS =
  { ["0"] = "o", ["1"] = "i", ["3"] = "e", ["4"] = "a", ["5"] = "s", ["7"] = "t", ["@"] = "a", ["$"] = "s" }
-- So many single letters in a row are also read as one word, as in "d a m n".
local LEAST_SPELT_OUT = 3

---A word without its repeats: "pass" is "pas", with an "s" that comes twice.
---@class chat.Spelling
---@field letters string
---@field repeats table<integer, integer> how often each letter comes, by its place in `letters`

---@param word string folded
---@return chat.Spelling
local function spell(word)
  local letters, repeats, last, place = "", {}, nil, 0
  for letter in word:gmatch(utf8.charpattern) do
    if letter ~= last then
      letters, last, place = letters .. letter, letter, #letters + 1
    end
    repeats[place] = (repeats[place] or 0) + 1
  end
  return { letters = letters, repeats = repeats }
end

---Whether a typed word has each letter at least as often as a listed one, so that "asss" is caught and
---"as" is not.
---@param typed chat.Spelling
---@param listed chat.Spelling
---@param start integer where the listed letters are among the typed ones
---@return boolean
local function repeats_enough(typed, listed, start)
  for place, count in pairs(listed.repeats) do
    if typed.repeats[start + place - 1] < count then
      return false
    end
  end
  return true
end

---@type table<string, chat.Spelling[][]> words and phrases, by the letters of their first word
local WHOLE = {}
---@type chat.Spelling[]
local ANYWHERE = {}
---@type table<string, true>
local INNOCENT = {}
for entry, row in pairs(dee.data.banned_words) do
  local phrase = {}
  for index, word in ipairs(dee.words(tostring(entry))) do
    phrase[index] = spell(word.folded)
  end
  if row.innocent then
    INNOCENT[dee.fold(tostring(entry))] = true
  elseif row.anywhere and #phrase == 1 then
    table.insert(ANYWHERE, phrase[1])
  elseif #phrase > 0 then
    WHOLE[phrase[1].letters] = WHOLE[phrase[1].letters] or {}
    table.insert(WHOLE[phrase[1].letters], phrase)
  end
end

---@param word string folded
---@return chat.Spelling[] readings
local function read(word)
  if INNOCENT[word] then
    return {}
  end
  local readings = { spell(word) }
  if word:find("[%d@$]") and word:find("[^%d@$]") then
    -- Digits at either end may be letters in disguise, or only padding.
    for _, part in ipairs({ word, (word:gsub("^[%d@$]+", ""):gsub("[%d@$]+$", "")) }) do
      table.insert(readings, spell((part:gsub("[%d@$]", DIGITS))))
    end
  end
  return readings
end

---@param readings chat.Spelling[]?
---@param listed chat.Spelling
---@return boolean
local function reads_as(readings, listed)
  for _, typed in ipairs(readings or {}) do
    if typed.letters == listed.letters and repeats_enough(typed, listed, 1) then
      return true
    end
  end
  return false
end

---@param typed chat.Spelling
---@return boolean
local function hides_a_word(typed)
  for _, listed in ipairs(ANYWHERE) do
    local start = typed.letters:find(listed.letters, 1, true)
    while start do
      if repeats_enough(typed, listed, start) then
        return true
      end
      start = typed.letters:find(listed.letters, start + 1, true)
    end
  end
  return false
end

---@param line chat.Spelling[][] the readings of each word
---@param first integer
---@return integer count how many words are banned from there on
local function banned_from(line, first)
  local longest = 0
  for _, typed in ipairs(line[first]) do
    longest = math.max(longest, hides_a_word(typed) and 1 or 0)
    for _, phrase in ipairs(WHOLE[typed.letters] or {}) do
      local count = 0
      while count < #phrase and reads_as(line[first + count], phrase[count + 1]) do
        count = count + 1
      end
      longest = math.max(longest, count == #phrase and count or 0)
    end
  end
  return longest
end

---@param words dee.Word[]
---@return table<integer, true> places
local function find_banned(words)
  local line, banned, letters = {}, {}, {}
  local function ban(first, count)
    for place = first, first + count - 1 do
      banned[place] = true
    end
  end
  for place, word in ipairs(words) do
    line[place] = read(word.folded)
  end
  for place, word in ipairs(words) do
    ban(place, banned_from(line, place))
    if utf8.len(word.folded) == 1 then
      table.insert(letters, word.folded)
      local next_word = words[place + 1]
      if not (next_word and utf8.len(next_word.folded) == 1) then
        if #letters >= LEAST_SPELT_OUT and banned_from({ read(table.concat(letters)) }, 1) > 0 then
          ban(place - #letters + 1, #letters)
        end
        letters = {}
      end
    end
  end
  return banned
end

---@param text string
---@return string line with asterisks for banned words, and spaces for control characters
function filter.clean(text)
  local line = dee.one_line(text)
  local words, pieces, done = dee.words(line), {}, 0
  local banned = find_banned(words)
  for place, word in ipairs(words) do
    if banned[place] then
      table.insert(pieces, line:sub(done + 1, word.first - 1) .. ("*"):rep(utf8.len(word.folded) or 0))
      done = word.last
    end
  end
  return table.concat(pieces) .. line:sub(done + 1)
end

return filter
