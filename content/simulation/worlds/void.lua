dee.place("shuttle", "shuttle", { at = { 1, 0, 8 } })
