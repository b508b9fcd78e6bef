dee.place("country", "country", {})
