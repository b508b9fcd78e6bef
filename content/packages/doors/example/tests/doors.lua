dee.test("a swinging door bars the way until it is opened", function(t)
  local ada, door = t:join("ada"), dee.find("front")
  assert(not ada:walk_to({ 0, 1, -6 }))
  assert(ada:walk_to({ 0, 1, 0 }))
  t:equal(ada:menu(door), { "open" })
  assert(ada:act(door, "open").ok)
  t:advance(1.5)
  assert(ada:walk_to({ 0, 1, -6 }))
end)

dee.test("a locked door opens only for its key, and shuts itself even across a restart", function(t)
  local ada, door = t:join("ada"), dee.find("shed")
  t:equal(ada:act(door, "open").reason, "It is locked.")
  dee.spawn("brass_key", { holder = ada.avatar })
  assert(ada:act(door, "open").ok)
  t:advance(2)
  t:near(t:body(door).position.y, 4.3, 0.01)
  t:restart()
  t:advance(5)
  t:near(t:body(door).position.y, 1.5, 0.01)
  assert(ada:act(door, "lock").ok)
  t:equal(t:join("bob"):act(door, "open").reason, "It is locked.")
end)

dee.test("two switches 200 m apart open one gate, only together", function(t)
  local ada, bob, gate = t:join("ada"), t:join("bob"), dee.find("gate")
  assert(ada:act(dee.find("lever"), "pull").ok)
  assert(not gate.open)
  bob.avatar.body:move_to({ -200, 1, 0 })
  t:advance(1)
  assert(gate.open)
  assert(bob:walk_to({ -196, 1, 0 }))
  assert(not gate.open)
end)

dee.test("a lever springs back, and its gate shuts", function(t)
  local ada, gate = t:join("ada"), dee.find("gate")
  gate.switches = 1
  assert(ada:act(dee.find("lever"), "pull").ok)
  t:advance(9)
  assert(gate.open)
  t:advance(2)
  assert(not gate.open and not dee.find("lever").on)
end)

dee.test("doors keep their hours, also over midnight", function(t)
  local bakery, tavern = dee.find("bakery"), dee.find("tavern")
  t:advance(1.5 - bakery:hour() % 1)
  for _ = 1, 30 do
    local hour = bakery:hour()
    t:equal({ bakery.open, tavern.open }, { hour > 6 and hour < 12, hour > 20 or hour < 2 })
    t:advance(1)
  end
end)

dee.test("a scheduled door tells its hours and ignores hands", function(t)
  local ada, bakery = t:join("ada"), dee.find("bakery")
  t:equal(ada:menu(bakery), { "read_hours" })
  assert(ada:act(bakery, "read_hours").ok)
  assert(ada:messages()[1]:find("^Open from 06:00 to 12:00%. It is now %d%d:%d%d%.$"))
end)

dee.test("a door's body follows its edited fields", function(t)
  local gate = dee.find("gate")
  for _, edit in ipairs({ { "open", true, 4.3 }, { "travel", 1, 2.5 }, { "open", false, 1.5 } }) do
    gate[edit[1]] = edit[2]
    gate:on_fields_edited()
    t:advance(4)
    t:near(t:body(gate).position.y, edit[3], 0.01)
  end
end)

dee.test("a scheduled door takes edited hours without waiting for the old", function()
  local fields = { day_length = 1e9, opens_at = 0, shuts_at = 0 }
  local door = dee.spawn("shop_door", { at = { 40, 1.5, 0 }, fields = fields })
  assert(not door.open)
  door.shuts_at = 24
  door:on_fields_edited()
  assert(door.open)
end)

dee.test("a key that is no type is an error", function()
  local ok, why = pcall(dee.spawn, "swinging_door", { fields = { key = "bras_key" } })
  assert(not ok and why:find('key names "bras_key".*did you mean "brass_key"'), why)
end)

dee.test("a switch that a designer turns on moves its door", function()
  local gate, lever = dee.find("gate"), dee.find("lever")
  gate.switches, lever.on = 1, true
  lever:on_fields_edited()
  assert(gate.open)
end)
