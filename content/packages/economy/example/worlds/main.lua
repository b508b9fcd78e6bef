dee.place(
  "patch",
  "spawner",
  { at = { 0, 0.5, -1.5 }, fields = { spawns = "truffle", population = 3, radius = 1, delay = 5 } }
)
dee.place(
  "market",
  "market_stall",
  { at = { 0, 0.5, 2.5 }, fields = { wares = { "truffle" }, usual_stock = 4, recovery = 5 } }
)
