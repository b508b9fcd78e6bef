dee.place("cart", "cart", { at = { -3, 3, 0 }, yaw = 90 })
dee.place("boat", "boat", { at = { 3, 0.3, -24 } })
dee.place("post", "post", { at = { 20, 0, 0 }, on_ground = true })
