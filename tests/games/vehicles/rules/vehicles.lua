-- One vehicle of each kind, a mount, and things to run into.

dee.entity("driver", {
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } },
  visual = { color = "#3d74d6" },
})

local SEATS = { driver = { at = { 0, 1.2, -0.5 }, steers = true }, back = { at = { 0, 1.2, 0.8 } } }

dee.entity("cart", {
  dynamic = {
    kind = "vehicle",
    moves = "wheels",
    shape = { box = { 1.6, 0.6, 3 } },
    mass = 600,
    speed = 15,
    acceleration = 6,
    turn = 90,
    seats = SEATS,
  },
  visual = { color = "#b07d48" },
})

dee.entity("boat", { extends = "cart", dynamic = { moves = "boat" } })
dee.entity("glider", { extends = "cart", dynamic = { moves = "air" } })
dee.entity("submarine", { extends = "cart", dynamic = { moves = "submarine" } })

dee.entity("horse", {
  dynamic = {
    kind = "character",
    shape = { capsule = { 0.6, 1.8 } },
    speed = 6,
    modes = { gallop = { key = "Shift", speed = 12 } },
    seats = SEATS,
  },
  visual = { color = "#6b4a2f" },
})

dee.entity("crate", {
  dynamic = { kind = "mobile", shape = { box = { 1, 1, 1 } }, mass = 12 },
  visual = { color = "#c9a36a" },
})

dee.entity("wall", {
  dynamic = { kind = "fixed", shape = { box = { 20, 3, 0.1 } } },
  visual = { color = "#8a8a8a" },
})

dee.entity("ferry", {
  dynamic = { kind = "slider", axis = { 1, 0, 0 }, shape = { box = { 6, 0.4, 8 } } },
  visual = { color = "#5d6d7e" },
})

-- These two have no look, and a driver's client must still be told of them.
dee.entity("pool", { dynamic = { kind = "sensor", shape = { box = { 40, 4, 40 } }, medium = "water" } })
dee.entity("jump_pad", { dynamic = { kind = "sensor", shape = { box = { 4, 1, 4 } }, push = { 0, 40, 0 } } })
