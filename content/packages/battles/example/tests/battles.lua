local function shows(player, screen, text)
  return table.concat(player:texts(screen) or {}, "\n"):find(text, 1, true) ~= nil
end

local function stand(t, name, x, z)
  local player = t:join(name)
  player.avatar.body:move_to({ x, 0.9, z })
  t:advance(0.5)
  return player
end

---Ada has just challenged the troll.
local function fight(t)
  local ada, troll = stand(t, "ada", 0, 0), dee.find("troll")
  assert(ada:act(troll, "challenge").ok)
  t:advance(0.2)
  return ada, troll, ada.avatar.battle
end

local function play(t, player, move)
  assert(player:act(player.avatar, "battle_move", { move = move }).ok)
  t:advance(3.2)
end

dee.test("a battle is fought from its screen, and won", function(t)
  local ada, troll, battle = fight(t)
  assert(shows(ada, "battle_status", "Round 1") and ada:press("Attack").ok)
  t:equal({ ada:texts("battle_moves"), troll.health }, { nil, 30 })
  t:advance(3.2)
  t:equal({ troll.health, ada.avatar.health }, { 20, 94 })
  assert(shows(ada, "battle_status", "ada hits troll for 10.") and shows(ada, "battle_status", "Round 2"))
  play(t, ada, "attack")
  play(t, ada, "attack")
  t:equal(
    { troll:exists(), battle:exists(), ada.avatar.wins, ada:texts("battle_status") },
    { false, false, 1 }
  )
  assert(ada:walk_to({ 5, 1, 5 }))
end)

dee.test("those nearby watch the round, and a latecomer sees the rest of it", function(t)
  local bob = stand(t, "bob", 12, 0)
  local ada, troll = fight(t)
  assert(ada:press("Attack").ok)
  t:advance(0.5)
  local cy = stand(t, "cy", -12, 0)
  for _, watcher in ipairs({ bob, cy }) do
    assert(watcher:sees(troll).playing > 0)
  end
end)

dee.test("walking in joins one's own side, and the round waits for everyone", function(t)
  local bob = stand(t, "bob", 9, 0)
  local ada, troll, battle = fight(t)
  bob:walk_to({ 0, 1, 0 })
  t:equal(battle:members(1), { bob.avatar, ada.avatar })
  assert(t:body(bob.avatar).position.x > 2)
  play(t, ada, "attack")
  t:equal(ada:act(ada.avatar, "battle_move", { move = "attack" }).reason, "It is not your turn.")
  t:equal(troll.health, 30)
  play(t, bob, "attack")
  t:equal(troll.health, 10)
end)

dee.test("a bystander is not drawn in, and can neither hurt nor be hurt by those who are", function(t)
  local bob = stand(t, "bob", 1.5, -2.5)
  local ada, troll = fight(t)
  t:advance(2)
  t:equal(bob.avatar.battle, nil)
  assert(not bob:act(troll, "strike").ok)
  t:equal(ada:act(troll, "challenge").reason, "You are in a battle.")
  assert(bob:act(troll, "challenge").ok and bob.avatar.battle == troll.battle)
end)

dee.test("a target is chosen among several foes", function(t)
  local ada, troll, battle = fight(t)
  local second = dee.spawn("troll", { at = { 2, 0.9, -2 } })
  battle:admit(second, 2)
  assert(ada:press("Attack", { target = second.id }).ok)
  t:advance(4.5)
  t:equal({ troll.health, second.health }, { 30, 20 })
  assert(ada:press("Sweep (2)").ok)
  t:advance(1)
  t:equal({ troll.health, second.health }, { 23, 13 })
end)

dee.test("a guard softens a blow, and a move runs out", function(t)
  local ada = fight(t)
  play(t, ada, "guard")
  t:equal(ada.avatar.health, 98)
  ada.avatar.health = 10
  play(t, ada, "mend")
  play(t, ada, "mend")
  t:equal(ada.avatar.health, 10 + 2 * (35 - 6))
  for _, move in ipairs({ "mend", "smite" }) do
    t:equal(ada:act(ada.avatar, "battle_move", { move = move }).reason, "You cannot use that move.")
  end
end)

dee.test("the timer ends a round, waiting heals nothing, and an idler is put out", function(t)
  local ada, troll, battle = fight(t)
  t:advance(18)
  t:equal({ battle.round, ada.avatar.health }, { 2, 94 })
  t:advance(31)
  t:equal({ battle:exists(), troll.battle, ada.avatar.wins }, { false, nil, 0 })
end)

dee.test("fleeing wins nothing, and the foe is whole again", function(t)
  local ada, troll = fight(t)
  play(t, ada, "attack")
  while ada.avatar.battle do
    play(t, ada, "flee")
  end
  t:equal({ troll.health, ada.avatar.wins }, { 30, 0 })
  t:equal(ada:act(troll, "challenge").reason, "It is too soon for another battle.")
  assert(ada:walk_to({ 5, 1, 5 }))
end)

dee.test("quitting dodges no blow", function(t)
  local ada, troll = fight(t)
  assert(ada:press("Attack").ok)
  t:advance(1)
  ada:quit()
  t:equal({ ada.avatar.health, ada.avatar.battle }, { 88 })
  t:advance(3)
  t:equal({ troll.health, dee.count("battle") }, { 30, 0 })
  ada = t:join("ada")
  assert(ada:walk_to({ 5, 1, 5 }))
end)

dee.test("a restart in either half of a round loses and repeats nothing", function(t)
  local ada, troll = fight(t)
  t:restart()
  assert(ada:press("Attack").ok)
  t:advance(1)
  t:restart()
  t:advance(2.5)
  t:equal({ troll.health, ada.avatar.health, troll.battle.round }, { 20, 94, 2 })
  assert(ada:texts("battle_moves"))
end)

dee.test("whoever falls leaves the battle, cannot start another, and walks again once revived", function(t)
  local ada, troll = fight(t)
  ada.avatar.health = 1
  play(t, ada, "guard")
  t:equal({ ada.avatar.dead, dee.count("battle") }, { true, 0 })
  t:advance(6)
  t:equal(ada:act(troll, "challenge").reason, "You are dead.")
  ada.avatar:revive()
  t:advance(0.5)
  assert(ada:walk_to({ 5, 1, 5 }))
end)

dee.test("a gun is put away for the battle, and players cannot be made to fight each other", function(t)
  local bob = stand(t, "bob", 9, 0)
  local cy = stand(t, "cy", 9, 2)
  assert(not bob:act(cy.avatar, "challenge").ok)
  local ada, _, battle = fight(t)
  ada.avatar:equip(ada.avatar:grant("revolver"))
  t:equal(ada.avatar:gun(), nil)
  battle:destroy()
  t:equal(ada.avatar.ammo, "6 / 6")
end)

dee.test("a fighter that is destroyed mid-round ends the battle", function(t)
  local ada, troll = fight(t)
  assert(ada:press("Attack").ok)
  ada.avatar:destroy()
  t:advance(4)
  t:equal({ troll.battle, troll.health, dee.count("battle") }, { nil, 30, 0 })
end)
