local DUMMY = { 0, 1, -8 }

local function armed(t, name, gun)
  local player = t:join(name)
  assert(player:act(player.avatar:grant(gun), "equip").ok)
  t:advance(0.2)
  return player
end

local function shoot(t, player, at, times, interval)
  for _ = 1, times do
    player:fire(at)
    t:advance(interval)
  end
end

dee.test("three revolver shots destroy a dummy, and its killer hears of it", function(t)
  local ada, dummy = armed(t, "ada", "revolver"), dee.find("dummy")
  shoot(t, ada, DUMMY, 2, 0.6)
  t:equal({ dummy.health, ada.avatar.ammo }, { 30, "4 / 6" })
  shoot(t, ada, DUMMY, 1, 0.6)
  t:equal({ dummy:exists(), ada.avatar.coins }, { false, 10 })
end)

dee.test("a machine gun is the same class, faster and weaker", function(t)
  local ada = armed(t, "ada", "machine_gun")
  shoot(t, ada, DUMMY, 5, 0.12)
  t:advance(0.3)
  t:equal(dee.find("dummy").health, 50)
  t:equal(dee.types("Gun"), { "machine_gun", "revolver" })
end)

dee.test("an empty gun fires again only once it is reloaded, however it is handled", function(t)
  local ada, dummy = armed(t, "ada", "revolver"), dee.find("dummy")
  shoot(t, ada, { 9, 1, 9 }, 6, 0.6)
  local gun = ada.avatar:gun()
  assert(ada:act(gun, "unequip").ok and ada:act(gun, "equip").ok)
  assert(ada:act(ada.avatar, "reload").ok)
  shoot(t, ada, DUMMY, 1, 1.8)
  t:equal({ dummy.health, ada.avatar.ammo }, { 100, "6 / 6" })
  shoot(t, ada, DUMMY, 1, 0.6)
  t:equal(dummy.health, 65)
end)

dee.test("a gun is still in hand after its owner has been away", function(t)
  armed(t, "ada", "revolver"):quit()
  local ada = t:join("ada")
  t:advance(0.2)
  shoot(t, ada, DUMMY, 1, 0.6)
  t:equal(dee.find("dummy").health, 65)
end)

dee.test("the dead neither walk nor shoot, and come back at the spawn point", function(t)
  local ada = armed(t, "ada", "revolver")
  assert(ada:walk_to({ 0, 1, -4 }))
  ada.avatar:hurt(500)
  t:advance(0.2)
  shoot(t, ada, DUMMY, 1, 0.2)
  assert(not ada:walk_to({ 5, 1, -4 }))
  t:restart()
  t:advance(3)
  t:equal({ ada.avatar.health, dee.find("dummy").health }, { 100, 100 })
  t:near(t:body(ada.avatar).position, { 0, 0.9, 0 }, 0.2)
  shoot(t, ada, DUMMY, 1, 0.6)
  t:equal(dee.find("dummy").health, 65)
  assert(ada:walk_to({ 5, 1, 0 }))
end)

dee.test("a fighter strikes once a second, and never its own side", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  assert(ada:act(bob.avatar, "strike").ok)
  t:equal(ada:act(bob.avatar, "strike").reason, "You are still off balance.")
  t:advance(1)
  ada.avatar.side, bob.avatar.side = "red", "red"
  assert(not ada:act(bob.avatar, "strike").ok)
  t:equal(bob.avatar.health, 90)
end)

dee.test("health comes back, up to the most", function(t)
  local dummy = dee.find("dummy")
  dummy.regeneration = 10
  dummy:hurt(25)
  t:advance(1.5)
  t:equal(dummy.health, 85)
  t:advance(5)
  t:equal(dummy.health, 100)
end)
