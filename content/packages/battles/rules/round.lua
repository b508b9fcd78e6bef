-- Works out what happens in a round, and the one timeline that shows it.

local STEP_S, BLOW_S = 0.25, 0.7
-- How near a fighter comes to the foe that it strikes.
local REACH_M = 1.1

local round = { TURN_S = 2 * STEP_S + BLOW_S, IMPACT_S = STEP_S + 0.2 }

---@class BattleTurn
---@field actor Battler
---@field move string
---@field line string what is reported
---@field harm table<Battler, integer>
---@field target Battler? whom it steps up to
---@field patient Battler?
---@field healing integer?
---@field flees boolean?

---How the round stands, after the turns so far.
---@class BattlePlan
---@field battle Battle
---@field health table<Battler, number> of those who are still standing
---@field guards table<Battler, number> the share of harm that each takes

---@param plan BattlePlan
---@param fighters Battler[]
---@return Battler[]
local function standing(plan, fighters)
  local left = {}
  for _, fighter in ipairs(fighters) do
    left[#left + 1] = plan.health[fighter] and fighter or nil
  end
  return left
end

---@param plan BattlePlan
---@param turn BattleTurn
---@param victim Battler
---@param power number
---@return integer harm
local function wound(plan, turn, victim, power)
  local harm = math.ceil(turn.actor.strength * power * (plan.guards[victim] or 1))
  turn.harm[victim] = harm
  plan.health[victim] = plan.health[victim] > harm and plan.health[victim] - harm or nil
  return harm
end

---Each fills in a turn that has succeeded, and gives its report.
---@type table<string, fun(plan: BattlePlan, turn: BattleTurn, move: table, foes: Battler[]): string>
local EFFECTS = {
  hit = function(plan, turn, move, foes)
    local chosen = plan.battle.seats[turn.actor].target
    turn.target = chosen and plan.health[chosen] and chosen or foes[1]
    local harm = wound(plan, turn, turn.target, move.power)
    return dee.text("{name} hits {foe} for {n}.", { name = turn.actor, foe = turn.target, n = harm })
  end,
  hit_all = function(plan, turn, move, foes)
    for _, foe in ipairs(foes) do
      wound(plan, turn, foe, move.power)
    end
    return dee.text("{name} strikes every foe.", { name = turn.actor })
  end,
  guard = function(plan, turn, move)
    plan.guards[turn.actor] = move.power
    return dee.text("{name} stands guard.", { name = turn.actor })
  end,
  heal = function(plan, turn, move)
    local worst = turn.actor
    for _, ally in ipairs(standing(plan, plan.battle:members(plan.battle.seats[worst].side))) do
      worst = plan.health[ally] / ally.max_health < plan.health[worst] / worst.max_health and ally or worst
    end
    turn.patient, turn.healing = worst, math.ceil(worst.max_health * move.power)
    plan.health[worst] = math.min(plan.health[worst] + turn.healing, worst.max_health)
    return dee.text("{name} heals {ally}.", { name = turn.actor, ally = worst })
  end,
  flee = function(plan, turn)
    turn.flees, plan.health[turn.actor] = true, nil
    return dee.text("{name} flees.", { name = turn.actor })
  end,
}

for name, move in pairs(dee.data.battle_moves) do
  if not EFFECTS[move.effect or ""] then
    error(("the move %q in battle_moves.csv needs an effect: hit, hit_all, guard, heal or flee"):format(name))
  elseif move.effect ~= "flee" and not (type(move.power) == "number" and move.power >= 0) then
    error(("the move %q in battle_moves.csv needs a power of 0 or more"):format(name))
  end
end

---Guards go first, and then the rest by initiative.
---@param battle Battle
---@return Battler[] fighters those who have chosen a move that they can use
local function turn_order(battle)
  local order, rank = {}, {}
  for fighter, seat in pairs(battle.seats) do
    if seat.move and battle:may_use(fighter, seat.move) then
      table.insert(order, fighter)
      local guards = dee.data.battle_moves[seat.move].effect == "guard"
      rank[fighter] = guards and math.huge or fighter.initiative + dee.random()
    end
  end
  table.sort(order, function(a, b)
    return rank[a] > rank[b]
  end)
  return order
end

---@param battle Battle
---@return BattleTurn[]
function round.plan(battle)
  local plan, turns = { battle = battle, health = {}, guards = {} }, {}
  for fighter in pairs(battle.seats) do
    plan.health[fighter] = fighter.health
  end
  for _, actor in ipairs(turn_order(battle)) do
    local seat, foes = battle.seats[actor], standing(plan, battle:foes_of(actor))
    if plan.health[actor] and foes[1] then
      local name = seat.move --[[@as string]]
      local move, turn = dee.data.battle_moves[name], { actor = actor, move = name, harm = {} }
      seat.used[name] = (seat.used[name] or 0) + 1
      if dee.random() < (move.chance or 1) then
        turn.line = EFFECTS[move.effect](plan, turn, move, foes)
      else
        local args = { name = actor, move = dee.text(move.label or name) }
        turn.line = dee.text("{name} tries {move}, and fails.", args)
      end
      table.insert(turns, turn)
    end
  end
  return turns
end

---The way from a fighter to its target, in its own frame. With no target, it hops.
---@param seat BattleSeat
---@param target BattleSeat?
---@return dee.Vector
local function approach(seat, target)
  if not (seat.position and target and target.position) then
    return dee.vector(0, 0.25, 0)
  end
  local way, yaw = target.position - seat.position, math.rad(seat.yaw)
  local sin, cos = math.sin(yaw), math.cos(yaw)
  way = dee.vector(way.x * cos - way.z * sin, 0, way.x * sin + way.z * cos)
  return way * math.max(0, 1 - REACH_M / math.max(way:length(), REACH_M))
end

---@param turn BattleTurn
---@return table[] steps that play together
local function blow(turn)
  local move = dee.data.battle_moves[turn.move]
  local sparks = { color = move.color or "#ffffff", count = 16, speed = 3, lifetime = 0.6, gravity = 5 }
  local steps = { { actor = turn.actor, wait = BLOW_S } }
  steps[#steps + 1] = move.clip and { actor = turn.actor, clip = move.clip, seconds = BLOW_S } or nil
  steps[#steps + 1] = move.sound and { actor = turn.actor, sound = move.sound, seconds = BLOW_S } or nil
  for victim, harm in pairs(turn.harm) do
    table.insert(steps, { actor = victim, say = ("-%d"):format(harm), seconds = BLOW_S })
    table.insert(steps, { actor = victim, particles = sparks })
    steps[#steps + 1] = dee.account(victim) and { actor = victim, shake = 0.15, seconds = BLOW_S } or nil
  end
  if not next(turn.harm) then
    table.insert(steps, { actor = turn.patient or turn.actor, particles = sparks })
  end
  return steps
end

---@param battle Battle
---@param turns BattleTurn[]
---@return table[] timeline for `dee.play`
function round.timeline(battle, turns)
  local steps = {}
  for _, turn in ipairs(turns) do
    local way = approach(battle.seats[turn.actor], turn.target and battle.seats[turn.target])
    table.insert(steps, { actor = turn.actor, move = way, seconds = STEP_S })
    table.insert(steps, { together = blow(turn) })
    table.insert(steps, { actor = turn.actor, move = way * -1, seconds = STEP_S })
  end
  return steps
end

return round
