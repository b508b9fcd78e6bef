local function approved(t, name)
  local player = t:join(name)
  dee.account(player.avatar):approve_name(true)
  return player
end

local function last_line(player)
  local lines = player:messages()
  return lines[#lines]
end

local function befriend(ada, bob)
  assert(ada:act(bob.avatar, "befriend").ok)
  assert(bob:choose("Yes").ok)
end

local function code_of(player)
  assert(player:act(player.avatar, "friends").ok)
  assert(player:press("Make a code").ok)
  return player:panel().rows[#player:panel().rows].text:match("%w+$")
end

local function enter(player, code)
  return player:act(player.avatar, "enter_code", { code = code })
end

local function whisper(player, to)
  return player:act(player.avatar, "whisper", { to = to, text = "psst" })
end

dee.test("friendship takes two", function(t)
  local ada, bob, cy = approved(t, "ada"), approved(t, "bob"), approved(t, "cy")
  assert(ada:act(cy.avatar, "befriend").ok)
  assert(cy:choose("No").ok)
  befriend(ada, bob)
  t:equal({ ada.avatar:list_friends(), bob.avatar:list_friends() }, { { bob.avatar }, { ada.avatar } })
end)

dee.test("friends see each other come and go", function(t)
  local ada, bob = approved(t, "ada"), approved(t, "bob")
  befriend(ada, bob)
  bob:quit()
  t:equal(last_line(ada), "bob has gone offline.")
  assert(ada:act(ada.avatar, "friends").ok)
  t:equal(ada:panel().rows[1].detail, "offline")
  t:join("bob")
  t:equal(last_line(ada), "bob is online.")
end)

dee.test("only a code unlocks typing, and unfriending locks it again", function(t)
  local ada, bob = approved(t, "ada"), approved(t, "bob")
  befriend(ada, bob)
  assert(not whisper(ada, "bob").ok)
  local code = code_of(ada)
  assert(enter(bob, (" %s-%s"):format(code:sub(1, 4), code:sub(5)):lower()).ok)
  assert(whisper(ada, "bob").ok and whisper(bob, "ada").ok)
  approved(t, "cy")
  t:equal(whisper(ada, "cy").reason, "You need a friend code to type to them.")
  assert(bob:press("Unfriend").ok)
  assert(not whisper(ada, "bob").ok)
end)

dee.test("a code works once, and not for its maker", function(t)
  local ada, bob, cy = t:join("ada"), t:join("bob"), t:join("cy")
  local code = code_of(ada)
  t:equal(bob:sees(ada.avatar).fields.code, nil)
  assert(not enter(ada, code).ok)
  assert(enter(bob, code).ok)
  t:equal(enter(cy, code).reason, "That code is wrong, used or too old.")
end)

dee.test("codes cannot be guessed at speed", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  local code = code_of(ada)
  for _ = 1, 5 do
    t:equal(enter(bob, "BBBBBBBB").reason, "That code is wrong, used or too old.")
  end
  t:equal(enter(bob, code).reason, "Too many wrong codes. Try again in a minute.")
  t:advance(60)
  assert(enter(bob, code).ok)
end)

dee.test("parting and making up again is no new deed", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  for _ = 1, 2 do
    assert(enter(bob, code_of(ada)).ok and bob:press("Unfriend").ok)
  end
  t:equal(ada.avatar.befriended, 1)
end)

dee.test("a muted player cannot pester others by asking, or by coming and going", function(t)
  local ada, bob, cy = t:join("ada"), t:join("bob"), t:join("cy")
  befriend(ada, bob)
  dee.account(ada.avatar):mute(600)
  t:equal(ada:act(cy.avatar, "befriend").reason, "You are muted.")
  local heard = #bob:messages()
  ada:quit()
  t:join("ada")
  t:equal(#bob:messages(), heard)
end)

dee.test("a friend's buttons do not give away a hidden name", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  assert(enter(bob, code_of(ada)).ok)
  local args = bob:panel().rows[1].buttons[2].args
  t:equal(args, { to = "Guest " .. ada.avatar.id })
  assert(whisper(bob, args.to).ok)
end)

dee.test("a code expires, even while its maker is away", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  t:equal(ada.avatar.code_lasts, 48 * 3600)
  ada.avatar.code_lasts, bob.avatar.code_lasts = 10, 10
  local first, second = code_of(ada), code_of(bob)
  ada:quit()
  bob:quit()
  t:restart()
  t:advance(8)
  local cy = t:join("cy")
  assert(enter(cy, first).ok)
  t:advance(2)
  assert(not enter(cy, second).ok)
end)

dee.test("a visit reaches a friend in another world, and nobody else", function(t)
  local ada, bob, cy = t:join("ada"), t:join("bob"), t:join("cy")
  befriend(ada, bob)
  bob.avatar.body:move_to({ at = { 300, 1, 0 }, world = "island" })
  t:advance(1)
  assert(not cy:act(cy.avatar, "visit", { friend = bob.avatar }).ok)
  assert(ada:act(ada.avatar, "friends").ok and ada:press("Visit").ok)
  t:advance(1)
  t:equal(ada.avatar.world.name, "island")
  t:near(t:body(ada.avatar).position, { 300, 1, 0 }, 2)
end)

dee.test("a name is hidden until a moderator approves it", function(t)
  local ada, mo = t:join("ada"), t:join("mo")
  dee.account(mo.avatar):set_role("moderator")
  local alias = "Guest " .. ada.avatar.id
  assert(ada:act(ada.avatar, "say_phrase", { phrase = "hello" }).ok)
  t:equal({ last_line(mo), mo:sees(ada.avatar).look.label }, { alias .. ": Hello!", alias })
  assert(mo:act(mo.avatar, "moderate").ok and mo:press("Approve").ok)
  assert(ada:act(ada.avatar, "say_phrase", { phrase = "thanks" }).ok)
  t:equal(last_line(mo), "ada: Thank you!")
end)
