dee.place("front", "swinging_door", { at = { 0, 1.5, -2.5 } })
dee.place(
  "shed",
  "sliding_door",
  { at = { 0, 1.5, 2.5 }, fields = { key = "brass_key", locked = true, closes_after = 5 } }
)

dee.place("gate", "sliding_door", { at = { 20, 1.5, 0 }, fields = { by_hand = false, switches = 2 } })
dee.place("lever", "lever", { at = { 2, 0.5, 0 }, fields = { door = "gate", resets_after = 10 } })
dee.place("plate", "plate", { at = { -200, 0.5, 0 }, fields = { door = "gate" } })

dee.place(
  "bakery",
  "shop_door",
  { at = { -2.5, 1.5, 0 }, yaw = 90, fields = { opens_at = 6, shuts_at = 12 } }
)
dee.place("tavern", "shop_door", { at = { 30, 1.5, 0 }, fields = { opens_at = 20, shuts_at = 2 } })
