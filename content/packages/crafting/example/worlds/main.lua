dee.place("anvil", "anvil", { at = { 0, 0.5, -2 } })
