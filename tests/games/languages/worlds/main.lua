dee.place("fletcher", "old_fletcher", { at = { 2, 0.5, 0 } })
