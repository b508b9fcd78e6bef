dee.place("stagehand", "stagehand", {})
