dee.place("east", "signpost", { at = { 1, 0, -1.5 }, on_ground = true, fields = { corner = { 0, 0, -13 } } })
dee.place(
  "west",
  "signpost",
  { at = { -1, 0, -1.5 }, on_ground = true, fields = { corner = { -11, 0, -13 } } }
)

dee.place("mine", "spawner", {
  at = { 0, 0, 25 },
  on_ground = true,
  fields = { spawns = "ore", population = 8, radius = 12, delay = 1 },
})
