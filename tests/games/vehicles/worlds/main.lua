dee.place("pool", "pool", { at = { 200, 2, 0 } })
dee.place("ferry", "ferry", { at = { -80, 2, 20 } })
