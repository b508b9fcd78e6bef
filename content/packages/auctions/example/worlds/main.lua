dee.place("counter", "counter", { at = { 0, 0.5, -2 } })
