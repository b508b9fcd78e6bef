dee.place("bell", "bell", { at = { 17.5, 0.6, 18.5 } })
