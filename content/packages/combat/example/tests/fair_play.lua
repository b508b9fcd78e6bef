-- What a cheat would try, and what an unlucky player would suffer.

local SKY = { 0, 30, -20 }

---Ada has a slow gun in hand, and a quick one in her bag.
local function two_guns(t)
  local ada = t:join("ada")
  local slow, quick = ada.avatar:grant("revolver"), ada.avatar:grant("machine_gun")
  slow.interval, slow.reload_time, quick.reload_time = 3, 10, 0.5
  assert(ada:act(slow, "equip").ok)
  t:advance(0.2)
  return ada, slow, quick
end

local function fire(t, player)
  player:fire(SKY)
  t:advance(0.3)
end

dee.test("changing guns ends a reload, which fills neither", function(t)
  local ada, slow, quick = two_guns(t)
  slow.spent, quick.spent = 6, 1
  assert(ada:act(quick, "equip").ok and ada:act(ada.avatar, "reload").ok and ada:act(slow, "equip").ok)
  t:advance(1)
  t:equal({ slow.spent, quick.spent, dee.doing(ada.avatar) }, { 6, 1 })
end)

dee.test("changing to a quick gun and back does not skip a slow gun's interval", function(t)
  local ada, slow, quick = two_guns(t)
  fire(t, ada)
  for _, gun in ipairs({ quick, slow }) do
    assert(ada:act(gun, "equip").ok)
    t:advance(0.3)
  end
  -- A new client does not know that it should wait, as a cheat's would not.
  ada:quit()
  ada = t:join("ada")
  t:advance(0.3)
  fire(t, ada)
  t:equal(slow.spent, 1)
  t:advance(3)
  fire(t, ada)
  t:equal(slow.spent, 2)
end)

dee.test("a shot that is fired just before a change of guns is charged to its own gun", function(t)
  local ada, slow, quick = two_guns(t)
  ada.avatar:equip(quick)
  -- The zone's news of the shot crosses the rules' request.
  ada.avatar:on_fire()
  t:equal({ slow.spent, quick.spent }, { 1, 0 })
end)

dee.test("the dead can look in their bags, and do nothing with what is there", function(t)
  local ada, gun = t:join("ada"), dee.spawn("revolver", { at = { 1, 0.2, 0 } })
  local own = ada.avatar:grant("revolver")
  ada.avatar:hurt(500)
  t:equal({ ada:act(gun, "take").reason, ada:act(own, "drop").reason }, { "You are dead.", "You are dead." })
  t:equal(ada:menu(ada.avatar), { "inventory" })
  ada.avatar.verbs_when_dead = { "take" }
  assert(ada:act(gun, "take").ok)
end)

dee.test("dying ends a trade, so the table is no hiding place for loot", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  local gun = ada.avatar:grant("revolver")
  assert(ada:act(bob.avatar, "trade").ok and bob:choose("Trade").ok and ada:press("Offer").ok)
  ada.avatar:hurt(500)
  t:equal({ gun.holder, bob.avatar.trade }, { ada.avatar })
  t:advance(4)
  assert(ada:act(bob.avatar, "trade").ok)
  bob.avatar:hurt(500)
  bob:choose("Trade")
  t:equal(ada.avatar.trade, nil)
end)

dee.test("a fighter comes back as fast as it was", function(t)
  local ada = t:join("ada")
  ada.avatar.body:set({ speed = 8 })
  ada.avatar:hurt(500)
  t:equal({ ada.avatar.body:get("jump") }, { 0, 5 })
  t:advance(4)
  local began = dee.now()
  assert(ada:walk_to({ 16, 1, 0 }))
  t:near(16 / (dee.now() - began), 8, 1)
  t:equal(ada.avatar.body:get("jump"), 5)
end)

dee.test("regeneration goes on after a level, and under quick blows", function(t)
  local dummy = dee.find("dummy")
  dummy.regeneration, dummy.max_health = 10, 150
  for _ = 1, 12 do
    dummy:hurt(1)
    t:advance(0.5)
  end
  assert(dummy.health > 130)
  t:advance(3)
  t:equal({ dummy.health, dummy.regenerating }, { 150, false })
end)

dee.test("a negative blow does not heal, and killing oneself pays nothing", function(t)
  local ada = t:join("ada").avatar
  ada:hurt(-50)
  ada:heal(-500)
  t:equal(ada.health, 100)
  ada:hurt(500, ada)
  t:equal({ ada.dead, ada.coins }, { true, 0 })
end)
