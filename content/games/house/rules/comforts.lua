-- Everything in the catalogue that is not for the kitchen.

local cutaway = require("building.cutaway")
local furnishing = require("lib.furnishing")
local pastime = require("lib.pastime")

local BED, SOFA, ARMCHAIR, SHOWER = { 1, 1, 2 }, { 2, 0.85, 0.9 }, { 1, 0.85, 0.9 }, { 1, 2.1, 1 }
local ONE_SEAT = { { x = 0, z = -0.05 } }

---@param name string
---@return dee.Class
local function class(name)
  return dee.class(name, { extends = "Furnishing" })
end

pastime(class("Bed"), "sleep", {
  label = "Sleep",
  offers = { energy = 35 },
  gives = { energy = 90 },
  duration = 100,
  animation = "sleep",
  sound = "snore.wav",
  run = function(_, resident)
    resident:feel("Well rested", 8, 240)
  end,
})

furnishing.declare("bed", {
  class = "Bed",
  size = BED,
  shape = furnishing.seat(BED),
  fields = { price = 110, seats = ONE_SEAT },
  visual = { color = "#7fb3d5", scale = { 0.8, 1, 1 } },
})

pastime(class("Seat"), "lounge", {
  label = "Put their feet up",
  exclusive = false,
  offers = { energy = 10, fun = 14 },
  duration = 20,
  animation = "watch",
})

furnishing.declare("sofa", {
  class = "Seat",
  size = SOFA,
  shape = furnishing.seat(SOFA),
  fields = { price = 130, charm = 1, seats = { { x = -0.42, z = -0.05 }, { x = 0.42, z = -0.05 } } },
  visual = { color = "#e8836b" },
})

furnishing.declare("armchair", {
  class = "Seat",
  size = ARMCHAIR,
  shape = furnishing.seat(ARMCHAIR),
  fields = { price = 70, charm = 1, seats = ONE_SEAT },
  visual = { color = "#f2c14e", scale = { 0.83, 1, 1 } },
})

pastime(class("Shower"), "shower", {
  label = "Take a shower",
  offers = { hygiene = 50 },
  gives = { hygiene = 90 },
  duration = 18,
  animation = "wash",
  sound = "splash.wav",
})

furnishing.declare("shower", {
  class = "Shower",
  size = SHOWER,
  shape = furnishing.seat(SHOWER),
  fields = { price = 140, seats = ONE_SEAT },
  visual = {
    states = {
      {
        field = "occupied",
        play = { particles = { color = "#cfefff", count = 40, speed = 0.8, size = 0.12 }, seconds = 6 },
      },
    },
  },
})

pastime(class("Bookshelf"), "read", {
  label = "Read",
  exclusive = false,
  offers = { fun = 25 },
  duration = 24,
  animation = "read",
  prop = "book.glb",
})

furnishing.declare(
  "bookshelf",
  { class = "Bookshelf", size = { 1, 1.9, 0.4 }, fields = { price = 60, charm = 1 } }
)

pastime(class("Television"), "watch", {
  label = "Watch the match",
  exclusive = false,
  offers = { fun = 55 },
  range = 1.8,
  duration = 22,
  animation = "cheer",
  sound = "television.wav",
})

furnishing.declare("television", {
  class = "Television",
  size = { 1.4, 1.3, 0.5 },
  fields = { price = 260 },
  visual = { states = { { field = "occupied", look = { model = "television_on.glb" } } } },
})

pastime(class("Stereo"), "dance", {
  label = "Dance",
  exclusive = false,
  offers = { fun = 45, company = 10 },
  range = 1.8,
  duration = 16,
  animation = "dance",
})

furnishing.declare(
  "stereo",
  { class = "Stereo", size = { 1, 0.76, 0.46 }, fields = { price = 200, charm = 1 } }
)

furnishing.declare("plant", { size = { 0.6, 1.16, 0.6 }, fields = { price = 20, charm = 1.5 } })
furnishing.declare("flower_bed", { size = { 2, 0.54, 1 }, fields = { price = 45, charm = 2 } })
furnishing.declare("toilet", { size = { 0.5, 0.88, 0.75 }, fields = { price = 50, charm = 1 } })
furnishing.declare("lamp", {
  size = { 0.5, 1.6, 0.5 },
  fields = { price = 35, charm = 2 },
  visual = { light = { color = "#ffe2a8", range = 4, strength = 0.4, offset = { 0, 0.6, 0 } } },
})

-- A rug has no body, so it is walked over.
dee.entity("rug", {
  conceptual = "Furnishing",
  fields = { price = 30, charm = 2, preview_look = { model = "rug.glb", color = "#d6568c" } },
  visual = {
    model = "rug.glb",
    color = "#d6568c",
    shape = { box = { 3, 0.06, 2 } },
    states = cutaway.states(),
  },
})
