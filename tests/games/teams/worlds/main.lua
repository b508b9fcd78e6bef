dee.place("flag", "flag", { at = { 2, 1, 0 } })
