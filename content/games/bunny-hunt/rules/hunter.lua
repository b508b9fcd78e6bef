-- The player: a visitor to the lodge, with friends, who on a board has a gun, three hearts and three carrots.

local HEARTS = 3
local CARROTS = 3
local SPEED = 4.5
local COATS = { "#d9772b", "#c8453c", "#3d74d6", "#2fa89a", "#8c5bc4", "#e0b83a" }
local BLUNDERBUSS = { projectile = "pellet", speed = 40, interval = 0.8, loudness = 14, sound = "shot.wav" }

---@class Hunter: Visitor, Friend
---@field match Hunt?
---@field hunting boolean on a board, and not out
---@field out boolean
---@field points integer
---@field hearts integer
---@field carrots integer
---@field seconds_left number
---@field best integer the most points that they have kept
local Hunter = dee.class("Hunter", {
  mixins = { "Visitor", "Friend" },
  fields = {
    hunting = { default = false, see = "all" },
    out = { default = false, see = "all" },
    points = { type = "integer", default = 0, see = "all" },
    hearts = { type = "integer", default = HEARTS, min = 0, max = HEARTS, clamp = true, see = "all" },
    carrots = { type = "integer", default = CARROTS, min = 0, max = CARROTS, clamp = true, see = "owner" },
    seconds_left = { default = 0, min = 0, see = "owner" },
    best = { type = "integer", default = 0, see = "owner" },
  },
})

function Hunter:on_spawn()
  self.look:set({ color = COATS[dee.random(#COATS)] })
end

function Hunter:on_join()
  for _, screen in ipairs({ "vitals", "clock", "scores" }) do
    dee.open(self, screen)
  end
  self:tell("Walk through the arch to hunt. Bring some friends!")
end

---@param seconds number
function Hunter:start_hunting(seconds)
  self.hunting = true
  self.seconds_left = seconds
  self:drift("seconds_left", -1)
  self.body:arm(BLUNDERBUSS)
  self.look:sound("whistle.wav")
end

function Hunter:stop_hunting()
  self.hunting = false
  self:drift("seconds_left", nil)
  self.seconds_left = 0
  self.body:disarm()
  dee.camera(self):set({ mode = false, fov = false })
  dee.interrupt(self)
end

function Hunter:knock_out()
  self:stop_hunting()
  self.out = true
  self.body:set({ speed = 0 })
end

---Leaves everything of the board behind.
function Hunter:recover()
  self:stop_hunting()
  self.out, self.points, self.hearts, self.carrots = false, 0, HEARTS, CARROTS
  self.body:set({ speed = SPEED })
end

---@return boolean
function Hunter:is_hurt()
  return self.hearts < HEARTS
end

function Hunter:on_fire()
  self.look:play("shoot")
end

---@param shooter Hunter
function Hunter:on_shot(shooter)
  if not self.hunting then
    return
  end
  shooter.points = shooter.points - 1
  shooter:tell(dee.text("You shot {name}. That costs a point.", { name = self }))
  self.hearts = self.hearts - 1
  self.look:play({
    together = { { sound = "ouch.wav" }, { clip = "hit" }, { tint = "#ff4040", seconds = 0.3 } },
  })
  dee.camera(self):play({ { shake = 0.25 } })
  if self.hearts == 0 then
    self.match:put_out(self, shooter)
  end
end

Hunter:verb("plant", {
  label = "Plant a carrot",
  range = "self",
  key = "Q",
  duration = 0.6,
  animation = { together = { { clip = "plant" }, { sound = "plant.wav" } } },
  when = function(self)
    if not self.hunting then
      return false, "Carrots are for the hunt."
    end
    return self.carrots > 0, "You get a carrot back when one of yours is eaten."
  end,
  run = function(self)
    self.carrots = self.carrots - 1
    -- The rules know no positions, so they ask the zone where the hunter stands.
    self.body:locate("plant_at")
  end,
})

---@param result dee.Result
function Hunter:plant_at(result)
  if result.ok and self.hunting then
    local at = { result.position.x, 0.25, result.position.z }
    dee.spawn("carrot", { at = at, world = self.world, fields = { planter = self } })
  end
end

dee.entity("hunter", {
  conceptual = "Hunter",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } }, speed = SPEED, jump = 3.5 },
  visual = {
    model = "hunter.glb",
    offset = { 0, -0.9, 0 },
    color = COATS[1],
    gaits = { idle = 0, walk = 1.6, run = 4.5 },
    camera = { mode = "orbit", distance = 5.5 },
    parts = { hat = { model = "hunting_cap.glb", bone = "head" } },
    states = {
      { field = "hunting", look = { parts = { gun = { model = "blunderbuss.glb", bone = "hand_r" } } } },
      { field = "out", play = "die" },
    },
    hud = {
      { field = "status", label = "" },
      { field = "points", label = "Points" },
      { field = "best", label = "Best" },
      { field = "hearts", label = "Hearts", max = HEARTS, color = "#e2504c", overhead = true },
      { field = "carrots", label = "Carrots", max = CARROTS, color = "#f08a24" },
      { field = "seconds_left", label = "Time" },
    },
    emotes = { wave = "wave", cheer = "cheer", dance = "dance", bow = "bow" },
    wardrobe = { colors = COATS },
  },
})

---@class Pellet: dee.Class
local Pellet = dee.class("Pellet")

function Pellet:on_hit(other, hit)
  local shooter = hit.shooter
  -- A pellet may land after its hunter is out, or the hunt is over.
  if shooter and shooter:exists() and shooter.hunting then
    dee.notify(other, "on_shot", shooter)
  end
end

dee.entity("pellet", {
  conceptual = "Pellet",
  dynamic = { kind = "projectile", shape = { ball = 0.15 }, lifetime = 0.6 },
  visual = { model = "pellet.glb" },
})
