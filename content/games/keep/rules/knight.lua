-- The player. Nearly all that a knight can do is mixed in from the packages, and walking needs no rule at
-- all.

local props = require("lib.props")

local HEALTH, BARE_HANDED = 100, 10
local REACH_M, SWING_S = 2, 0.7
local TUNICS = { "#3d74d6", "#c8443c", "#4f9d4a", "#e8a33a", "#8a55b5", "#2fa5a0", "#e87fa8", "#4a4e5e" }

---@class Knight: Battler, Shooter, GridCarrier, Trader, Bidder, FreeTalker, Friend, GuildMember, Quester
---@field renown integer
---@field looted table<string, number> when each row of data/loot.csv was last taken
---@field displaced boolean saved in an older valley, so perhaps where a wall now stands
local Knight = dee.class("Knight", {
  mixins = {
    "Battler",
    "Shooter",
    "GridCarrier",
    "Trader",
    "Bidder",
    "FreeTalker",
    "Friend",
    "GuildMember",
    "Quester",
  },
  fields = {
    coins = { default = 10 },
    side = { default = "valley" },
    regeneration = { default = 2 },
    respawn_after = { default = 4 },
    respawn_at = { default = "campfire" },
    equipment_slots = { default = { { slot = "hand", label = "Hand" }, { slot = "hat", label = "Head" } } },
    guild_price = { default = 25 },
    initiative = { default = 1 },
    renown = { type = "integer", default = 0, see = "owner" },
    looted = { default = {} },
    displaced = { default = false },
  },
  version = 2,
  migrate = {
    [2] = function(old)
      return { coins = old.gold, displaced = true }
    end,
  },
})

---So that a crowd is told apart before anyone has been to the wardrobe.
function Knight:on_spawn()
  self.look:set({ color = TUNICS[dee.count("Knight") % #TUNICS + 1] })
end

function Knight:on_join()
  if self.displaced then
    self.displaced = false
    self.body:move_to({ world = "main" })
  end
  dee.open(self, "arms")
  dee.open(self, "errand")
  self:tell(
    self:is_on("first_steps") and "Welcome to the Keep. Old Wren, in the blue hat, is waiting for you."
      or "Welcome to the Keep. L opens your logbook."
  )
end

---@param coins integer
---@param renown integer
function Knight:reward(coins, renown)
  self:earn(coins)
  self.renown = self.renown + renown
  self:tell(dee.text("You gain {n} coin.", { n = coins }, "You gain {n} coins."))
  self.look:sound("coins.wav")
  if renown > 0 then
    dee.find("hall_of_fame"):record(self, self.renown)
  end
end

---@param name string a row of data/loot.csv
---@return boolean
function Knight:may_loot(name)
  local last, again_after = self.looted[name], dee.data.loot[name].again_after
  return not last or (again_after ~= nil and dee.now() >= last + again_after)
end

---@param name string a row of data/loot.csv
function Knight:loot(name)
  local row = dee.data.loot[name]
  self.looted[name] = dee.now()
  self:tell(row.message)
  self:reward(row.coins, row.renown)
  if row.item then
    self:grant(row.item, row.count)
  end
  self:did("loot", name)
end

---A chest that opens only once may have been opened before the quest that asks for it.
---@param name string
function Knight:start_quest(name)
  dee.super(Knight).start_quest(self, name)
  for row in pairs(self.looted) do
    if dee.data.loot[row] and not dee.data.loot[row].again_after then
      self:did("loot", row)
    end
  end
end

---Works out its strength and health from what it wears.
function Knight:refit()
  self.strength, self.max_health = BARE_HANDED, HEALTH
  for _, item in pairs(self.worn) do
    if item:is("Gear") then
      self.strength = self.strength + item.edge
      self.max_health = self.max_health + item.armour
    end
  end
  self.health = math.min(self.health, self.max_health)
  self:keep_regenerating()
end

---@param deed string
function Knight:on_deed(deed)
  if deed == "finish" then
    self.look:play({ together = { "cheer", { sound = "fanfare.wav" }, props.sparks("#ffd95e") } })
  elseif deed == "buy" or deed == "sell" then
    self.look:sound("coins.wav")
  elseif deed == "take" or deed == "pull" then
    self.look:play({ together = { "use", { sound = deed == "take" and "pick_up.wav" or "lever.wav" } } })
  end
end

function Knight:on_battle_won()
  self:reward(20, 4)
end

function Knight:on_strike()
  self.look:play({ together = { "attack", { sound = "swing.wav" } } })
end

function Knight:on_hurt()
  self.look:play({ together = { { tint = "#ff4040", seconds = 0.15 }, { sound = "hit.wav" } } })
end

function Knight:on_death()
  self:tell("All goes dark. You will wake by the campfire.")
  self.look:sound("fall.wav")
  dee.camera(self):play({ { fade = "#000", seconds = 1.5 }, { wait = 2.5 }, { fade = 0, seconds = 1 } })
end

Knight:verb("swing", {
  range = "self",
  key = "Q",
  -- A strike at one target keeps its time in the same field, so the two cannot be doubled up.
  when = function(self)
    return dee.now() >= self.struck_at + SWING_S, "You are still off balance."
  end,
  run = function(self)
    self.struck_at = dee.now()
    self:on_strike()
    -- The rules know no positions, so they ask the zone who is within reach.
    self.body:overlap({ radius = REACH_M }, "cut")
  end,
})

---@param result dee.Result
function Knight:cut(result)
  for _, found in ipairs(result.found or {}) do
    dee.notify(found.entity, "hurt", self.strength, self)
  end
end

Knight:verb("go_home", {
  label = "Return to camp",
  range = "self",
  key = "H",
  duration = 3,
  animation = { together = { "bow", { particles = { color = "#7fe6ff", speed = 1.5 }, seconds = 3 } } },
  run = function(self)
    self.body:move_to({ world = "main" })
  end,
})

---@param model string
---@param bone string
---@return dee.LookPart
local function worn(model, bone)
  return { model = model .. ".glb", bone = bone }
end

dee.entity("knight", {
  conceptual = "Knight",
  dynamic = props.walker(0.4, 1.8, 5),
  visual = {
    model = "adventurer.glb",
    offset = { 0, -0.9, 0 },
    color = "#3d74d6",
    gaits = props.GAITS,
    camera = { mode = "orbit", distance = 7 },
    states = { { field = "dead", play = "die" } },
    emotes = { wave = "wave", cheer = "cheer", bow = "bow", dance = { clip = "dance", seconds = 4.4 } },
    hud = {
      { field = "health", label = "Health", max = "max_health", color = "#d9483f" },
      { field = "coins", label = "Coins", color = "#f6c33c" },
      { field = "ammo", label = "Rounds" },
      { field = "shown_task", label = "Next" },
    },
    wardrobe = {
      colors = TUNICS,
      parts = {
        hair = { golden = worn("long_hair", "head"), curly = worn("curly_hair", "head") },
        hat = { feathered = worn("feathered_cap", "head"), straw = worn("straw_hat", "head") },
        back = { cape = worn("cape", "back"), backpack = worn("backpack", "back") },
      },
    },
  },
})
