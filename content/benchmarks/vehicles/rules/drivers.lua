-- Laid over the crowd: players on open hills. data/square.csv says where they start and if they drive.
local square = dee.data.square.side

---@class Driver: Walker
local Driver = dee.class("Driver", { extends = "Walker" })

--- Starts each player somewhere else, so that the square is evenly filled at once.
function Driver:on_join()
  local at = { (dee.random() - 0.5) * square.metres, 0, (dee.random() - 0.5) * square.metres }
  if square.drives then
    self.body:sit(dee.spawn("car", { at = at, on_ground = true }), "driver")
  else
    self.body:move_to({ at = at, on_ground = true })
  end
end

dee.entity("driver", { extends = "walker", conceptual = "Driver" })

-- Cars pass through each other, as walkers do, so that no correction comes from a collision.
dee.entity("car", {
  dynamic = {
    kind = "vehicle",
    moves = "wheels",
    shape = { box = { 1.6, 0.6, 3 } },
    mass = 600,
    speed = 15,
    acceleration = 6,
    turn = 90,
    seats = { driver = { at = { 0, 1.2, -0.5 }, steers = true } },
    layer = "cars",
    ignores = { "cars" },
  },
  visual = { color = "#2563eb" },
})
