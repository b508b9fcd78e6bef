dee.place("districts", "districts", { fields = { template = "plaza", size = 2 } })
dee.place("races", "matchmaker", { fields = { template = "track", match = "race", most = 3, wait = 5 } })
dee.place("high_scores", "high_scores", { fields = { keeps = 2 } })
