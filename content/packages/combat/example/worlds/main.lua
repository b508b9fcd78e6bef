dee.place("dummy", "dummy", { at = { 0, 1, -8 } })
