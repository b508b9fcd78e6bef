dee.place("ball", "ball", { at = { 22, 0.2, 20 } })
dee.place("pole", "post", { at = { 20, 1, 23 } })
