dee.scatter("woods", "tree", { spacing = 9, seed = 1, above = 19, clumps = { size = 120, cover = 0.6 } })
dee.scatter("boulders", "rock", { spacing = 30, seed = 2, above = 19 })
dee.scatter("herds", "deer", { spacing = 110, seed = 3, above = 20, max_slope = 25 })
