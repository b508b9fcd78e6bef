local FAR_AWAY = { delay_ms = 75, loss = 5 }
local NEARBY = { at = { 10, 0.7, 10 } }

local function speed(t, entity)
  return t:body(entity).velocity:length()
end

local function board(t, name, carrier, seat)
  local player = t:join(name, FAR_AWAY)
  player.avatar.body:sit(carrier, seat)
  t:advance(3)
  return player
end

local function drive(t, kind, place)
  local carrier = dee.spawn(kind, place)
  t:advance(3)
  return board(t, "ada", carrier, "driver"), carrier
end

-- Weaves for so many seconds, and returns how often the carrier changed node.
local function weave(t, player, carrier, seconds, each_step)
  local node, handoffs = t:body(carrier).node, 0
  for step = 1, seconds * 2 do
    player:steer({ throttle = 1, turn = 0.3 * math.cos(step / 2) })
    t:advance(0.5)
    if t:body(carrier).node ~= node then
      node, handoffs = t:body(carrier).node, handoffs + 1
    end
    if each_step then
      each_step()
    end
  end
  return handoffs
end

dee.test("a cart speeds up evenly, turns left, brakes and sleeps", function(t)
  local ada, cart = drive(t, "cart", NEARBY)
  ada:steer({ throttle = 1 })
  t:advance(1)
  local before = speed(t, cart)
  t:advance(1)
  t:near(speed(t, cart) - before, 6, 0.7)
  t:advance(1)
  t:near(t:body(cart).velocity, { 0, 0, -15 }, 0.01)
  ada:steer({ throttle = 1, turn = 1 })
  t:advance(1)
  t:near(t:body(cart).spin.y, 90, 0.1)
  assert(t:body(cart).velocity.x < -12)
  ada:steer({})
  t:advance(4)
  assert(t:body(cart).asleep)
  t:equal(ada:corrections().count, 0)
end)

for kind, place in pairs({
  cart = { world = "hills", at = { 10, 0, 10 }, on_ground = true },
  horse = { world = "hills", at = { 10, 0, 10 }, on_ground = true },
  glider = { world = "hills", at = { 10, 60, 10 } },
  boat = { world = "sea", at = { 10, 20, 10 } },
  submarine = { world = "sea", at = { 10, 10, 10 } },
}) do
  dee.test("a " .. kind .. " crosses borders with a passenger, and its driver is not corrected", function(t)
    local ada, carrier = drive(t, kind, place)
    local bob = board(t, "bob", carrier, "back")
    if kind == "horse" then
      ada:hold("gallop")
    end
    local handoffs = weave(t, ada, carrier, 20, function()
      for _, player in ipairs({ ada, bob }) do
        t:equal(t:body(player.avatar).node, t:body(carrier).node)
        t:near(t:body(player.avatar).position, t:body(carrier).position, 1.5)
      end
    end)
    assert(handoffs >= 3, handoffs)
    assert(bob:sees(carrier) and bob:sees(ada.avatar))
    t:equal({ ada:corrections(), bob:corrections().count }, { { count = 0, largest = 0 }, 0 })
  end)
end

dee.test("a cart is driven as exactly 1,000 km out", function(t)
  local ada, cart = drive(t, "cart", { world = "hills", at = { 1e6, 0, -1e6 }, on_ground = true })
  weave(t, ada, cart, 10)
  assert(t:body(cart).position.z < -1e6 - 30)
  t:equal(ada:corrections().count, 0)
end)

dee.test("a cart lies on a hill, and stays there", function(t)
  dee.world("sea"):sculpt({ at = { 0, 0, -30 }, radius = 120, raise = 50 })
  local ada, cart = drive(t, "cart", { world = "sea", at = { 0, 0, 10 }, on_ground = true })
  local parked = t:body(cart)
  assert(parked.asleep and parked.pitch > 15, parked.pitch)
  ada:steer({ throttle = 1 })
  t:advance(3)
  assert(t:body(cart).position.y > parked.position.y + 3)
  t:equal(ada:corrections().count, 0)
end)

dee.test("a boat runs on to a beach and backs off it", function(t)
  dee.world("sea"):sculpt({ at = { 0, 0, -100 }, radius = 100, raise = 35 })
  local ada, boat = drive(t, "boat", { world = "sea", at = { 0, 20, 0 } })
  ada:steer({ throttle = 1 })
  t:advance(8)
  local beached = t:body(boat).position
  t:near(dee.world("sea"):height(beached.x, beached.z), 20, 1.5)
  assert(speed(t, boat) < 0.5)
  ada:steer({ throttle = -1 })
  t:advance(4)
  assert(t:body(boat).position.z > beached.z + 10)
  t:equal(ada:corrections().count, 0)
end)

dee.test("a boat sails in a pool, and not on dry ground", function(t)
  local ada, boat = drive(t, "boat", { at = { 200, 4, 15 } })
  ada:steer({ throttle = 1 })
  t:advance(2)
  t:near(t:body(boat).position.y, 4.1, 0.05)
  assert(speed(t, boat) > 9)
  t:equal(ada:corrections().count, 0)
  boat.body:move_to({ at = { 10, 0.3, 10 } })
  t:advance(3)
  t:near(t:body(boat).position, { 10, 0.3, 10 }, 0.1)
end)

dee.test("a submarine dives and surfaces, and an aircraft climbs and sinks", function(t)
  local ada, submarine = drive(t, "submarine", { world = "sea", at = { 0, 20, 0 } })
  local glider = dee.spawn("glider", NEARBY)
  local bob = board(t, "bob", glider, "driver")
  ada:steer({ lift = -1 })
  bob:steer({ lift = 1 })
  t:advance(2.5)
  assert(t:body(submarine).position.y < 11 and t:body(glider).position.y > 9)
  ada:steer({ lift = 1 })
  bob:steer({})
  t:advance(20)
  t:near(t:body(submarine).position.y, 19.9, 0.05)
  t:near(t:body(glider).position.y, 0.3, 0.01)
  t:equal({ ada:corrections().count, bob:corrections().count }, { 0, 0 })
end)

dee.test("walking keys drive a cart, even toward what is behind it", function(t)
  local ada, cart = drive(t, "cart", NEARBY)
  ada:move({ 0, 0, 1 })
  t:advance(7)
  t:near(t:body(cart).velocity, { 0, 0, 15 }, 0.3)
end)

dee.test("a rider's modes and jumps are its horse's", function(t)
  local ada, horse = drive(t, "horse", { at = { 10, 1, 10 } })
  ada:hold("gallop")
  ada:move({ 1, 0, 0 })
  t:advance(2)
  t:near(t:body(horse).velocity, { 12, 0, 0 }, 0.1)
  ada:jump()
  t:advance(0.6)
  assert(t:body(horse).position.y > 1.8)
  t:equal(ada:corrections().count, 0)
end)

dee.test("a cart scatters crates, on its own node and over a border, and hardly slows", function(t)
  local ada, cart = drive(t, "cart", { at = { 10, 0.7, 40 } })
  local crates = {}
  for _, at in ipairs({ { 10, 0.5, 15 }, { 10, 1.5, 15 }, { 10.5, 0.5, -0.7 }, { 10.5, 1.5, -0.7 } }) do
    crates[dee.spawn("crate", { at = at })] = at
  end
  t:advance(2)
  ada:steer({ throttle = 1 })
  t:advance(5)
  assert(speed(t, cart) > 12 and t:body(cart).position.z < -10)
  ada:steer({})
  t:advance(8)
  for crate, at in pairs(crates) do
    local position = t:body(crate).position
    assert(position.y < 0.6 and math.abs(position.z - at[3]) + math.abs(position.x - at[1]) > 0.5, at[3])
  end
  assert(ada:corrections().largest < 0.3, ada:corrections().largest)
end)

for name, z in pairs({ ["within a zone"] = 32, ["on a border"] = 0 }) do
  dee.test("two carts that meet head on " .. name .. " stop each other", function(t)
    local ada, north = drive(t, "cart", { at = { 10, 0.7, z + 25 } })
    local south = dee.spawn("cart", { at = { 10, 0.7, z - 25 }, yaw = 180 })
    local bob = board(t, "bob", south, "driver")
    ada:steer({ throttle = 1 })
    bob:steer({ throttle = 1 })
    for _ = 1, 50 do
      t:advance(0.1)
      assert(t:body(north).position.z - t:body(south).position.z > 2.3)
    end
    t:near(t:body(north).position, { 10, 0.7, z + 1.5 }, 3)
    t:near(t:body(south).position, { 10, 0.7, z - 1.5 }, 3)
  end)
end

dee.test("a parked cart that is hit rolls on", function(t)
  local ada, cart = drive(t, "cart", { at = { 10, 0.7, 55 } })
  local parked = dee.spawn("cart", { at = { 10, 0.7, 25 } })
  ada:steer({ throttle = 1 })
  t:advance(3.1)
  ada:steer({})
  t:advance(4)
  assert(t:body(parked).position.z < 21)
  assert(t:body(cart).position.z > t:body(parked).position.z + 2.9)
end)

dee.test("a thin wall stops a very fast cart, as its driver foresaw", function(t)
  local ada, cart = drive(t, "cart", { at = { 10, 0.7, 50 } })
  dee.spawn("wall", { at = { 10, 1.5, -100 } })
  cart.body:set({ speed = 60, acceleration = 30 })
  t:advance(1)
  ada:steer({ throttle = 1 })
  t:advance(5)
  t:near(t:body(cart).position.z, -98.45, 0.02)
  t:equal(ada:corrections().count, 0)
end)

dee.test("a jump pad throws a cart, as its driver foresaw", function(t)
  local ada, cart = drive(t, "cart", { at = { 10, 0.7, 50 } })
  dee.spawn("jump_pad", { at = { 10, 0.5, 25 } })
  ada:steer({ throttle = 1 })
  t:advance(3.5)
  assert(t:body(cart).position.y > 2)
  t:advance(3)
  t:equal(ada:corrections().count, 0)
end)

for name, has_driver in pairs({ ["a cart"] = true, ["a parked cart"] = false }) do
  dee.test(name .. " is carried by a ferry", function(t)
    local cart, ferry = dee.spawn("cart", { at = { -80, 3, 20 } }), dee.find("ferry")
    t:advance(3)
    if has_driver then
      board(t, "ada", cart, "driver")
    end
    ferry.body:drive(30, 10)
    for _ = 1, 12 do
      t:advance(1)
      t:near(t:body(cart).position, t:body(ferry).position + { 0, 0.9, 0 }, 0.4)
    end
  end)
end

dee.test("a crate that is pinned to a wall stops a cart, and stays on its own side", function(t)
  local ada, cart = drive(t, "cart", { at = { 10, 0.7, 50 } })
  local crate = dee.spawn("crate", { at = { 10, 0.5, 45 } })
  dee.spawn("wall", { at = { 10, 1.5, 43 } })
  ada:steer({ throttle = 1 })
  t:advance(5)
  assert(t:body(crate).position.z > 43.3 and t:body(cart).position.z > 45)
end)

dee.test("a vehicle's keys are changed as it is driven", function(t)
  local ada, cart = drive(t, "cart", NEARBY)
  ada:steer({ throttle = 1, turn = -1 })
  t:advance(3)
  cart.body:set({ speed = 25, acceleration = 20, turn = 45 })
  t:advance(2)
  t:near(speed(t, cart), 25, 0.01)
  t:near(t:body(cart).spin.y, -45, 0.1)
  local count = ada:corrections().count
  t:advance(5)
  t:equal(ada:corrections().count, count)
end)

dee.test("land that is raised under a cart lifts it, and a new hill ahead is foreseen", function(t)
  local ada, cart = drive(t, "cart", { world = "hills", at = { 0, 0, 0 }, on_ground = true })
  local hills, before = dee.world("hills"), t:body(cart).position.y
  hills:sculpt({ at = { 0, 0, 0 }, radius = 30, raise = 4 })
  hills:sculpt({ at = { 0, 0, -50 }, radius = 15, raise = 3 })
  t:advance(3)
  t:near(t:body(cart).position.y, before + 4, 0.1)
  local count = ada:corrections().count
  ada:steer({ throttle = 1 })
  t:advance(7)
  assert(t:body(cart).position.z < -60)
  t:equal(ada:corrections().count, count)
end)

dee.test("a cart that is dropped on its roof rights itself", function(t)
  local cart = dee.spawn("cart", { at = { 10, 2, 10 }, roll = 180 })
  t:advance(5)
  local body = t:body(cart)
  t:near({ body.position.y, body.pitch, body.roll }, { 0.7, 0, 0 }, 0.01)
  assert(body.asleep)
end)

dee.test("a cart that is dropped on another comes to rest, and so does the one under it", function(t)
  local under = dee.spawn("cart", NEARBY)
  t:advance(2)
  local over = dee.spawn("cart", { at = { 10.3, 2.5, 10.2 }, yaw = 115 })
  t:advance(6)
  assert(t:body(over).position.y > t:body(under).position.y + 0.3)
  assert(t:body(over).asleep and t:body(under).asleep)
end)
