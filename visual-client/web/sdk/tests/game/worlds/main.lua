dee.place("counter", "counter", { at = { 2, 0.5, 0 } })
