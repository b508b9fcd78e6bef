dee.place("ball", "ball", { at = { 6, 0.2, 4 } })
dee.place("mat", "mat", { at = { 6, 0.5, 4 } })
dee.place("post", "post", { at = { 4, 1, 6.5 } })
