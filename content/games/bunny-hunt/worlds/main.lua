dee.place("districts", "districts", { fields = { template = "lodge", size = 24 } })
dee.place(
  "hunts",
  "matchmaker",
  { fields = { template = "board", match = "hunt", fewest = 1, most = 4, wait = 8 } }
)
dee.place("high_scores", "hall_of_fame")
