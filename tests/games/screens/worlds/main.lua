dee.place("forge", "forge", { at = { 2, 0.5, 0 } })
