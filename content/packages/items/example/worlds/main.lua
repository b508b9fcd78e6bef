dee.place("windfall", "apple", { at = { 0, 0.15, -2 }, fields = { count = 4 } })
dee.place("chest", "chest", { at = { 2.5, 0.5, 0 }, fields = { starts_with = { apple = 12 } } })
dee.place("stall", "stall", { at = { -2.5, 0.5, 0 }, fields = { wares = { "apple", "helmet" } } })
