-- Run with `dee test`. Each test has a fresh world, on the real engine and a virtual clock.

---@param name string
---@return dee.Entity
local function the(name)
  return assert(dee.find(name))
end

---@param player dee.Player
---@return string
local function last_message(player)
  local messages = player:messages()
  return messages[#messages]
end

---Joins, raises the gate and walks into the courtyard.
---@param t dee.Test
---@return dee.Player
local function enter(t)
  local ada = t:join("ada")
  assert(ada:walk_to({ 1, 0, 14 }))
  assert(ada:act(the("outer_lever"), "pull").ok)
  t:advance(2)
  assert(ada:walk_to({ 1, 0, -1 }))
  return ada
end

---Waits until a door has only just opened, or only just shut.
---@param t dee.Test
---@param door dee.Entity
---@param is_open boolean
local function await(t, door, is_open)
  for _, state in ipairs({ not is_open, is_open }) do
    while door.is_open ~= state do
      t:advance(0.25)
    end
  end
  t:advance(door.takes)
end

dee.test("the gate bars the way until its lever is pulled", function(t)
  local ada = t:join("ada")
  t:equal(ada:walk_to({ 1, 0, 0 }), false)
  assert(ada:walk_to({ 1, 0, 14 }))
  t:equal(ada:menu(the("outer_lever")), { "pull" })
  assert(ada:act(the("outer_lever"), "pull").ok)
  t:equal(ada:act(the("outer_lever"), "pull").reason, "The gate is up already.")
  t:advance(2)
  assert(ada:walk_to({ 1, 0, 0 }))
end)

dee.test("the gate comes down on time, even across a restart", function(t)
  enter(t)
  t:restart()
  t:near(t:body(the("gate")).position, { 0, 5.4, 6 }, 0.05)
  t:advance(12)
  t:near(t:body(the("gate")).position, { 0, 2, 6 }, 0.05)
end)

dee.test("the treasury opens by itself and pays once a visit", function(t)
  local ada = enter(t)
  assert(ada:walk_to({ 0.5, 0, -12 }))
  await(t, the("treasury_door"), true)
  assert(ada:walk_to({ 0.5, 0, -19.5 }))
  assert(ada:walk_to({ 2.5, 0, -16.5 }))
  assert(ada:walk_to({ 2.5, 0, -19.5 }))
  t:equal(last_message(ada), "You have had your share. Come back later.")
  t:equal(ada:sees(ada.avatar).fields, { gold = 10 + dee.data.prizes.treasury.gold })
end)

dee.test("the rules refuse a knight who cannot pay", function(t)
  local ada = enter(t)
  assert(ada:walk_to({ 11, 0, -1 }))
  ada.avatar.gold = 3
  t:equal(ada:act(the("crate_lever"), "pull").reason, "That costs 10 gold, and you have 3.")
  t:equal(ada.avatar.gold, 3)
end)

dee.test("the zone refuses to put the crate where someone stands", function(t)
  local ada = enter(t)
  assert(ada:walk_to({ 9, 0, -3 }))
  assert(ada:act(the("crate_lever"), "pull").ok)
  t:advance(0.5)
  t:equal(last_message(ada), "Something is on the plinth. Here is your gold back.")
  t:equal(ada.avatar.gold, 10)

  assert(ada:walk_to({ 11, 0, -1 }))
  assert(ada:act(the("crate_lever"), "pull").ok)
  t:advance(1)
  t:near(t:body(the("golden_crate")).position, { 9, 0.6, -3 }, 0.05)
  t:equal(ada.avatar.gold, 0)
end)

dee.test("a crate is pushed from one node to another", function(t)
  local ada, crate = t:join("ada"), the("stray_crate")
  assert(ada:walk_to({ -3, 0, 24 }))
  assert(ada:walk_to({ -3, 0, 20 }))
  local before = t:body(crate)
  assert(ada:walk_to({ 1, 0, 20 }))
  t:advance(1)
  assert(t:body(crate).position.x > 1)
  assert(t:body(crate).node ~= before.node)
end)

dee.test("the lift carries a knight to the top of the wall", function(t)
  local ada = enter(t)
  assert(ada:walk_to({ -10.5, 0, -4 }))
  await(t, the("lift"), false)
  assert(ada:walk_to({ -13.25, 0, -4 }))
  await(t, the("lift"), true)
  assert(ada:walk_to({ -15.5, 0, -4 }))
  t:near(t:body(ada.avatar).position.y, 5.9, 0.1)
end)

dee.test("a cannonball crosses the border and knocks a crate away", function(t)
  local ada = t:join("ada")
  assert(ada:walk_to({ 7, 0, 19 }))
  assert(ada:act(the("cannon"), "fire").ok)
  t:advance(2)
  t:equal(ada.avatar.gold, 10 + dee.data.prizes.bullseye.gold)
  assert(t:body(the("target_1_2")).position.x < -7.5)
  t:equal(dee.all("cannonball"), {})
end)
