dee.place("east", "signpost", { at = { 2, 1, 0.5 }, fields = { corner = { 0, 0, -11 } } })
dee.place("west", "signpost", { at = { -2, 1, 0.5 }, fields = { corner = { -10, 0, -11 } } })
