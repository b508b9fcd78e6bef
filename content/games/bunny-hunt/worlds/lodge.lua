-- Where hunters meet between hunts. Each district is a copy of it.

local layout = require("lib.layout")
local stand = require("scenery").stand

dee.place("arch", "arch", { at = layout.at(0, 1.8, -7) })
dee.place("threshold", "threshold", { at = layout.at(0, 1, -7) })
dee.place("scoreboard", "scoreboard", { at = layout.at(7, 1.5, -3), yaw = 130 })

stand("patio", 0, 1)
stand("lodge", -11, -4, 235)
stand("trophy", 9, 0, 110)
stand("bunting", 0, -11)
for _, side in ipairs({ -1, 1 }) do
  stand("hedge", side * 3, -7)
  stand("hedge", side * 5, -7)
  stand("lantern", side * 3, -5)
  stand("bench", side * 6, 4, side * 70)
  stand("hay_bale", side * 9, 7, side * 30)
  stand("pumpkin", side * 8, 5.8)
  stand("pumpkin", side * 2.4, -5.8, 40)
  stand("flowers", side * 4, -9.5)
  stand("flowers", side * 4, 9)
  stand("bush", side * 7, -7.5)
end

-- A fence all round, with woods behind it.
for quarter = 0, 3 do
  for x = -15, 15, 2 do
    stand("fence", x, 16, 0, quarter)
  end
  for x = -18, 14, 8 do
    stand(
      dee.random(3) == 1 and "pine" or "oak",
      x + dee.random(3),
      18 + dee.random(5),
      dee.random(360),
      quarter
    )
  end
end

dee.place("clover", "bunny", { at = layout.at(10, 0.6, -11) })
dee.place("thistle", "bunny", { at = layout.at(-10, 0.6, 10) })
