dee.place("bank", "bank", {})
