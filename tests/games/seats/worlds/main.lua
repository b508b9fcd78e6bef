dee.place("bench", "bench", { at = { 20, 0.25, 20 } })
