-- A creature with needs, a mood, a personality and opinions of others. Needs drift, so one that is left alone
-- costs the rules nothing.

local FULL = 100
local LOW = 30
local ORDER_LASTS_S = 45
local MOODS = { { 80, "delighted" }, { 60, "content" }, { 40, "restless" }, { -math.huge, "miserable" } }
local STANDINGS =
  { { 70, "best friend" }, { 30, "friend" }, { -30, "acquaintance" }, { -math.huge, "enemy" } }

local NEEDS = dee.data.needs --[[@as table<string, { drain: number, low: string }>]]

local fields = {
  traits = { default = {}, see = "all" },
  urges = { default = {}, see = "owner" },
  bonds = { default = {}, see = "owner" },
  order = { type = "table", see = "owner" },
  feelings = { default = {} },
}
for need in pairs(NEEDS) do
  fields[need] = { default = 75, min = 0, max = FULL, clamp = true, see = "all" }
end

---@class Motivated: dee.Class
---@field traits string[] rows of traits.csv
---@field urges table<string, number> wants that the rules switch on and off, each with its urgency
---@field bonds table<dee.Entity, number> what it thinks of others, from -100 to 100
---@field order? { entity: dee.Entity, verb: string, lapses: number }
---@field feelings table<string, { amount: number, ends: number }>
local Motivated = dee.class("Motivated", { fields = fields })

---@param scale { [1]: number, [2]: string }[] the least for each word, highest first
---@param amount number
---@return string
local function word_for(scale, amount)
  local step = 1
  while amount < scale[step][1] do
    step = step + 1
  end
  return scale[step][2]
end

-- Needs

function Motivated:on_spawn()
  for _, trait in ipairs(self.traits) do
    assert(dee.data.traits[trait], ("traits.csv has no row %q"):format(trait))
  end
  self:enjoy({})
end

---Fills some needs steadily, and lets the others drain.
---@param per_second table<string, number>
function Motivated:enjoy(per_second)
  for need, row in pairs(NEEDS) do
    self:drift(need, per_second[need] or -row.drain / 60)
  end
end

---Fills needs at once. Names that are not needs are passed over, so a verb's `offers` can be given as they
---are.
---@param amounts table<string, number>
function Motivated:satisfy(amounts)
  for need, amount in pairs(amounts) do
    if NEEDS[need] then
      self[need] = self[need] + amount
    end
  end
end

---@return string? need the emptiest, if it is low
function Motivated:worst_need()
  local worst, least = nil, LOW
  for need in pairs(NEEDS) do
    if self[need] < least then
      worst, least = need, self[need]
    end
  end
  return worst
end

-- Mood

---Lifts or lowers its mood for a while. A feeling replaces an earlier one of the same name.
---@param name string
---@param amount number
---@param seconds number
function Motivated:feel(name, amount, seconds)
  self.feelings = self:present_feelings()
  self.feelings[name] = { amount = amount, ends = dee.now() + seconds }
end

---@return table<string, { amount: number, ends: number }>
function Motivated:present_feelings()
  local present = {}
  for name, feeling in pairs(self.feelings) do
    present[name] = feeling.ends > dee.now() and feeling or nil
  end
  return present
end

---One empty need spoils a mood, so the emptiest counts as much as all the others together.
---@return number mood from 0 to 100
---@return string word
function Motivated:mood()
  local sum, count, least = 0, 0, FULL
  for need in pairs(NEEDS) do
    sum, count, least = sum + self[need], count + 1, math.min(least, self[need])
  end
  local mood = (sum / count + least) / 2
  for _, feeling in pairs(self:present_feelings()) do
    mood = mood + feeling.amount
  end
  mood = math.max(0, math.min(FULL, mood))
  local worst = self:worst_need()
  return mood, worst and NEEDS[worst].low or word_for(MOODS, mood)
end

-- Relationships

---@param other Motivated
---@return integer affinity one for each trait that they share, less one for each that clashes
function Motivated:affinity(other)
  local affinity = 0
  for _, mine in ipairs(self.traits) do
    for _, theirs in ipairs(other.traits) do
      affinity = affinity + (mine == theirs and 1 or dee.data.traits[mine].clashes == theirs and -1 or 0)
    end
  end
  return affinity
end

---Changes what it thinks of another, and forgets those who are gone.
---@param other dee.Entity
---@param amount number
function Motivated:relate(other, amount)
  for known in pairs(self.bonds) do
    if not known:exists() then
      self.bonds[known] = nil
    end
  end
  local before = self:standing(other)
  self.bonds[other] = math.max(-FULL, math.min(FULL, (self.bonds[other] or 0) + amount))
  if self:standing(other) ~= before then
    dee.notify(self, "on_standing", other, self:standing(other))
  end
end

---@param other dee.Entity
---@return string
function Motivated:standing(other)
  return word_for(STANDINGS, self.bonds[other] or 0)
end

-- Orders

---Has it drop what it is doing, and use this verb.
---@param entity dee.Entity
---@param verb string
function Motivated:direct(entity, verb)
  self.order = { entity = entity, verb = verb, lapses = dee.now() + ORDER_LASTS_S }
end
