-- The hedge garden that each hunt gets a copy of. One quarter is drawn, and turned four times, so that no
-- corner has the advantage.

local stand = require("scenery").stand

for quarter = 0, 3 do
  for x = -12, 12, 8 do
    stand("hedge_long", x, 16.5, 0, quarter)
  end
  stand("hedge_block", 16.5, 16.5, 0, quarter)

  stand("hedge_long", 1, 9.5, 0, quarter)
  stand("hedge", 4.5, 4.5, 45, quarter)
  stand("hedge_block", 9.5, 9.5, 0, quarter)
  stand("hedge", -6, 15, 90, quarter)
  stand("burrow", 0, 14.8, 0, quarter)

  for _, tile in ipairs({ { 4, 4 }, { 12, 4 }, { 4, 12 }, { 12, 12 } }) do
    stand("lawn", tile[1], tile[2], -90 * quarter, quarter)
  end
  stand("flowers", 5, 14, 0, quarter)
  stand("pumpkin", 15, 15, 0, quarter)
  stand("oak", -8, 21, 0, quarter)
  stand("pine", 3, 22, 0, quarter)
  stand("oak", 11, 25, 120, quarter)
end
