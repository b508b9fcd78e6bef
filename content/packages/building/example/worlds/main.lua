dee.place("east", "signpost", { at = { 1, 1, -1 }, fields = { corner = { 0, 0, -12 }, price = 100 } })
dee.place("west", "signpost", { at = { -1, 1, -1 }, fields = { corner = { -11, 0, -12 }, price = 100 } })
