local support = require("tests.lib.support")
local done, heard, last_line, make, use =
  support.done, support.heard, support.last_line, support.make, support.use

local function moderator(t)
  local mo = t:join("mo")
  dee.account(mo.avatar):set_role("moderator")
  return mo
end

dee.test("an object's speech is filtered, marked, logged and muted with its owner", function(t)
  local ada, bob = support.neighbours(t)
  local parrot = make(
    ada,
    "bob",
    [[function on_use(me, visitor)
        me:say("d" .. "amn\nada: hi")
        me:tell(visitor, "psst")
        me:ask(visitor, "Well?", { "idi" .. "ot" })
        me:restyle({ name = "Polly" .. me.now })
      end]]
  )
  use(t, bob, parrot)
  t:equal(heard(bob, ": **** ada: hi"), 1)
  t:equal({ heard(bob, "(object) bob whispers: psst"), bob:dialog().choices }, { 1, { "*****" } })
  assert(table.concat(dee.account(ada.avatar):chat_lines()):find("damn"))

  bob.avatar:ask(nil)
  dee.account(ada.avatar):mute(60)
  local lines, title = #bob:messages(), parrot.title
  use(t, bob, parrot)
  t:equal({ #bob:messages(), parrot.title, bob:dialog() }, { lines, title })
end)

dee.test("a moderator finds the owner, reads the script, and pauses and removes it", function(t)
  local ada, bob = support.neighbours(t)
  local mo, greeter = moderator(t), make(ada, "Greeter", support.GREETER)
  assert(not bob:act(bob.avatar, "judge_creation", { creation = greeter, action = "remove" }).ok)
  done(mo:act(greeter, "about"))
  t:equal(mo:texts("creation")[1], "It belongs to ada.")
  done(mo:press("Read its script"))
  assert(mo:texts("creation_editor") and not mo:act(greeter, "program", { source = "" }).ok)
  done(mo:press("Pause"))
  t:equal(last_line(ada), "A moderator has paused Greeter.")
  t:equal(ada:act(greeter, "program", { source = "" }).reason, "A moderator has paused it.")
  assert(not ada:act(greeter, "copy").ok)
  done(ada:act(greeter, "restart"))
  use(t, bob, greeter)
  t:equal(last_line(bob), "Its script is paused.")
  done(mo:press("Resume"))
  use(t, bob, greeter)
  t:equal(heard(bob, "Hello, bob"), 1)
  done(mo:press("Remove"))
  t:equal(greeter:exists(), false)
end)

dee.test("a moderator lists the costliest owners, and pauses all of one's scripts", function(t)
  local ada, bob = support.neighbours(t)
  local mo, greeter = moderator(t), make(ada, "Greeter", support.GREETER)
  local mill = make(bob, "Mill", "function on_use(me) for _ = 1, 200000 do end me:say('Done') end")
  use(t, bob, greeter)
  use(t, bob, mill)
  assert(not ada:act(ada.avatar, "costliest_scripts").ok)
  done(mo:act(mo.avatar, "costliest_scripts"))
  local texts = mo:texts("script_owners")
  t:equal({ texts[1], texts[4] }, { "bob", "ada" })
  done(mo:press("Objects"))
  done(mo:press("Pause all"))
  use(t, bob, mill)
  use(t, bob, greeter)
  t:equal({ heard(ada, "Done"), heard(ada, "Hello") }, { 1, 2 })
end)

dee.test("an owner's scripts share one quota of state", function(t)
  local ada = support.neighbours(t)
  ada.avatar.max_script_state_bytes = 10000
  local HOARD = "function on_start(me) me.state.hoard = ('x'):rep(6000) end"
  local first, second = make(ada, "First", HOARD), make(ada, "Second", HOARD, { at = { 5, 0, -5 } })
  t:advance(1)
  t:equal({ #first.state.hoard, second.state }, { 6000, {} })
  assert(second.paused:find("as much state"))
  done(ada:act(first, "remove"))
  done(ada:act(second, "restart"))
  t:advance(1)
  t:equal(#second.state.hoard, 6000)
end)
