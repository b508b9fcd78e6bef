local RANK = "Your rank does not allow that."

local function use(player, verb, args)
  return player:act(player.avatar, verb, args)
end

local function shows(player, text)
  return table.concat(player:texts("guild"), "\n"):find(text, 1, true) ~= nil
end

---Ada leads the Owls, and the rest are recruits.
local function owls(t, ...)
  local players = { t:join("ada") }
  assert(use(players[1], "found_guild", { title = "Night Owls" }).ok)
  for _, name in ipairs({ ... }) do
    table.insert(players, t:join(name))
    players[1].avatar.guild:enrol(players[#players].avatar)
  end
  return players[1].avatar.guild, table.unpack(players)
end

dee.test("a guild is founded, joined and talked to from its screen", function(t)
  local ada, bob, cy = t:join("ada"), t:join("bob"), t:join("cy")
  assert(use(ada, "guild").ok and ada:press("Found a guild", { title = " Night  Owls " }).ok)
  assert(ada:press("Invite", { player = "bob" }).ok)
  assert(use(bob, "guild").ok and shows(bob, "Night Owls") and bob:press("Accept").ok)
  assert(shows(ada, "bob") and shows(ada, "Recruit"))
  assert(bob:press("Send", { text = "hoot" }).ok)
  t:equal({ table.remove(ada:messages()), cy:messages() }, { "[<Night Owls>] bob: hoot", {} })
  t:equal(ada.avatar.coins, 90)
end)

dee.test("members are a team for as long as they stay", function(t)
  local _, ada, bob = owls(t, "bob")
  local cy = t:join("cy")
  t:equal({ bob:sees(ada.avatar).fields.secret, cy:sees(ada.avatar).fields.secret }, { "the password" })
  assert(use(ada, "guild_expel", { member = bob.avatar }).ok)
  t:equal({ bob:sees(ada.avatar).fields.secret, dee.team(bob.avatar) }, {})
end)

dee.test("a name must be polite, and unlike any other", function(t)
  owls(t)
  local bob = t:join("bob")
  t:equal(use(bob, "found_guild", { title = "nightÖwls" }).reason, "That name is taken.")
  for _, title in ipairs({ "", "!!!", "ab", "Damn Owls", "da mn" }) do
    assert(not use(bob, "found_guild", { title = title }).ok, title)
  end
  t:equal({ bob.avatar.coins, dee.count("guild") }, { 100, 1 })
end)

dee.test("an invitation is needed, and lapses with its sender's right to send it", function(t)
  local guild, ada, bob = owls(t, "bob")
  local cy, lapsed = t:join("cy"), "That invitation no longer holds."
  t:equal(use(cy, "guild_accept", { guild = guild }).reason, lapsed)
  t:equal(use(bob, "guild_invite", { player = "cy" }).reason, RANK)
  assert(use(ada, "guild_promote", { member = bob.avatar, rank = 3 }).ok and bob:act(cy.avatar, "recruit").ok)
  assert(use(ada, "guild_expel", { member = bob.avatar }).ok)
  t:equal(use(cy, "guild_accept", { guild = guild }).reason, lapsed)
end)

dee.test("nobody acts on an equal, or grants what they lack", function(t)
  local guild, ada, bob, cy = owls(t, "bob", "cy")
  assert(use(ada, "guild_promote", { member = bob.avatar, rank = 2 }).ok)
  t:equal(use(bob, "guild_expel", { member = ada.avatar }).reason, RANK)
  t:equal(use(bob, "guild_promote", { member = bob.avatar, rank = 1 }).reason, RANK)
  t:equal(use(bob, "guild_promote", { member = cy.avatar, rank = 2 }).reason, RANK)
  t:equal(use(bob, "guild_permit", { rank = 2, permission = "take_coins", allowed = true }).reason, RANK)
  assert(use(ada, "guild_permit", { rank = 3, permission = "take_coins", allowed = true }).ok)
  t:equal(use(bob, "guild_promote", { member = cy.avatar, rank = 3 }).reason, RANK)
  t:equal(use(bob, "guild_expel", { member = guild }).reason, "They are not in your guild.")
end)

dee.test("the bank takes from anyone, gives by rank, and is kept over a restart", function(t)
  local guild, ada, bob = owls(t, "bob")
  local helmet = bob.avatar:grant("helmet")
  bob.avatar:equip(helmet)
  assert(
    use(bob, "guild").ok and bob:drag("helmet", "The bank").ok and bob:press("Deposit", { coins = 40 }).ok
  )
  t:equal(use(bob, "guild_withdraw", { dragged = helmet }).reason, RANK)
  t:equal(use(bob, "guild_withdraw_coins", { coins = 1 }).reason, RANK)
  t:restart()
  t:equal({ guild.coins, helmet.holder, bob.avatar.worn }, { 40, guild, {} })
  assert(
    use(ada, "guild").ok and ada:drag("helmet", "Your bag").ok and ada:press("Withdraw", { coins = 15 }).ok
  )
  t:equal({ guild.coins, ada.avatar.coins, helmet.holder }, { 25, 105, ada.avatar })
  assert(shows(bob, "ada took 15 coins.") and shows(bob, "bob gave helmet."))
end)

dee.test("the bank refuses what would cheat", function(t)
  local guild, ada, bob = owls(t, "bob")
  local bag, nested = ada.avatar:grant("bag"), ada.avatar:grant("bag")
  bag:grant("apple")
  nested:grant("heirloom")
  t:equal(use(ada, "guild_deposit", { dragged = bag }).reason, "Empty it first.")
  t:equal(use(ada, "guild_deposit", { dragged = nested }).reason, "You cannot part with that.")
  for _, verb in ipairs({ "guild_deposit", "guild_withdraw" }) do
    t:equal(use(ada, verb, { dragged = bob.avatar:grant("helmet") }).reason, "That is not there.")
  end
  for _, coins in ipairs({ -5, 0, 0.5, 91, math.maxinteger }) do
    assert(not use(ada, "guild_deposit_coins", { coins = coins }).ok)
    assert(not use(ada, "guild_withdraw_coins", { coins = coins }).ok)
  end
  guild.coins, ada.avatar.coins = 5, math.maxinteger - 1
  t:equal(use(ada, "guild_withdraw_coins", { coins = 5 }).reason, "There is no room for so many coins.")
  ada.avatar:grant("helmet")
  t:equal(
    use(ada, "guild_withdraw", { dragged = guild:grant("apple") }).reason,
    "There is no room for: apple."
  )
  ada.avatar.asleep = true
  t:equal(use(ada, "guild_withdraw_coins", { coins = 1 }).reason, "You are asleep.")
end)

dee.test("a leader who leaves, or is destroyed, is followed by the highest of the rest", function(t)
  local guild, ada, bob, cy = owls(t, "bob", "cy")
  assert(use(ada, "guild_promote", { member = cy.avatar, rank = 3 }).ok and use(ada, "guild_leave").ok)
  t:equal({ cy.avatar.guild_rank, bob.avatar.guild_rank }, { 1, 4 })
  assert(use(cy, "guild_deposit_coins", { coins = 7 }).ok and use(bob, "guild").ok)
  cy.avatar:destroy()
  t:equal({ guild.members, bob.avatar.guild_rank }, { { bob.avatar }, 1 })
  assert(shows(bob, "Someone gave 7 coins."))
end)

dee.test("the last to leave empties the bank, and frees the name", function(t)
  local guild, ada = owls(t)
  local apple = guild:grant("apple")
  assert(use(ada, "guild_deposit_coins", { coins = 50 }).ok)
  t:equal(use(ada, "guild_leave").reason, "Empty the bank first.")
  assert(use(ada, "guild_withdraw", { dragged = apple }).ok and use(ada, "guild_leave").ok)
  t:equal({ guild:exists(), ada.avatar.coins }, { false, 90 })
  assert(use(ada, "found_guild", { title = "Night Owls" }).ok)
end)

dee.test("a guild that the rules destroy leaves its bank to its leader", function(t)
  local guild, ada, bob = owls(t, "bob")
  guild.coins = 5
  guild:grant("apple", 2)
  assert(use(ada, "guild_promote", { member = bob.avatar, rank = 1 }).ok)
  guild:destroy()
  t:equal({ bob.avatar.coins, bob.avatar:count_of("apple"), ada.avatar.guild, bob.avatar.guild }, { 105, 2 })
end)
