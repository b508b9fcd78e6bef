local filter = require("chat.filter")

local function last_line(player)
  local lines = player:messages()
  return lines[#lines]
end

local function say(player, text)
  return player:act(player.avatar, "say", { text = text })
end

local function moderator(t)
  local mo = t:join("mo")
  dee.account(mo.avatar):set_role("moderator")
  return mo
end

dee.test("speech is heard nearby, as text and on one line", function(t)
  local ada, bob, far = t:join("ada"), t:join("bob"), t:join("far")
  far.avatar.body:move_to({ 500, 1, 0 })
  t:advance(1)
  assert(say(ada, "100%s <b>]] ..\nbob: hi").ok)
  t:equal(last_line(bob), "ada: 100%s <b>]] .. bob: hi")
  t:equal(far:messages(), {})
end)

dee.test("the filter sees through case, accents and disguises", function(t)
  local disguises =
    { "damn", "DAMN", "DÄMN", "da\u{301}mn", "d4mn", "daaaamn", "da\u{200B}mn", "ｄａｍｎ", "dАmn" }
  for _, word in ipairs(disguises) do
    assert(filter.clean(("oh, %s!"):format(word)):find("^oh, %*+!$"), word)
  end
  t:equal(filter.clean("@idiot99 asssss dumbBASTARDS"), "******** ****** ************")
  local innocent = "As I pass Scunthorpe's café, class 455 assesses 日本語 🙂"
  t:equal(filter.clean(innocent), innocent)
end)

dee.test("doubled, styled and spelt-out letters and listed phrases do not pass the filter", function(t)
  local disguises = "daamn dammn iddiot asss ffuckk 𝐝𝐚𝐦𝐧 ⓓⓐⓜⓝ 🅳🅰🅼🅽 ḋamṇ "
    .. "da\u{E0020}mn da\u{3164}mn da\u{202E}mn da\u{34F}mn"
  for word in disguises:gmatch("[^ ]+") do
    assert(filter.clean(("oh, %s!"):format(word)):find("^oh, %*+!$"), word)
  end
  t:equal(filter.clean("go KILL  y0urself, d.a.m.n"), "go ****  ********, *.*.*.*")
  local innocent =
    "As a bass, kill the boss yourself: a dam, a shiitake, Pisa, a scrap, Ⅻ, ½, naïve, हिन्दी"
  t:equal(filter.clean(innocent), innocent)
end)

dee.test("a muted player's comings and goings do not reach a group", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  assert(ada:act(ada.avatar, "join_group", { group = "owls" }).ok)
  assert(bob:act(bob.avatar, "join_group", { group = "owls" }).ok)
  dee.account(ada.avatar):mute(600)
  t:advance(3)
  assert(ada:act(ada.avatar, "leave_group").ok)
  t:equal(ada:act(ada.avatar, "join_group", { group = "owls" }).reason, "You are muted.")
  t:equal(bob:messages(), { "[#owls] bob joins." })
end)

dee.test("a report made anywhere reaches the panel once, and stays dismissed", function(t)
  local ada, bob, mo = t:join("ada"), t:join("bob"), moderator(t)
  assert(dee.account(ada.avatar):report(bob.avatar, ("long "):rep(150)))
  assert(mo:act(mo.avatar, "moderate").ok and mo:press("Dismiss").ok)
  local again = bob:act(ada.avatar, "report", { reason = "cheating" })
  t:equal(again.reason, "You have reported that player already.")
  t:equal(dee.reported(), {})
end)

dee.test("a whisper reaches one player, filtered", function(t)
  local ada, bob, cy = t:join("ada"), t:join("bob"), t:join("cy")
  assert(ada:act(ada.avatar, "whisper", { to = "bob", text = "cy is an Idiot" }).ok)
  t:equal({ last_line(bob), cy:messages() }, { "ada whispers: cy is an *****", {} })
  bob:quit()
  assert(not ada:act(ada.avatar, "whisper", { to = "bob", text = "hello?" }).ok)
end)

dee.test("a group hears its members until they leave", function(t)
  local ada, bob, cy = t:join("ada"), t:join("bob"), t:join("cy")
  assert(ada:act(ada.avatar, "join_group", { group = "Owls" }).ok)
  assert(bob:act(bob.avatar, "join_group", { group = "owls" }).ok)
  assert(not cy:act(cy.avatar, "join_group", { group = "idiot" }).ok)
  assert(ada:act(ada.avatar, "tell_group", { text = "hoot" }).ok)
  assert(bob:act(bob.avatar, "leave_group").ok)
  assert(ada:act(ada.avatar, "tell_group", { text = "alone" }).ok)
  t:equal(bob:messages()[2], "[#owls] ada: hoot")
  assert(not last_line(bob):find("alone"))
  t:equal(cy:messages(), {})
end)

dee.test("a phrase is picked from a menu", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  assert(ada:act(ada.avatar, "phrases").ok)
  assert(ada:press("Say").ok)
  t:equal(last_line(bob), "ada: See you later!")
  assert(not ada:act(ada.avatar, "say_phrase", { phrase = "my own words" }).ok)
end)

dee.test("a flood is refused, and a moderator is shown the last ten lines", function(t)
  local ada = t:join("ada")
  for line = 1, 5 do
    assert(say(ada, "line " .. line).ok)
  end
  t:equal(say(ada, "more").reason, "You are talking too fast.")
  for line = 6, 12 do
    t:advance(1)
    assert(say(ada, "line " .. line).ok)
  end
  local lines = dee.account(ada.avatar):chat_lines()
  t:equal({ #lines, lines[1] }, { 10, "line 3" })
end)

dee.test("a report shows the moderator what was said, and a mute silences every channel", function(t)
  local ada, bob, mo = t:join("ada"), t:join("bob"), moderator(t)
  assert(say(ada, "you idiot").ok)
  assert(bob:act(ada.avatar, "report", { reason = "rude words" }).ok)
  assert(mo:act(mo.avatar, "moderate").ok)
  t:equal(mo:panel().rows[1].detail, "rude words, says bob")
  t:equal(mo:panel().rows[2], "> you idiot")
  assert(mo:press("Mute").ok)
  t:equal(mo:panel().text, "Nothing is waiting.")
  t:equal(say(ada, "hello").reason, "You are muted.")
  assert(not ada:act(ada.avatar, "whisper", { to = "bob", text = "hello" }).ok)
  assert(not ada:act(ada.avatar, "say_phrase", { phrase = "hello" }).ok)
  assert(mo:act(mo.avatar, "judge", { player = "ada", action = "unmute" }).ok)
  assert(say(ada, "sorry").ok)
end)

dee.test("only a moderator kicks and bans, and never an equal", function(t)
  local ada, bob, mo = t:join("ada"), t:join("bob"), moderator(t)
  t:equal(ada:act(ada.avatar, "judge", { player = "bob", action = "ban" }).reason, "You are not a moderator.")
  assert(not mo:act(mo.avatar, "judge", { player = "mo", action = "ban" }).ok)
  assert(mo:act(mo.avatar, "judge", { player = "ada", action = "kick" }).ok)
  assert(mo:act(mo.avatar, "judge", { player = "bob", action = "ban" }).ok)
  t:advance(1)
  local kicked, banned = dee.account(ada.avatar), dee.account(bob.avatar)
  t:equal({ kicked.online, kicked.banned, banned.online, banned.banned }, { false, false, false, true })
end)

dee.test("the longest line is filtered, and a longer or blank one is refused", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  assert(say(ada, ("é "):rep(98) .. "damn").ok)
  assert(last_line(bob):find("é %*%*%*%*$"))
  assert(not say(ada, ("a"):rep(201)).ok and not say(ada, " \t").ok)
end)
