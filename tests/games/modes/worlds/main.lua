-- Each lane runs along x, and has what it tests on the border at x = 16.
dee.place("roof", "roof", { at = { 16, 1.3, 20 } })
dee.place("ledge", "ledge", { at = { 20, 0.3, 28 } })

dee.place("tower", "tower", { at = { 20.4, 2.5, 36 } })
dee.place("ladder", "ladder", { at = { 16.1, 2.5, 36 } })

dee.place("tank", "tank", { at = { 12, 2.35, 44 } })
dee.place("quay", "tower", { at = { 24, 2.5, 44 } })

dee.place("gale", "gale", { at = { 16, 2, 52 } })
dee.place("pad", "pad", { at = { 16, 0.5, 60 } })
