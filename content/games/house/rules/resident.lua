-- Someone who lives in a home. What they choose to do is up to their brain; here is what it does to them.

local cutaway = require("building.cutaway")
local furnishing = require("lib.furnishing")
local panels = require("lib.panels")
local pastime = require("lib.pastime")

local HEIGHT_M = 1.8
local REFLECT_EVERY_S = 30
local CARRY_PATIENCE_S = 60
local WISH_EVERY_S = 150
local WISH_REWARD = 60

---What each load makes them want to do, and how it looks.
local LOADS = {
  groceries = { urge = "cooking", model = "pot.glb" },
  meal = { urge = "dining", model = "meal.glb" },
  dishes = { urge = "washing", model = "dishes.glb" },
}

local COMPLAINTS = {
  hunger = "I'm starving.",
  energy = "I can hardly keep my eyes open.",
  company = "Is anybody there?",
  fun = "There is nothing to do here.",
  hygiene = "I could do with a shower.",
}

local SMALL_TALK = {
  "Have you seen the blossom?",
  "Whose turn is it to wash up?",
  "I had the oddest dream.",
  "You will never guess what I heard.",
  "We should get more plants.",
}

---@class Resident: Motivated
---@field plot Home
---@field called string
---@field figure string their model
---@field load string?
---@field prop string?
---@field seated boolean
---@field stood_at dee.Vector?
---@field directors integer how many players have chosen them
---@field wish string? a type of furniture
---@field next_wish number
local Resident = dee.class("Resident", {
  mixins = { "Motivated", "Overhead", "StoreyWalker" },
  fields = {
    plot = { type = "entity", see = "all", index = true },
    called = { default = "Someone", see = "all" },
    figure = { default = "resident.glb" },
    urges = { default = { chores = 0.25 } },
    load = { type = "string", see = "all" },
    prop = { type = "string", see = "all" },
    seated = { default = false, see = "all" },
    stood_at = { type = "vector" },
    directors = { type = "integer", default = 0, see = "all" },
    wish = { type = "string", see = "all" },
    next_wish = { default = 0 },
  },
})

function Resident:on_spawn()
  self.look:set({ label = self.called })
  self:after(dee.random(5, REFLECT_EVERY_S), "settle_in")
end

function Resident:settle_in()
  self:every(REFLECT_EVERY_S, "reflect")
  self:reflect()
end

---Takes in the home, and says what is lacking.
function Resident:reflect()
  self:feel("A lovely home", self.plot:charm(), REFLECT_EVERY_S + 1)
  local worst = self:worst_need()
  if COMPLAINTS[worst] and not dee.doing(self) then
    self.look:say(COMPLAINTS[worst])
  elseif not self.wish and dee.now() >= self.next_wish then
    self.wish = self.plot:something_lacking()
    if self.wish then
      self.look:say(dee.text("I wish we had a new {thing}.", { thing = dee.text(dee.type(self.wish).label) }))
    end
  end
end

---@param host Host who has bought what they wished for
function Resident:grant_wish(host)
  self.wish, self.next_wish = nil, dee.now() + WISH_EVERY_S
  self:feel("A wish came true", 20, WISH_EVERY_S)
  self.look:say("Oh, thank you!")
  host:earn(WISH_REWARD)
  host:tell(dee.text("{name}'s wish has come true. You earn {n} coins.", { name = self, n = WISH_REWARD }))
end

---@param entity dee.Entity
---@param verb string
function Resident:oblige(entity, verb)
  self:direct(entity, verb)
  self.look:sound("click.wav")
end

---They give up on a load that has nowhere to go.
---@param load? "groceries"|"meal"|"dishes"
function Resident:carry(load)
  if self.load then
    self.urges[LOADS[self.load].urge] = nil
  end
  self.load = load
  self:cancel("carry")
  if load then
    self.urges[LOADS[load].urge] = 1
    self:after(CARRY_PATIENCE_S, "carry")
  end
end

---The body stands on the seat, and the look sinks into it.
---@param seat dee.Vector
---@param yaw number
function Resident:sit_down(seat, yaw)
  self.body:locate("remember_where")
  self.body:move_to({ at = seat + { 0, HEIGHT_M / 2 + 0.02, 0 }, yaw = yaw }, "hear_seated")
end

---@param result dee.Result
function Resident:remember_where(result)
  self.stood_at = result.position
end

---@param result dee.Result
function Resident:hear_seated(result)
  self.seated = result.ok
  if not dee.doing(self) then
    self:stand_up()
  end
end

function Resident:stand_up()
  if self.seated then
    self.seated = false
    self.body:move_to(self.stood_at)
  end
end

---@param other Resident
---@param standing string
function Resident:on_standing(other, standing)
  self.plot:announce(("%s now thinks of %s as: %s."):format(self.called, other.called, standing))
end

pastime(Resident, "chat", {
  label = "Have a chat",
  offers = { company = 40 },
  range = 1.4,
  duration = 12,
  animation = "talk",
  sound = "chatter.wav",
  when = function(self, resident)
    local doing = dee.doing(self)
    if self == resident then
      return false, "Choose someone else to talk to."
    end
    return not (doing and (doing.verb == "sleep" or doing.verb == "shower")), "Not now."
  end,
  start = function(self, resident)
    resident.look:say(SMALL_TALK[dee.random(#SMALL_TALK)])
    if not (dee.doing(self) or self.load) then
      self:direct(resident, "chat")
    end
  end,
  run = function(self, resident)
    self:satisfy({ company = 10 })
    resident:relate(self, 3 + 5 * resident:affinity(self))
  end,
})

---@param self Resident
---@param host dee.Entity
local function lives_with(self, host)
  return host:is("Host") and self.plot:admits(host), "They live in someone else's home."
end

Resident:verb("choose", {
  label = "Direct",
  range = "any",
  when = lives_with,
  run = function(self, host)
    host:choose(self)
  end,
})

Resident:verb("ask_after", {
  label = "How are you?",
  range = "any",
  run = function(self, host)
    host:show(panels.resident(self))
  end,
})

local function holding(field, value, model)
  return { field = field, is = value, look = { parts = { hand = { model = model, bone = "hand_r" } } } }
end

local states = {
  { field = "seated", play = { move = { 0, -furnishing.SEAT_HEIGHT_M, 0 }, seconds = 0.01 } },
  {
    field = "directors",
    above = 0,
    look = { parts = { marker = { model = "marker.glb", offset = { 0, 1.6, 0 } } } },
  },
}
for load, how in pairs(LOADS) do
  table.insert(states, holding("load", load, how.model))
end
for _, prop in ipairs({ "book.glb", "meal.glb", "mug.glb" }) do
  table.insert(states, holding("prop", prop, prop))
end
for _, state in ipairs(cutaway.states({ parts = { marker = false } })) do
  table.insert(states, state)
end

dee.entity("resident", {
  conceptual = "Resident",
  brain = "resident",
  dynamic = { kind = "character", shape = { capsule = { 0.3, HEIGHT_M } }, speed = 2 },
  visual = {
    model = "resident.glb",
    color = "#5b8def",
    offset = { 0, -HEIGHT_M / 2, 0 },
    gaits = { idle = 0, walk = 1.6, run = 4.5 },
    tag = true,
    states = states,
    hud = {
      { field = "hunger", label = "Hunger", max = 100, color = "#f2994a", overhead = true },
      { field = "energy", label = "Energy", max = 100, color = "#56a8f5", overhead = true },
    },
  },
})
