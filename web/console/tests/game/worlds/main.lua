dee.place("start", "cone", { at = { 8, 0.3, 8 } })
