dee.place("stone", "stone", { at = { 0, 0, -5 }, on_ground = true })

dee.scatter("woods", "tree", { spacing = 10, area = { { 20, -2000 }, { 2000, 2000 } } })
