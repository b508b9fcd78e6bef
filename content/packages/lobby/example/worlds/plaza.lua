dee.place("gate", "gate", { at = { 0, 1, -3 }, fields = { matchmaker = "races" } })
dee.place("board", "board", { at = { 0, 1, 3 } })
