dee.scatter("copse", "tree", { spacing = 7, seed = 1, area = { { 300, -40 }, { 380, 40 } } })
