-- Run with `dee test`. Each test has a fresh world, on the real engine and a virtual clock.

local play = require("tests.lib.play")

local the, ok, use = play.the, play.ok, play.use

dee.test("the tutorial takes only verbs, dialogues and panels, even in a crowd", function(t)
  for index = 1, 8 do
    t:join("idler" .. index)
  end
  local ada = play.graduate(t, "ada")
  assert(ada.avatar:has_done("first_steps") and ada.avatar:is_on("the_gate"))
  t:equal(ada.avatar:count_of("potion"), 1)
  t:equal(ada:act(the("supply_chest"), "open").reason, "You have had your share.")
  t:restart()
  t:equal(ada:sees(ada.avatar).fields.coins, 10 + 15 - 8 + 10)
  t:equal(ada:sees(ada.avatar).look.parts.hand, "sword.glb")
end)

dee.test("the drill: a dummy is struck, and crates on a border are toppled and stacked again", function(t)
  local ada = play.graduate(t, "ada")
  ok(ada:act(the("wren"), "talk"))
  ok(ada:choose("I could use some practice."))
  assert(ada:go_to({ -4, 1, 28 }))
  for _ = 1, 3 do
    ok(ada:act(ada.avatar, "swing"))
    t:advance(0.8)
  end
  local crate = the("pyramid").crates[2]
  use(ada, the("field_gun"), "fire")
  t:advance(2)
  assert(t:body(crate).position.x < -15.5)
  t:equal(ada.avatar:count_of("helmet"), 1)
  t:advance(15)
  t:near(t:body(the("pyramid").crates[6]).position, { -15, 2.5, 32 }, 0.05)
  t:equal(dee.count("target"), 6)
end)

dee.test("the stores stand still across two nodes until they are shot", function(t)
  local ada, top = t:join("ada"), the("stores_6")
  ada.avatar:equip(ada.avatar:grant("six_shooter"))
  t:advance(5)
  assert(t:body(the("stores_1")).node ~= t:body(the("stores_3")).node)
  t:near(t:body(top).position, { 0, 2.5, 46 }, 0.05)
  ada:fire({ 0, 2.6, 46 })
  t:advance(2)
  assert(t:body(top).position.y < 1)
  t:equal(ada:sees(ada.avatar).fields.ammo, "5 / 6")
end)

dee.test("glowcaps are picked and sold, for less each time", function(t)
  local ada, stall = t:join("ada"), the("herb_stall")
  use(ada, the("isolde"), "talk")
  ok(ada:choose("Need any help?"))
  play.jump(t, ada, { 42, 1, 8 })
  for _, glowcap in ipairs(dee.all("glowcap")) do
    if glowcap.spawner == the("fairy_ring") and ada.avatar:count_of("glowcap") < 3 then
      use(ada, glowcap, "take")
    end
  end
  local first_offer = stall:offer_for("glowcap")
  use(ada, stall, "browse")
  for _ = 1, 3 do
    ok(ada:press("Sell"))
  end
  assert(ada.avatar:has_done("glowcaps"))
  assert(stall:offer_for("glowcap") < first_offer)
end)

dee.test("wolves attack a knight, and Maud rewards whoever beats them", function(t)
  local ada = play.graduate(t, "ada")
  play.jump(t, ada, { -22, 1, 12 })
  ok(ada:act(the("maud"), "talk"))
  ok(ada:choose("Leave them to me."))
  use(ada, dee.all("sheep")[1], "pet")
  play.jump(t, ada, t:body(dee.all("wolf")[1]).position + { 0, 0.5, 0 })
  play.await(t, 10, function()
    return ada.avatar.health < 100
  end)
  play.await(t, 40, function()
    -- The next wolf may be out of sight.
    if ada.avatar.health == 100 then
      play.jump(t, ada, t:body(dee.all("wolf")[1]).position + { 0, 0.5, 0 })
    end
    ada:act(ada.avatar, "swing")
    ada:act(ada.avatar:items("potion")[1] or ada.avatar, "drink")
    return ada.avatar.task == "Tell Farmer Maud"
  end)
  play.jump(t, ada, { -22, 1, 12 })
  ok(ada:act(the("maud"), "talk"))
  t:equal(ada.avatar:count_of("six_shooter"), 1)
end)

dee.test("a guard kills a wolf that comes into the village", function(t)
  t:join("ada")
  local wolf = dee.spawn("wolf", { at = the("watchman") })
  play.await(t, 20, function()
    return not wolf:exists()
  end)
end)

dee.test("deer run from a shot", function(t)
  local ada, deer = t:join("ada"), dee.all("deer")[1]
  ada.avatar:equip(ada.avatar:grant("six_shooter"))
  play.jump(t, ada, { 20, 1, 8 })
  local before = (t:body(deer).position - { 20, 1, 8 }):length()
  ada:fire({ 20, 30, 0 })
  play.await(t, 4, function()
    return (t:body(deer).position - { 20, 1, 8 }):length() > before + 8
  end)
end)

dee.test("two knights make friends, and drink a toast in one room of the inn", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  ok(ada:act(ada.avatar, "say", { text = "Well met" }))
  assert(play.heard(bob, "ada: Well met"))
  ok(ada:act(bob.avatar, "befriend"))
  ok(bob:choose("Yes"))
  use(ada, the("inn"), "enter")
  t:advance(0.5)
  ok(bob:act(bob.avatar, "friends"))
  ok(bob:press("Visit"))
  t:advance(0.5)
  t:equal(the("inn_rooms").list[1].population, 2)
  local room = ada.avatar.world
  use(ada, assert(room:find("west_table")), "toast")
  t:advance(3)
  assert(not play.heard(ada, "To the Keep!"))
  use(bob, assert(room:find("west_table")), "toast")
  t:advance(3)
  assert(play.heard(ada, "To the Keep!") and play.heard(bob, "To the Keep!"))
end)

dee.test("a full inn opens another room, and closes it when it empties", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  the("inn_rooms").size = 1
  for _, guest in ipairs({ ada, bob }) do
    play.jump(t, guest, { 9, 1, -1 })
    ok(guest:act(the("inn"), "enter"))
    t:advance(0.5)
  end
  t:equal({ #the("inn_rooms").list, ada:sees(bob.avatar) }, { 2 })
  -- Someone on the doorstep must not keep anyone in.
  play.jump(t, t:join("cy"), t:body(the("inn_step")).position)
  use(bob, assert(bob.avatar.world:find("inn_door")), "enter")
  t:advance(11)
  t:equal({ #the("inn_rooms").list, bob.avatar.world.name }, { 1, "main" })
end)

dee.test("a champion challenges a knight who walks up, and the win unlocks a boast", function(t)
  local ada = play.graduate(t, "ada")
  ok(ada:act(the("wren"), "talk"))
  ok(ada:choose("Is there anyone to fight?"))
  play.jump(t, ada, t:body(dee.all("champion")[1]).position + { 1.5, 0.1, 0 })
  play.await(t, 5, function()
    return ada.avatar.battle
  end)
  ada.avatar.strength = 50
  play.await(t, 60, function()
    if ada:texts("battle_moves") then
      ok(ada:press("Attack"))
    end
    return ada.avatar:has_done("tourney")
  end)
  ok(ada:act(ada.avatar, "say_phrase", { phrase = "tourney" }))
end)

dee.test("a knight founds a guild, and sells a potion to another at the auctions", function(t)
  local ada, bob = play.graduate(t, "ada"), t:join("bob")
  ok(ada:act(ada.avatar, "found_guild", { title = "The Round Table" }))
  t:equal(bob:sees(ada.avatar).fields.guild_title, "The Round Table")
  use(ada, the("auctions"), "list_lot", { item = ada.avatar:items("potion")[1], price = 3, buyout = 6 })
  use(bob, the("auctions"), "auctions")
  ok(bob:press("Buy for 6"))
  t:advance(0.1)
  t:equal({ bob.avatar:count_of("potion"), bob.avatar.coins }, { 1, 4 })
end)

dee.test("the HUD follows a knight's purse and next goal", function(t)
  local ada = t:join("ada")
  ada.avatar:earn(32)
  assert(table.concat(ada:texts("arms") or {}, " "):find("42"))
  t:equal(ada:texts("errand"), { "Your quest", "Talk to Old Wren" })
end)
