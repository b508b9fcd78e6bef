-- One hunt, on a board of its own. A bunny scores one, shooting a hunter costs one, and only the last hunter
-- alive keeps their points. The final whistle puts out all but the leader, so hiding wins nothing.

local layout = require("lib.layout")

local COUNTDOWN_S = 3
local LYING_S = 3
local CELEBRATION_S = 5
local COATS = { "#f4efe6", "#c9a27a", "#9a9a9a", "#8a5a3c" }

-- The countdown shows the whole board.
local FLY_OVER = {
  { to = layout.at(-20, 24, 20), look_at = layout.at(0, 0, 0), seconds = 0.05 },
  { to = layout.at(14, 12, 18), look_at = layout.at(0, 0, 0), seconds = COUNTDOWN_S - 0.8 },
}

---@class Hunt: Match
---@field players Hunter[]
---@field seconds number how long it lasts
---@field usual_bunnies integer the burrows keep up this many
---@field most_bunnies integer well-fed ones breed up to this many
---@field contested boolean it began with more than one hunter
---@field decided boolean
local Hunt = dee.class("Hunt", {
  extends = "Match",
  fields = {
    seconds = { default = 90, min = 1 },
    usual_bunnies = { type = "integer", default = 4, min = 0 },
    most_bunnies = { type = "integer", default = 10, min = 0 },
    contested = { default = false },
    decided = { default = false },
  },
})

dee.entity("hunt", { conceptual = "Hunt" })

---Opposite corners first.
function Hunt:start_place(seat)
  local quarter = ({ 0, 2, 1, 3 })[seat]
  return { at = layout.at(12.5, 1, 12.5, quarter), yaw = 45 + 90 * quarter, world = self.world }
end

function Hunt:on_start()
  self:announce(
    "A bunny scores one, and shooting a hunter costs one. The last hunter alive keeps the points."
  )
  self:announce("Q plants a carrot. Get ready...")
  for _, hunter in ipairs(self.players) do
    dee.camera(hunter):set({ mode = "first", fov = 70 })
    dee.camera(hunter):play(FLY_OVER)
  end
  self:after(COUNTDOWN_S, "blow_whistle")
end

function Hunt:blow_whistle()
  self.contested = #self.players > 1
  for _, hunter in ipairs(self.players) do
    hunter:start_hunting(self.seconds)
  end
  for _ = 1, self.usual_bunnies do
    self:release_bunny()
  end
  self:announce("Go!")
  self:every(4, "restock")
  self:after(self.seconds, "call_time")
end

function Hunt:restock()
  if self.world:count("Bunny") < self.usual_bunnies then
    self:release_bunny()
  end
end

function Hunt:release_bunny()
  if self.world:count("Bunny") < self.most_bunnies then
    local at = layout.at(0, 0.6, 13, dee.random(4))
    local bunny = dee.spawn("bunny", { at = at, world = self.world, fields = { hunt = self } })
    bunny.look:set({ color = COATS[dee.random(#COATS)] })
  end
end

---@return Hunter[] alive the leader first, by points and then by hearts
function Hunt:alive()
  local alive = {}
  for _, hunter in ipairs(self.players) do
    if hunter.hunting then
      table.insert(alive, hunter)
    end
  end
  table.sort(alive, function(a, b)
    return a.points > b.points or (a.points == b.points and a.hearts > b.hearts)
  end)
  return alive
end

---@param hunter Hunter
---@param shooter Hunter
function Hunt:put_out(hunter, shooter)
  hunter:knock_out()
  self:announce(dee.text("{shooter} has put {name} out.", { shooter = shooter, name = hunter }))
  self:after(LYING_S, "send_home", hunter)
  self:look_for_winner()
end

---@param hunter Hunter
function Hunt:send_home(hunter)
  if hunter.match == self and not self.decided then
    self:release(hunter)
  end
end

---@param hunter Hunter
function Hunt:on_player_left(hunter)
  hunter:recover()
  self:look_for_winner()
end

function Hunt:look_for_winner()
  local alive = self:alive()
  if self.contested and #alive == 1 then
    self:crown(alive[1])
  end
end

function Hunt:call_time()
  local alive = self:alive()
  for place = 2, #alive do
    alive[place]:knock_out()
  end
  if alive[1] then
    self:crown(alive[1])
  end
end

---@param winner Hunter
function Hunt:crown(winner)
  self.decided = true
  self:cancel("restock")
  self:after(CELEBRATION_S, "finish")
  winner:stop_hunting()
  winner.best = math.max(winner.best, winner.points)
  winner.look:play({
    together = {
      { sound = "win.wav" },
      { clip = "cheer", seconds = 3 },
      { particles = { color = "#ffd75e", count = 80, speed = 6, gravity = 6, spread = 40, lifetime = 2 } },
    },
  })
  local news = { name = winner, n = winner.points }
  self:announce(dee.text("{name} is the last hunter alive, and keeps {n}.", news))
  local rank = winner.points > 0 and dee.find("high_scores"):record(winner, winner.points)
  if rank then
    self:announce(dee.text("That is high score number {n}!", { n = rank }))
  end
end

dee.entity("hall_of_fame", { extends = "high_scores" })
