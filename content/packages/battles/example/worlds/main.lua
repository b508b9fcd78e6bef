dee.place("troll", "troll", { at = { 0, 0.9, -2.5 } })
