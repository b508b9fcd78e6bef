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
---@field walk_speed number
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
    walk_speed = { default = 4, min = 0 },
    struck_at = { default = 0, save = false },
  },
})

local STRIKE_INTERVAL_S = 1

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
  if self.regeneration > 0 and self.health >= self.max_health then
    self:every(1, "regenerate")
  end
  self.health = self.health - amount
  dee.notify(self, "on_hurt", amount, attacker)
  if self:exists() and self.health == 0 and not self.dead then
    self:die(attacker)
  end
end

---@param amount number
function Fighter:heal(amount)
  if not self.dead then
    self.health = math.min(self.health + amount, self.max_health)
  end
end

function Fighter:regenerate()
  self:heal(self.regeneration)
  if self.dead or self.health >= self.max_health then
    self:cancel("regenerate")
  end
end

---@param killer? dee.Entity
function Fighter:die(killer)
  self.dead = true
  self.health = 0
  dee.interrupt(self)
  if self.respawn_after or dee.account(self) then
    self.body:set({ speed = 0 })
  end
  if self.respawn_after then
    self:after(self.respawn_after, "revive")
  end
  dee.notify(killer, "on_kill", self)
  dee.notify(killer, "on_deed", "kill", self, 1)
  dee.notify(self, "on_deed", "die", killer, 1)
  dee.notify(self, "on_death", killer)
  if self:exists() and not self.respawn_after and not dee.account(self) then
    self:destroy()
  end
end

---@param place? dee.Place where it comes back, in place of its usual spot
function Fighter:revive(place)
  self:cancel("revive")
  self.dead = false
  self.health = self.max_health
  self.body:set({ speed = self.walk_speed })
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
    local able = actor ~= self and actor:is("Fighter") and not actor.dead and actor.strength > 0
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
