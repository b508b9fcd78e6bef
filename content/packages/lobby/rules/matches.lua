-- Matchmaking: one queue for all districts, and a private instance for each match.

-- A finished match's world outlasts it by this much, so that its players are well away.
local LINGER_S = 3

---@param list dee.Entity[]
---@param entity dee.Entity
local function remove(list, entity)
  for index, listed in ipairs(list) do
    if listed == entity then
      return table.remove(list, index)
    end
  end
end

---@class Matchmaker: dee.Class
---@field template string the world that each match gets a copy of
---@field match string an entity type whose class extends Match
---@field fewest integer
---@field most integer
---@field wait number seconds for more to come, once there are enough
---@field waiting Visitor[]
---@field wait_ends_at number when the wait for more players ends
local Matchmaker = dee.class("Matchmaker", {
  fields = {
    template = { type = "string" },
    match = { type = "string" },
    fewest = { type = "integer", default = 2, min = 1 },
    most = { type = "integer", default = 4, min = 1, max = 100 },
    wait = { default = 10, min = 0 },
    waiting = { default = {} },
    wait_ends_at = { default = 0 },
  },
})

dee.entity("matchmaker", { conceptual = "Matchmaker" })

---@param player Visitor
function Matchmaker:enqueue(player)
  if player.queue or player.match then
    dee.refuse("You are waiting or playing already.")
  end
  player.queue = self
  player:update_status()
  table.insert(self.waiting, player)
  if #self.waiting >= self.most then
    self:start_match()
  elseif #self.waiting >= self.fewest and dee.now() > self.wait_ends_at then
    -- This also mends a queue whose start has failed, or whose `fewest` has been lowered.
    self.wait_ends_at = dee.now() + self.wait
    self:after(self.wait, "start_match")
  end
end

---@param player Visitor
function Matchmaker:dequeue(player)
  remove(self.waiting, player)
  player.queue = nil
  player:update_status()
  if #self.waiting < self.fewest then
    self.wait_ends_at = 0
    self:cancel("start_match")
  end
end

function Matchmaker:start_match()
  self.wait_ends_at = 0
  self:cancel("start_match")
  local fields = { players = self.waiting }
  local match = dee.spawn(self.match, { world = dee.instance(self.template), fields = fields })
  self.waiting = {}
  for seat, player in ipairs(match.players) do
    player.queue, player.match = nil, match
    player:update_status()
    player.body:move_to(match:start_place(seat))
    dee.notify(player, "on_deed", "play", match, 1)
  end
  dee.notify(match, "on_start")
end

---@class MatchGate: dee.Class
---@field matchmaker string its name
local MatchGate = dee.class("MatchGate", { fields = { matchmaker = { type = "string" } } })

MatchGate:verb("play", {
  range = 5,
  when = function(_, actor)
    return actor:is("Visitor") and not (actor.queue or actor.match), "You are waiting or playing already."
  end,
  run = function(self, actor)
    dee.find(self.matchmaker):enqueue(actor)
  end,
})

---@class Match: dee.Class
---@field players Visitor[] those still in it
---@field over boolean
local Match = dee.class("Match", {
  fields = {
    players = { default = {} },
    over = { default = false },
  },
})

---@param _seat integer from 1
---@return dee.Place
function Match:start_place(_seat)
  return { world = self.world }
end

---@param text string
function Match:announce(text)
  for _, player in ipairs(self.players) do
    player:tell(text)
  end
end

---@param player Visitor
function Match:release(player)
  remove(self.players, player)
  player.match = nil
  player:update_status()
  dee.notify(self, "on_player_left", player)
  player:go_home()
  if #self.players == 0 then
    self:finish()
  end
end

function Match:finish()
  if self.over then
    return
  end
  self.over = true
  while self.players[1] do
    self:release(self.players[1])
  end
  self:after(LINGER_S, "close")
end

function Match:close()
  self.world:destroy()
end
