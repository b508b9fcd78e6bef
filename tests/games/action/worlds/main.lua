dee.place("leaning", "post", { at = { -20, 1, -20 }, yaw = 30, pitch = 20, roll = -10 })
