-- Health, death and coming back, for avatars and creatures alike.

---@class Fighter: dee.Class
---@field health number
---@field max_health number
---@field dead boolean
---@field side string? fighters of one side cannot hurt each other
---@field strength number the damage of a strike
---@field regeneration number health a second
---@field respawn_after number? seconds
---@field respawn_at string? the name of an entity
---@field walk_speed number? its speed after a revival, if not the one that it had
---@field verbs_when_dead string[] those of the game's own that it may still use
---@field pace_in_life table? its speeds, and the modes that it was allowed, kept while it is held still
---@field regenerating boolean
---@field struck_at number
local Fighter = dee.class("Fighter", {
  fields = {
    health = { default = 100, min = 0, clamp = true, see = "all" },
    max_health = { default = 100, min = 1, see = "all" },
    dead = { default = false, see = "all" },
    side = { type = "string", see = "all" },
    strength = { default = 10, min = 0 },
    regeneration = { default = 0, min = 0 },
    respawn_after = { type = "number", min = 0 },
    respawn_at = { type = "string" },
    walk_speed = { type = "number", min = 0 },
    verbs_when_dead = { default = { "respawn", "revive" } },
    pace_in_life = { type = "table" },
    regenerating = { default = false },
    struck_at = { default = 0, save = false },
  },
})

local STRIKE_INTERVAL_S = 1

-- The packages' verbs that only talk, show a panel or withdraw from something.
local HARMLESS_VERBS = {}
for verb in
  ([[say say_phrase phrases whisper join_group tell_group leave_group report moderate judge friends befriend
  unfriend make_code enter_code inventory logbook districts leave end_trade browse_phrases select_item
  guild guild_say]]):gmatch("%S+")
do
  HARMLESS_VERBS[verb] = true
end

---@param verb string
---@return boolean
function Fighter:is_harmless_verb(verb)
  return HARMLESS_VERBS[verb] == true
end

---@param verb string
---@return boolean
---@return string? reason
function Fighter:may_act(_, verb)
  if not self.dead or HARMLESS_VERBS[verb] then
    return true
  end
  for _, allowed in ipairs(self.verbs_when_dead) do
    if allowed == verb then
      return true
    end
  end
  return false, "You are dead."
end

function Fighter:on_spawn()
  self.health = self.max_health
end

---@param attacker dee.Entity?
---@return boolean
function Fighter:vulnerable_to(attacker)
  return not (self.side and attacker and attacker:is("Fighter") and attacker.side == self.side)
end

---@param amount number
---@param attacker? dee.Entity
function Fighter:hurt(amount, attacker)
  -- A bullet can outlive whoever fired it.
  attacker = attacker and attacker:exists() and attacker or nil
  if self.dead or not self:vulnerable_to(attacker) then
    return
  end
  -- Armour that outweighs a blow does not heal.
  amount = math.max(amount, 0)
  self.health = self.health - amount
  dee.notify(self, "on_hurt", amount, attacker)
  if self:exists() and self.health == 0 and not self.dead then
    self:die(attacker)
  elseif self:exists() then
    self:keep_regenerating()
  end
end

---@param amount number
function Fighter:heal(amount)
  if not self.dead then
    self.health = math.min(self.health + math.max(amount, 0), self.max_health)
    self:keep_regenerating()
  end
end

---Starts the timer if there is a wound. One that is running is left alone, or quick blows would put it off.
function Fighter:keep_regenerating()
  if not (self.regenerating or self.dead) and self.regeneration > 0 and self.health < self.max_health then
    self.regenerating = true
    self:every(1, "regenerate")
  end
end

-- Levels and gear come with deeds, and may raise `max_health` or `regeneration`.
Fighter.on_deed = Fighter.keep_regenerating
Fighter.on_join = Fighter.keep_regenerating
Fighter.on_fields_edited = Fighter.keep_regenerating

function Fighter:regenerate()
  self:heal(self.regeneration)
  if self.dead or self.health >= self.max_health or self.regeneration == 0 then
    self.regenerating = false
    self:cancel("regenerate")
  end
end

-- The keys of a character's body that let it move.
local PACES = { "speed", "jump", "swim", "climb" }

---Takes away its speeds and modes, until `let_body_move`.
function Fighter:hold_body_still()
  local body = self.body
  if self.pace_in_life or not body:get("jump") then
    return
  end
  local pace, still = { modes = {} }, {}
  for _, key in ipairs(PACES) do
    pace[key], still[key] = body:get(key), 0
  end
  -- A mode has speeds of its own.
  for mode, allowed in pairs(body:modes()) do
    if allowed then
      table.insert(pace.modes, mode)
      body:allow(mode, false)
    end
  end
  self.pace_in_life = pace
  body:set(still)
  if select(2, body:carrier()) then
    body:stand()
  end
end

---Gives back the speeds and modes that it had. If the rules have changed a speed since, it gets its type's.
function Fighter:let_body_move()
  local body, in_life, pace = self.body, self.pace_in_life or {}, {}
  for _, key in ipairs(PACES) do
    local present, usual = body:get(key)
    pace[key] = present == 0 and (in_life[key] or 0) > 0 and in_life[key] or usual
  end
  if pace.jump then
    pace.speed = self.walk_speed or pace.speed
    body:set(pace)
    local declared = body:modes()
    for _, mode in ipairs(in_life.modes or {}) do
      if declared[mode] ~= nil then
        body:allow(mode, true)
      end
    end
  end
  self.pace_in_life = nil
end

---@param killer? dee.Entity
function Fighter:die(killer)
  if self.dead then
    return
  end
  self.dead = true
  self.health = 0
  dee.interrupt(self)
  if self.respawn_after or dee.account(self) then
    self:hold_body_still()
  end
  if self.respawn_after then
    self:after(self.respawn_after, "revive")
  end
  if killer ~= self then
    dee.notify(killer, "on_kill", self)
    dee.notify(killer, "on_deed", "kill", self, 1)
  end
  dee.notify(self, "on_deed", "die", killer, 1)
  dee.notify(self, "on_death", killer)
  if self:exists() and not self.respawn_after and not dee.account(self) then
    self:destroy()
  end
end

---@param place? dee.Place where it comes back, in place of its usual spot
function Fighter:revive(place)
  self:cancel("revive")
  if self.dead then
    self:let_body_move()
  end
  self.dead = false
  self.health = self.max_health
  place = place or self.respawn_at and dee.find(self.respawn_at)
  if not place and self.respawn_at then
    dee.log(("respawn_at names %q, but nothing has that name; using the spawn point"):format(self.respawn_at))
  end
  self.body:move_to(place or { world = self.world })
  dee.notify(self, "on_revive")
end

Fighter:verb("strike", {
  range = 2,
  when = function(self, actor)
    local able = actor ~= self and actor:is("Fighter") and actor.strength > 0
    return able and not self.dead and self:vulnerable_to(actor), "You cannot strike them."
  end,
  run = function(self, actor)
    -- A verb's own cooldown is for one target, and would let a fighter strike a whole crowd at once.
    if dee.now() < actor.struck_at + STRIKE_INTERVAL_S then
      dee.refuse("You are still off balance.")
    end
    actor.struck_at = dee.now()
    dee.notify(actor, "on_strike", self)
    self:hurt(actor.strength, actor)
  end,
})
