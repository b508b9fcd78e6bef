-- One battle: a ring in the world, two sides, and rounds of choosing and then watching. A round is worked out
-- all at once, and each blow then lands by a timer, as the timeline shows it.

local round = require("battles.round")

-- Those who happen to be standing in a new ring have not chosen to walk in.
local BYSTANDER_S = 1
local MOST_IDLE_ROUNDS = 3
local LINES_KEPT = 3

---@class BattleSeat
---@field side integer 1 or 2
---@field used table<string, integer> by move
---@field idle integer rounds in a row with no choice
---@field move string?
---@field target Battler?
---@field position dee.Vector?
---@field yaw number?

---@class Battle: dee.Class
---@field round_seconds number
---@field most_a_side integer
---@field most_rounds integer after which it is a draw
---@field centre dee.Vector
---@field began number
---@field round integer
---@field choosing boolean
---@field seconds_left number
---@field seats table<Battler, BattleSeat>
---@field departed table<Battler, true> those who may not come back
---@field pending BattleTurn[] what is still to happen in this round
---@field lines string[] the latest news
---@field beaten integer? the side of whoever left last, if they were struck down
---@field over boolean
local Battle = dee.class("Battle", {
  fields = {
    round_seconds = { default = 15, min = 1 },
    most_a_side = { type = "integer", default = 4, min = 1, max = 4 },
    most_rounds = { type = "integer", default = 30, min = 1 },
    centre = { type = "vector" },
    began = { default = 0 },
    round = { type = "integer", default = 0 },
    choosing = { default = false },
    seconds_left = { default = 0, min = 0, see = "all" },
    seats = { default = {} },
    departed = { default = {} },
    pending = { default = {} },
    lines = { default = {} },
    beaten = { type = "integer" },
    over = { default = false },
  },
})

dee.entity("battle", {
  conceptual = "Battle",
  dynamic = { kind = "sensor", shape = { cylinder = { 4, 4 } } },
  visual = { color = "#ffd75e50", shape = { cylinder = { 4, 0.04 } }, offset = { 0, -0.6, 0 } },
})

---@param side integer
---@return Battler[]
function Battle:members(side)
  local members = {}
  for fighter, seat in pairs(self.seats) do
    if seat.side == side then
      table.insert(members, fighter)
    end
  end
  return members
end

---@param fighter Battler
---@return Battler[]
function Battle:foes_of(fighter)
  return self:members(3 - self.seats[fighter].side)
end

---@param fighter Battler
---@return integer? side on which it could join now
function Battle:side_for(fighter)
  if self.over or self.departed[fighter] or not fighter:is_free_to_battle() then
    return nil
  end
  for side = 1, 2 do
    local members = self:members(side)
    if members[1] and members[1]:is_ally_of(fighter) then
      return #members < self.most_a_side and side or nil
    end
  end
end

---@param line string
function Battle:report(line)
  table.insert(self.lines, line)
  if #self.lines > LINES_KEPT then
    table.remove(self.lines, 1)
  end
end

-- Coming and going

---@param challenger Battler
---@param foe Battler
---@param centre dee.Vector
function Battle:begin(challenger, foe, centre)
  self.centre, self.began = centre, dee.now()
  self:admit(challenger, 1)
  self:admit(foe, 2)
  self:next_round()
end

---@param fighter Battler
---@param side integer
function Battle:admit(fighter, side)
  if fighter.battle or fighter.dead then
    dee.refuse("You cannot join that battle.")
  end
  fighter.battle, self.seats[fighter] = self, { side = side, used = {}, idle = 0 }
  dee.interrupt(fighter)
  fighter:hold_body_still()
  fighter.body:locate("face_battle")
  self:report(dee.text("{name} joins the battle.", { name = fighter }))
  if dee.account(fighter) then
    dee.open(fighter, "battle_status", self)
    self:offer_moves(fighter)
  end
  dee.notify(fighter, "on_battle_joined", self)
end

---@param other any
function Battle:on_enter(other)
  local side = dee.now() >= self.began + BYSTANDER_S and other:is("Battler") and self:side_for(other)
  if side and dee.notify(other, "may_act", self, "challenge") ~= false then
    self:admit(other, side)
  end
end

---Nobody in a battle can walk, so the rules have moved this one away.
---@param other any
function Battle:on_leave(other)
  if self.seats[other] then
    self:desert(other)
  end
end

---Takes a fighter out, and ends the battle if that empties a side.
---@param fighter Battler
function Battle:release(fighter)
  self.beaten = fighter.dead and self.seats[fighter].side or nil
  self.seats[fighter], self.departed[fighter] = nil, true
  fighter.battle, fighter.left_battle_at = nil, dee.now()
  if dee.account(fighter) then
    dee.close(fighter, "battle_status")
    dee.close(fighter, "battle_moves")
  elseif not fighter.dead then
    -- Or a creature could be worn down by fleeing and coming back.
    fighter:heal(fighter.max_health)
  end
  if not fighter.dead then
    fighter:let_body_move()
  end
  dee.notify(fighter, "on_battle_left", self)
  if self.choosing and not self.over then
    self:after(0, "resolve_if_ready")
  end
end

---Leaving without fleeing dodges nothing: blows on their way still land, and each foe gets one more.
---@param fighter Battler
function Battle:desert(fighter)
  for _, foe in ipairs(self:foes_of(fighter)) do
    if self.seats[fighter] and self.seats[foe] then
      local amount = foe.strength
      for _, turn in ipairs(self.pending) do
        amount = amount + (turn.actor == foe and turn.harm[fighter] or 0)
      end
      fighter:hurt(amount, foe)
    end
  end
  if self.seats[fighter] then
    self:report(dee.text("{name} leaves the battle.", { name = fighter }))
    self:release(fighter)
  end
end

function Battle:release_all()
  self.over = true
  local fighter = next(self.seats)
  while fighter do
    self:release(fighter)
    fighter = next(self.seats)
  end
end

---@param winner integer? a side
function Battle:finish(winner)
  local winners = winner and self:members(winner) or {}
  self:release_all()
  for _, fighter in ipairs(winners) do
    dee.notify(fighter, "on_battle_won", self)
    dee.notify(fighter, "on_deed", "win_battle", nil, 1)
  end
  self:destroy()
end

function Battle:on_destroy()
  self:release_all()
end

---@return boolean finished
function Battle:finish_if_decided()
  local first, second = self:members(1)[1], self:members(2)[1]
  if first and second then
    return false
  end
  -- Someone who runs away has not been beaten.
  self:finish(self.beaten == (first and 2 or 1) and (first and 1 or 2) or nil)
  return true
end

-- Choosing

---@param fighter Battler
---@return boolean
function Battle:awaits(fighter)
  return self.choosing and not self.seats[fighter].move and dee.account(fighter) ~= nil
end

---@param fighter Battler
---@param name string
---@return integer? uses nil if there is no limit
function Battle:uses_left(fighter, name)
  local uses = dee.data.battle_moves[name].uses
  return uses and uses - (self.seats[fighter].used[name] or 0)
end

---@param fighter Battler
---@param name string
---@return boolean
function Battle:may_use(fighter, name)
  for _, known in ipairs(fighter.battle_moves) do
    if known == name and dee.data.battle_moves[name] then
      return (self:uses_left(fighter, name) or 1) > 0
    end
  end
  return false
end

---@param fighter Battler
function Battle:offer_moves(fighter)
  if self:awaits(fighter) then
    dee.open(fighter, "battle_moves", self)
  end
end

function Battle:next_round()
  self.pending = {}
  if self:finish_if_decided() then
    return
  elseif self.round >= self.most_rounds then
    return self:finish(nil)
  end
  self.round, self.choosing, self.seconds_left = self.round + 1, true, self.round_seconds
  self:drift("seconds_left", -1)
  self:after(self.round_seconds, "resolve")
  self:after(0, "resolve_if_ready")
  for fighter, seat in pairs(self.seats) do
    seat.move, seat.target = nil, nil
    self:offer_moves(fighter)
  end
end

---@param fighter Battler
---@param move string
---@param target integer the id of a foe, or else the first is meant
function Battle:choose(fighter, move, target)
  if not self:may_use(fighter, move) then
    dee.refuse("You cannot use that move.")
  end
  local seat = self.seats[fighter]
  seat.move, seat.idle = move, 0
  for _, foe in ipairs(self:foes_of(fighter)) do
    seat.target = foe.id == target and foe or seat.target
  end
  dee.close(fighter, "battle_moves")
  self:after(0, "resolve_if_ready")
end

function Battle:resolve_if_ready()
  if not self.choosing or self:finish_if_decided() then
    return
  end
  for fighter in pairs(self.seats) do
    if self:awaits(fighter) then
      return
    end
  end
  self:resolve()
end

-- Watching

function Battle:resolve()
  self.choosing, self.seconds_left = false, 0
  self:drift("seconds_left", nil)
  self:cancel("resolve")
  if self:finish_if_decided() then
    return
  end
  local idlers = {}
  for fighter, seat in pairs(self.seats) do
    if not dee.account(fighter) then
      seat.move, seat.target = fighter:pick_battle_move(self)
    elseif not seat.move then
      dee.close(fighter, "battle_moves")
      seat.idle = seat.idle + 1
      idlers[#idlers + 1] = seat.idle >= MOST_IDLE_ROUNDS and fighter or nil
    end
  end
  -- Or one idle player could keep a monster from everyone else.
  for _, fighter in ipairs(idlers) do
    self:desert(fighter)
  end
  self.pending = round.plan(self)
  for index = 1, #self.pending do
    self:after((index - 1) * round.TURN_S + round.IMPACT_S, "land")
  end
  self:after(#self.pending * round.TURN_S + round.IMPACT_S, "next_round")
  if self.pending[1] then
    dee.play(round.timeline(self, self.pending))
  end
end

---Carries out the next turn, as far as those in it are still here.
function Battle:land()
  local turn = self.pending[1]
  if not turn then
    return
  end
  local actor, harm, healing, flees = turn.actor, {}, turn.healing or 0, turn.flees
  local patient, line = turn.patient, turn.line
  for victim, amount in pairs(turn.harm) do
    harm[victim] = amount
  end
  table.remove(self.pending, 1)
  if not self.seats[actor] then
    return
  end
  self:report(line)
  for victim, amount in pairs(harm) do
    if self.seats[victim] and self.seats[actor] then
      victim:hurt(amount, actor)
    end
  end
  if patient and self.seats[patient] then
    patient:heal(healing)
  elseif flees then
    self:release(actor)
  end
end
