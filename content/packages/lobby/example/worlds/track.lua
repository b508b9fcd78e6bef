dee.place("bell", "bell", { at = { 0, 1, -3 } })
