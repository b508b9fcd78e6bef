-- Copy this file into rules/ while the house is running. A machine is delivered, it appears in the catalogue
-- and the pie menu, and the residents start to use it, though nothing else has heard of coffee.

local furnishing = require("lib.furnishing")
local pastime = require("lib.pastime")

local BUZZ = "A good coffee"

pastime(dee.class("CoffeeMachine", { extends = "Furnishing" }), "have_coffee", {
  label = "Have a coffee",
  offers = { energy = 40, fun = 20 },
  gives = { energy = 15, fun = 10 },
  duration = 8,
  animation = "drink",
  prop = "mug.glb",
  sound = "coffee.wav",
  when = function(_, resident)
    return not resident:present_feelings()[BUZZ], "One cup is enough for now."
  end,
  run = function(_, resident)
    resident:feel(BUZZ, 10, 300)
  end,
})

furnishing.declare("coffee_machine", {
  class = "CoffeeMachine",
  size = { 0.8, 1.4, 0.7 },
  fields = { price = 80, gift = true },
})
