-- The player: what a ranger eats, how a ranger moves, and finding the way.

local map = require("lib.map")

local CLOAKS = { "#b5402c", "#2f6f9f", "#d99a2b", "#3f8a63", "#7d58b0", "#d46a8c" }
local MEALS = { stew = 100, meat = 60, berries = 12 }
local THROW_M_S = 9
-- A full belly lasts a quarter of an hour.
local HUNGER = 100 / 900

---@class Ranger: FreeTalker, Archer, Pioneer, Packer, Claimant
---@field vigour number Without any, a ranger cannot sprint.
---@field beacons integer How many they have reached.
---@field winged boolean
---@field lantern boolean
---@field home dee.Entity? Their latest cabin.
---@field burden dee.Entity? What they carry over their head.
local Ranger = dee.class("Ranger", {
  mixins = { "FreeTalker", "Archer", "Pioneer", "Packer", "Claimant" },
  fields = {
    vigour = { default = 100, min = 0, max = 100, clamp = true, see = "owner" },
    beacons = { type = "integer", default = 0, see = "owner" },
    winged = { default = false },
    lantern = { default = false, see = "all" },
    home = { type = "entity" },
    burden = { type = "entity" },
  },
})

function Ranger:on_spawn()
  self.look:set({ color = CLOAKS[dee.random(#CLOAKS)] })
  self.body:allow("glide", false)
end

function Ranger:on_join()
  self.lantern = dee.find("sky").dark
  self:drift("vigour", -HUNGER)
  self:feed(0)
  for _, screen in ipairs({ "pack", "compass", "minimap" }) do
    dee.open(self, screen)
  end
  if not self.winged then
    self:tell("They say that whoever climbs to the lighthouse comes back with wings.")
  end
end

function Ranger:on_quit()
  self:drift("vigour", nil)
  self:cancel("tire")
  self:put_down()
end

---@param vigour number
function Ranger:feed(vigour)
  self.vigour = self.vigour + vigour
  self.body:allow("sprint", self.vigour > 0)
  self:cancel("tire")
  self:after(self.vigour / HUNGER, "tire")
end

function Ranger:tire()
  self.body:allow("sprint", false)
  self:tell("You are too hungry to sprint. Find berries, or hunt.")
end

---@param name string
---@param on boolean
function Ranger:on_mode(name, on)
  if name == "swim" and on then
    self.look:play({
      together = { { sound = "splash.wav" }, { particles = { color = "#e8f6ff", speed = 3, gravity = 9 } } },
    })
  end
end

function Ranger:give_wings()
  self.winged = true
  self.body:allow("glide", true)
  self.body:set({ air_jumps = 1 })
end

---Lets go of whatever is carried.
---@param velocity? dee.Vector
function Ranger:put_down(velocity)
  if self.burden and self.burden:exists() and self.burden.body:carrier() == self then
    self.burden.body:detach({ velocity = velocity })
  end
  self.burden = nil
end

Ranger:verb("eat", {
  range = "self",
  key = "R",
  when = function(self)
    return self.stew + self.meat + self.berries > 0, "You have nothing to eat."
  end,
  run = function(self)
    local feast = self.stew > 0 and "stew" or self.meat > 0 and "meat"
    local meal = (self.vigour < 50 or self.berries == 0) and feast or "berries"
    self:spend({ [meal] = 1 })
    self:feed(MEALS[meal])
    self.look:sound("eat.wav")
  end,
})

Ranger:verb("throw", {
  range = "self",
  key = "Q",
  aim = true,
  when = function(self)
    return self.burden ~= nil, "Your hands are empty."
  end,
  run = function(self, _, args)
    self:put_down(args.aim.direction * THROW_M_S + dee.vector(0, 3, 0))
  end,
})

Ranger:verb("get_off", {
  range = "self",
  key = "X",
  when = function(self)
    return self.body:carrier() ~= nil, "You are on your own feet."
  end,
  run = function(self)
    self.body:stand()
  end,
})

Ranger:verb("bearings", {
  label = "Take bearings",
  range = "self",
  run = function(self)
    local here = map.actor_pose().position
    local camp, lighthouse = map.bearing(here, map.CAMP), map.bearing(here, map.LIGHTHOUSE)
    self:tell(
      dee.text(
        "The camp is {camp}, and the lighthouse {lighthouse}.",
        { camp = camp, lighthouse = lighthouse }
      )
    )
  end,
})

Ranger:verb("map", {
  range = "self",
  key = "M",
  run = function(self)
    dee.open(self, "map")
  end,
})

Ranger:verb("go_home", {
  range = "self",
  duration = 4,
  run = function(self)
    self.body:move_to(self.home and self.home:exists() and self.home or { world = self.world })
  end,
})

dee.entity("ranger", {
  conceptual = "Ranger",
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.4, 1.8 } },
    speed = 4.5,
    jump = 5.5,
    swim = 2.5,
    modes = {
      sprint = { key = "Shift", speed = 8, swim = 3.5 },
      sneak = { key = "C", toggle = true, speed = 2, shape = { capsule = { 0.4, 1.3 } } },
      glide = { key = "G", speed = 11, gravity = 0.12, jump = 2 },
    },
  },
  visual = {
    model = "ranger.glb",
    offset = { 0, -0.9, 0 },
    color = CLOAKS[1],
    gaits = { idle = 0, walk = 1.6, run = 5.5 },
    camera = { mode = "chase", distance = 6, fov = 65 },
    parts = { bow = { model = "bow.glb", bone = "hand_l" } },
    states = {
      { mode = "sneak", gaits = { crouch = 0, sneak = 2 } },
      {
        mode = "glide",
        clip = "glide",
        look = { parts = { wings = { model = "wings.glb", bone = "back" } } },
      },
      { mode = "swim", gaits = { tread = 0, swim = 2.5 }, look = { parts = { bow = false } } },
      { mode = "sit", clip = "sit" },
      {
        field = "lantern",
        look = {
          parts = { lantern = { model = "lantern.glb", bone = "hand_r" } },
          light = { color = "#ffc477", range = 14, offset = { 0.4, 0.9, -0.6 }, flicker = 0.1 },
        },
      },
    },
    hud = {
      { field = "vigour", max = 100, color = "#e9b73f" },
      { field = "wood" },
      { field = "stone" },
      { field = "hides" },
      { field = "arrows" },
      { field = "berries" },
      { field = "meat" },
    },
    emotes = { wave = "wave", cheer = "cheer", dance = "dance", bow = "bow" },
    wardrobe = { colors = CLOAKS },
  },
})
