dee.place("board", "board", {})
