-- The main quest, from the gate to the crown.

local play = require("tests.lib.play")

local the, ok, use = play.the, play.ok, play.use

dee.test("one knight can run from winch to winch and through the gate", function(t)
  local ada, gate = play.graduate(t, "ada"), the("castle_gate")
  play.jump(t, ada, { -38, 1, 8 })
  use(ada, the("mill_winch"), "pull")
  assert(not gate.open)
  use(ada, the("stones_winch"), "pull")
  assert(gate.open)
  assert(ada:go_to({ 0, 1, -24 }))
  assert(ada:walk_to({ 0, 1, -36 }))
  t:advance(0.5)
  assert(ada.avatar:has_done("the_gate"))
end)

dee.test("the gate stays down if the first winch has let go, even across a restart", function(t)
  local ada = t:join("ada")
  the("mill_winch").holds_for = 3
  play.jump(t, ada, { -40, 1, 10 })
  ok(ada:act(the("mill_winch"), "pull"))
  t:restart()
  t:advance(3)
  play.jump(t, ada, { 44, 1, 8 })
  ok(ada:act(the("stones_winch"), "pull"))
  play.jump(t, ada, { 0.5, 1, -25 })
  t:equal(ada:walk_to({ 0.5, 1, -33 }), false)
end)

dee.test("the moon door opens only at night, and the treasury pays once", function(t)
  local ada, door = t:join("ada"), the("moon_door")
  door.day_length = 24
  door:cancel("keep_hours")
  door:keep_hours()
  play.jump(t, ada, { 0.5, 1, -43 })
  play.await(t, 24, function()
    return door:hour() > 9 and door:hour() < 12
  end)
  t:equal(ada:walk_to({ 0.5, 1, -52 }), false)
  assert(ada:walk_to({ 0.5, 1, -43 }))
  play.await(t, 24, function()
    return door:hour() > 21
  end)
  for _, z in ipairs({ -52, -49.5, -52 }) do
    assert(ada:walk_to({ 0.5, 1, z }))
  end
  assert(play.heard(ada, "You have had your share."))
  t:equal(ada.avatar.coins, 10 + dee.data.loot.treasury.coins)
end)

dee.test("the lift leads to the sentry's chest", function(t)
  local ada, lift = t:join("ada"), the("wall_lift")
  play.jump(t, ada, { -17, 1.3, -44 })
  play.await(t, 8, function()
    return lift.open
  end)
  t:advance(lift.takes)
  assert(ada:walk_to({ -19.8, 6, -44 }) and ada:walk_to({ -19.8, 6, -50.5 }))
  ok(ada:act(the("sentry_chest"), "open"))
end)

dee.test("the crypt's door needs its key, and the Bone King gives up the crown", function(t)
  local ada, door = play.graduate(t, "ada"), the("crypt_door", "dungeon")
  local knight = ada.avatar
  knight:finish_quest("the_gate")
  knight:equip(knight:grant("helmet"))
  knight:grant("potion", 3)

  ---Cuts down whatever comes, drinking when hurt.
  ---@param monster dee.Entity
  local function fight(monster)
    play.await(t, 40, function()
      ada:act(knight, "swing")
      if knight.health < 60 then
        ok(ada:act(knight:items("potion")[1], "drink"))
      end
      return not monster:exists() or monster.dead
    end)
  end

  play.jump(t, ada, { 13, 1, -46 })
  ok(ada:act(the("crypt"), "enter"))
  t:advance(0.5)
  assert(ada:go_to(door))
  t:equal(ada:act(door, "open").reason, "It is locked.")
  assert(play.heard(ada, "The key lies west"))
  use(ada, the("key_chest", "dungeon"), "open")
  fight(dee.all("skeleton")[3])
  use(ada, door, "open")
  t:advance(1)
  assert(ada:go_to({ 28, 1, 14 }))
  fight(dee.all("bone_king")[1])
  use(ada, the("hoard_chest", "dungeon"), "open")
  t:equal(knight:count_of("crown"), 1)
  play.jump(t, ada, { 28, 1, 44.5 }, "dungeon")
  ok(ada:act(the("stairs", "dungeon"), "enter"))
  t:advance(0.5)
  t:equal(knight.world.name, "main")
  ok(ada:act(knight, "go_home"))
  t:advance(3.5)
  t:near(t:body(knight).position, { 2, 0.9, 34 }, 1)
end)

dee.test("a knight who falls in the crypt wakes by the campfire", function(t)
  local ada = t:join("ada")
  ada.avatar.health = 20
  play.jump(t, ada, { 28, 1, 15 }, "dungeon")
  play.await(t, 15, function()
    return ada.avatar.dead
  end)
  t:advance(5)
  t:equal({ ada.avatar.world.name, ada.avatar.health }, { "main", 100 })
  t:near(t:body(ada.avatar).position, { 8, 0.9, 37 }, 2.5)
end)

dee.test("a bot finishes the tutorial by itself", function(t)
  local bot = t:join("bot1", { brain = "bot" })
  play.await(t, 20, function()
    return bot.avatar:has_done("first_steps")
  end)
end)

dee.test("a key that was found early still counts toward the quest", function(t)
  local knight = play.graduate(t, "ada").avatar
  knight:loot("crypt")
  knight:finish_quest("the_gate")
  t:equal(knight.progress.bone_king[2], 1)
end)
