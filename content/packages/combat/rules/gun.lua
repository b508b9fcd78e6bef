-- Guns. The rules arm a body and count its shots; the zone flies the bullets, so firing never waits for the
-- rules.

-- Less than this is a timer's rounding error.
local LEAST_WAIT_S = 0.001

---@class Gun: Item
---@field projectile string
---@field speed number
---@field interval number
---@field magazine integer
---@field spent integer rounds fired since it was loaded
---@field last_shot_at number
---@field reload_time number
---@field loudness number
---@field sound string?
local Gun = dee.class("Gun", {
  extends = "Item",
  fields = {
    slot = { default = "hand" },
    projectile = { type = "string" },
    speed = { default = 90, min = 1, max = 400 },
    interval = { default = 0.5, min = 0.05 },
    magazine = { type = "integer", default = 6, min = 1 },
    spent = { type = "integer", default = 0, min = 0 },
    last_shot_at = { default = 0 },
    reload_time = { default = 1.5, min = 0.1 },
    loudness = { default = 30, min = 0 },
    sound = { type = "string" },
  },
})

---@return integer
function Gun:rounds()
  return math.max(self.magazine - self.spent, 0)
end

---@param shooter Shooter
---@return boolean
local function is_reloading(shooter)
  local doing = dee.doing(shooter)
  return doing ~= nil and doing.entity == shooter and doing.verb == "reload"
end

---@param wearer dee.Entity
function Gun:on_equip(wearer)
  if not wearer:is("Shooter") then
    return
  end
  ---@cast wearer Shooter
  if self.slot == "hand" and is_reloading(wearer) then
    -- A reload is for the gun that it began with.
    dee.interrupt(wearer)
  else
    wearer:ready_gun()
  end
end

Gun.on_unequip = Gun.on_equip

---@class Shooter: Carrier
---@field ammo string for a hud
---@field last_gun Gun? the one that it was last armed with
---@field may_have_fired boolean its body has been armed since the zone last confirmed that it was not
---@field gun_changes integer
local Shooter = dee.class("Shooter", {
  mixins = { "Carrier" },
  fields = {
    ammo = { default = "", see = "owner" },
    last_gun = { type = "entity" },
    may_have_fired = { default = false },
    gun_changes = { type = "integer", default = 0 },
  },
})

---@return Gun?
function Shooter:gun()
  local held = self.worn.hand --[[@as Gun?]]
  local disarmed = (self:is("Fighter") and self.dead) or dee.notify(self, "is_in_battle")
  return held and held:is("Gun") and held.holder == self and not disarmed and held or nil
end

function Shooter:count_ammo()
  local gun = self:gun()
  self.ammo = gun and ("%d / %d"):format(gun:rounds(), gun.magazine) or ""
end

---Makes the body's weapon match what is in hand.
function Shooter:ready_gun()
  self.gun_changes = self.gun_changes + 1
  self:count_ammo()
  self:cancel("ready_gun")
  if self.may_have_fired then
    -- News of its last shots comes before the zone's answer, so each is charged to the gun that fired it.
    self.body:disarm("arm_gun", self.gun_changes)
  else
    self.body:disarm()
    self:arm_gun(nil, self.gun_changes)
  end
end

---A zone lets a newly armed body fire at once, so the rules make it wait out the interval.
---@param gun Gun
---@param last Gun? the one that was in hand before
---@return number seconds
local function wait_for(gun, last)
  local ready = gun.last_shot_at + gun.interval
  if last and last:exists() then
    ready = math.max(ready, last.last_shot_at + math.min(last.interval, gun.interval))
  end
  return ready - dee.now()
end

---@param change integer which call of `ready_gun` this finishes
function Shooter:arm_gun(_, change)
  if change ~= self.gun_changes then
    return
  end
  self.may_have_fired = false
  local gun = self:gun()
  if not gun or gun:rounds() == 0 or is_reloading(self) then
    return
  end
  local wait = wait_for(gun, self.last_gun)
  if wait > LEAST_WAIT_S then
    return self:after(wait, "ready_gun")
  end
  self.last_gun, self.may_have_fired = gun, true
  self.body:arm({
    projectile = gun.projectile,
    speed = gun.speed,
    interval = gun.interval,
    rounds = gun:rounds(),
    loudness = gun.loudness,
    sound = gun.sound,
  })
end

Shooter.on_death = Shooter.ready_gun
Shooter.on_revive = Shooter.ready_gun
Shooter.on_battle_joined = Shooter.ready_gun
Shooter.on_battle_left = Shooter.ready_gun

---News of a shot may come after the gun has been put away.
function Shooter:on_fire()
  local gun = self.last_gun
  if gun and gun:exists() then
    gun.spent, gun.last_shot_at = gun.spent + 1, dee.now()
    self:count_ammo()
  end
end

---@param gun Gun
function Shooter:load_gun(gun)
  gun.spent = 0
  self:ready_gun()
end

Shooter:verb("reload", {
  range = "self",
  key = "R",
  when = function(self)
    local gun = self:gun()
    return gun and gun.spent > 0, gun and "It is full." or "You have no gun in hand."
  end,
  duration = function(self)
    return self:gun().reload_time
  end,
  start = function(self)
    self.body:disarm()
  end,
  interrupted = Shooter.ready_gun,
  run = function(self)
    local gun = self:gun()
    if gun then
      self:load_gun(gun)
      dee.notify(self, "on_deed", "reload", gun, 1)
    end
  end,
})

---@class Bullet: dee.Class
---@field damage number
local Bullet = dee.class("Bullet", { fields = { damage = { default = 10, min = 0 } } })

function Bullet:on_hit(other, hit)
  if other and other:exists() and other:is("Fighter") then
    other:hurt(self.damage, hit.shooter)
  else
    dee.notify(other, "on_shot", hit)
  end
end

for name, row in pairs(dee.data.guns) do
  dee.entity(name .. "_bullet", {
    conceptual = "Bullet",
    fields = { damage = row.damage },
    dynamic = { kind = "projectile", shape = { ball = 0.05 }, lifetime = 1 },
    visual = { color = "#ffe9a0" },
  })
  dee.entity(name --[[@as string]], {
    extends = "item",
    conceptual = "Gun",
    fields = {
      projectile = name .. "_bullet",
      speed = row.speed,
      interval = row.interval,
      magazine = row.magazine,
      reload_time = row.reload_time,
      loudness = row.loudness,
      sound = row.sound,
      value = row.value,
    },
  })
end
