dee.place("start", "cone", { at = { 8, 0.3, 8 } })
dee.place("first", "cup", { at = { 12, 0.3, 8 } })
dee.place("referee", "judge")
