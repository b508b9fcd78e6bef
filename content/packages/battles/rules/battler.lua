-- A fighter's side of a battle: starting one, standing still in it, and choosing moves.

local GRACE_S = 5

---@class Battler: Fighter
---@field battle Battle?
---@field battle_type string
---@field battle_moves string[] rows of data/battle_moves.csv
---@field initiative number the highest moves first
---@field only_in_battle boolean nothing outside a battle can hurt it
---@field verbs_in_battle string[] those of the game's own that it may still use
---@field left_battle_at number
local Battler = dee.class("Battler", {
  mixins = { "Fighter" },
  fields = {
    battle = { type = "entity", see = "all" },
    battle_type = { default = "battle" },
    battle_moves = { default = { "attack", "lunge", "sweep", "guard", "mend", "flee" } },
    initiative = { default = 0 },
    only_in_battle = { default = false },
    verbs_in_battle = { default = {} },
    left_battle_at = { default = 0 },
  },
})

---@return boolean
function Battler:is_in_battle()
  return self.battle ~= nil
end

---@param verb string
---@return boolean
---@return string? reason
function Battler:may_act(_, verb)
  if not self.battle or verb == "battle_move" or self:is_harmless_verb(verb) then
    return true
  end
  for _, allowed in ipairs(self.verbs_in_battle) do
    if allowed == verb then
      return true
    end
  end
  return false, "You are in a battle."
end

---@param attacker dee.Entity?
---@return boolean
function Battler:vulnerable_to(attacker)
  if self.battle then
    return attacker == nil or self.battle.seats[attacker] ~= nil
  end
  return not self.only_in_battle and dee.super(Battler).vulnerable_to(self, attacker)
end

---Waiting out a round must not heal.
function Battler:regenerate()
  if not self.battle then
    dee.super(Battler).regenerate(self)
  end
end

---Whether two would fight on the same side.
---@param other Battler
---@return boolean
function Battler:is_ally_of(other)
  if self.side and other.side then
    return self.side == other.side
  end
  return (dee.account(self) == nil) == (dee.account(other) == nil)
end

---Whether it can be drawn into a battle now. One that has just left a battle has time to get away.
---@return boolean
function Battler:is_free_to_battle()
  return not (self.battle or self.dead) and dee.now() >= self.left_battle_at + GRACE_S
end

---@param foe Battler
---@param at dee.Point the middle of the ring
---@return Battle
function Battler:start_battle(foe, at)
  local battle = dee.spawn(self.battle_type, { at = at, world = self.world }) --[[@as Battle]]
  battle:begin(self, foe, dee.vector(at))
  return battle
end

---What a creature does in a round: any move that it has left, at any foe.
---@param battle Battle
---@return string? move
---@return Battler? target
function Battler:pick_battle_move(battle)
  local moves = {}
  for _, name in ipairs(self.battle_moves) do
    local effect = battle:may_use(self, name) and dee.data.battle_moves[name].effect
    if effect and effect ~= "flee" and (effect ~= "heal" or self.health < self.max_health / 2) then
      table.insert(moves, name)
    end
  end
  local foes = battle:foes_of(self)
  return moves[1] and moves[dee.random(#moves)], foes[dee.random(#foes)]
end

---Turns it to the middle of the ring. It stays where it stands, so a battle carries nobody through a wall.
---@param result dee.Result
function Battler:face_battle(result)
  if self.battle and result.ok then
    local seat, to_centre = self.battle.seats[self], self.battle.centre - result.position
    seat.position, seat.yaw = result.position, math.deg(math.atan(-to_centre.x, -to_centre.z))
    self.body:move_to({ at = seat.position, yaw = seat.yaw, world = self.world })
  end
end

function Battler:leave_battle()
  if self.battle then
    self.battle:release(self)
  end
end

Battler.on_death = Battler.leave_battle
Battler.on_destroy = Battler.leave_battle

function Battler:on_quit()
  if self.battle then
    self.battle:desert(self)
  end
end

Battler:verb("challenge", {
  when = function(self, actor)
    if self == actor or self.dead or not actor:is("Battler") or self:is_ally_of(actor) then
      return false
    elseif self.battle then
      return self.battle:side_for(actor) ~= nil, "You cannot join that battle."
    end
    return self:is_free_to_battle() and actor:is_free_to_battle(), "It is too soon for another battle."
  end,
  run = function(self, actor)
    if self.battle then
      return self.battle:admit(actor, assert(self.battle:side_for(actor)))
    end
    local poses = dee.poses()
    if not (poses.actor and poses.target) then
      return dee.refuse("You are too far apart.")
    end
    actor:start_battle(self, (poses.actor.position + poses.target.position) / 2)
  end,
})

Battler:verb("battle_move", {
  range = "self",
  hidden = true,
  args = { move = { type = "string", max_length = 64 }, target = { type = "integer", default = 0 } },
  when = function(self)
    return self.battle ~= nil and self.battle:awaits(self), "It is not your turn."
  end,
  run = function(self, _, args)
    self.battle:choose(self, args.move, args.target)
  end,
})
