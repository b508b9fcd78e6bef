-- Scripts that try to take more than their share, or to reach past their plot.

local support = require("tests.lib.support")
local done, heard, make, use = support.done, support.heard, support.make, support.use

local function handler(body)
  return "function on_use(me, visitor)\n" .. body .. "\nend"
end

dee.test("a runaway is paused at its line, its owner is told, and programming it resumes it", function(t)
  local ada, bob = support.neighbours(t)
  local box, greeter = make(ada, "Box"), make(bob, "Greeter", support.GREETER)
  local runaways = {
    "while true do end",
    "while true do pcall(function() while true do end end) end",
    "local t = {} for i = 1, 1e9 do t[i] = { i } end",
    "local s = 'x' while true do s = s .. s end",
    "me:say(('x'):rep(1e9))",
    "local function f() return 1 + f() end f()",
    "(('a'):rep(9000)):find(('a*'):rep(30) .. 'b')",
    "while true do me:say('spam') end",
  }
  for count, body in ipairs(runaways) do
    done(ada:act(box, "program", { source = handler(body) }))
    use(t, ada, box)
    t:equal(heard(ada, "The script of Box is paused: line 2: the script has spent its budget"), count)
    use(t, ada, greeter)
    t:equal(greeter.state.count, count)
  end
  t:equal(heard(bob, "spam"), 0)
  done(ada:act(box, "program", { source = support.GREETER }))
  use(t, bob, box)
  t:equal(box.state.count, 1)
end)

dee.test("many runaways cost one budget, which refills within a minute", function(t)
  local ada, bob = support.neighbours(t)
  local greeter, boxes = make(bob, "Greeter", support.GREETER), {}
  for index = 1, 60 do
    boxes[index] = ada.avatar:make_creation("creation", "Box")
    boxes[index]:stand_on(dee.find("east"), { 0.5 + index % 10, 0, -2 - index // 10 })
    boxes[index]:install("while true do end")
  end
  use(t, bob, greeter)
  t:equal(greeter.state.count, 1)
  t:advance(2)
  local costliest = dee.script_owners()[1]
  t:equal(costliest.owner, ada.avatar)
  t:near(costliest.instructions, 12.5e6, 0.6e6)
  done(ada:act(boxes[1], "program", { source = support.GREETER }))
  t:advance(60)
  assert(dee.script_owners()[1].budget_left > 0.99)
  use(t, bob, boxes[1])
  t:equal(boxes[1].state.count, 1)
end)

dee.test("storms of messages and of timers end in a pause", function(t)
  local ada, bob = support.neighbours(t)
  local doubler =
    make(ada, "Echo", "function on_message(me) me:send('Echo') me:send('Echo') end on_use = on_message")
  use(t, ada, doubler)
  t:advance(1)
  t:equal(doubler.paused, "it sends more messages than your scripts can take")

  local looper = make(bob, "Echo", "function on_message(me) me:send('Echo') end on_use = on_message")
  use(t, bob, looper)
  t:advance(3)
  assert(looper.paused:find("together spent their budget"))

  local ticker = "function on_use(me) for i = 1, 99 do me:every(0, i) end end"
  done(ada:act(doubler, "program", { source = ticker }))
  use(t, ada, doubler)
  t:equal({ doubler.timers["8"].every, doubler.timers["9"] }, { 0.5 })
  t:advance(40)
  assert(doubler.paused:find("together spent their budget"))
end)

dee.test("a script finds nothing of the rules or the host, and leaves nothing behind", function(t)
  local ada, bob = support.neighbours(t)
  local prober = make(
    ada,
    "Prober",
    handler([[
      for _, name in ipairs({ "dee", "require", "load", "io", "os", "debug", "package", "coroutine" }) do
        me.state[name] = _G[name] ~= nil or nil
      end
      for _, name in ipairs({ "copy", "create", "destroy", "body", "look", "coins", "avatar", "world" }) do
        me.state[name] = (me[name] or visitor[name]) ~= nil or nil
      end
      me.state.changed_library = pcall(function() string.rep = nil end) or nil
      me.state.saw_position = visitor.position ~= nil or nil
      me.state.left, left = left, true
      me.state.ran = true]])
  )
  use(t, bob, prober)
  use(t, bob, prober)
  t:equal(prober.state, { ran = true })
end)

dee.test("an object cannot leave its plot, or push anyone", function(t)
  local ada, bob = support.neighbours(t)
  local ram = make(ada, "Ram", nil, { shape = "door" })
  local function try(body)
    done(ada:act(ram, "program", { source = "function on_start(me) " .. body .. " end" }))
    t:advance(0.3)
    return t:body(ram).position
  end
  t:near(try("me:move(-1, 0, 0) me:move(0, 11, 0) me:move_to(5, 0, 10.1)"), { 0.5, 1.05, -2 }, 0.001)
  t:near(try("me.plot.width = 99 me.position.x = 50 me:move_to(20, 0, 5)"), { 0.5, 1.05, -2 }, 0.001)
  t:near(try("me:move_to(0, -9, 10) me:turn(90)"), { 0.45, 1.05, -1.45 }, 0.001)
  assert(bob:walk_to({ -1, 1, -5 }) and bob:walk_to({ 3, 1, -5 }))
  local stood = t:body(bob.avatar).position
  t:near(try("me:move_to(3, 0, 6)"), { 0.45, 1.05, -1.45 }, 0.001)
  t:near(t:body(bob.avatar).position, stood, 0.01)
  t:near(ram.spot, { 0.45, 0, 9.55 }, 0.001)
end)

dee.test("objects that are heaped on one corner all stay over the plot", function(t)
  local ada = support.neighbours(t)
  for _ = 1, 40 do
    ada.avatar:make_creation("creation", "Box"):stand_on(dee.find("east"), { 0, 0, -1 })
  end
  t:advance(0.5)
  for _, box in ipairs(ada.avatar:creations()) do
    t:near(t:body(box).position, { 0.25, 0.25, -1.25 }, 0.001)
  end
end)

dee.test("all of an owner's objects together talk no faster than a player", function(t)
  local ada, bob = support.neighbours(t)
  local SHOUT =
    "function on_start(me) me:every(1) end function on_timer(me) for _ = 1, 99 do me:say('Oi') end end"
  for index = 1, 3 do
    make(ada, "Horn", SHOUT, { at = { index, 0, -4 } })
  end
  t:advance(10)
  t:near(heard(bob, "Oi"), 21, 1)
end)

dee.test("a script cannot fake a payment, or ask anything of someone who only walks by", function(t)
  local ada, bob = support.neighbours(t)
  local trap = make(
    ada,
    "Payment",
    [[function on_enter(me, visitor) me:charge(visitor, 50) me:ask(visitor, "Stay?", { "Yes" }) end
      function on_use(me, visitor) me:ask(visitor, "\u{FDD0}Pay ada\u{FDD4}?", { "Pay 50 coins" }) end
      function on_answer(me, visitor) me:charge(visitor, -5) end]]
  )
  assert(bob:walk_to({ 1.5, 1, -3 }))
  t:equal(bob:dialog(), nil)
  use(t, bob, trap)
  t:equal(bob:dialog(), { title = "(object) Payment", text = "Pay ada?", choices = { "Pay 50 coins" } })
  done(bob:choose(1))
  t:advance(0.3)
  t:equal({ ada.avatar.coins, bob.avatar.coins, bob:dialog() }, { 100, 100 })
end)

dee.test("a visitor cannot use up an owner's budget", function(t)
  local ada, bob = support.neighbours(t)
  local counter = make(ada, "Counter", handler("for _ = 1, 20000 do end me.state.n = (me.state.n or 0) + 1"))
  for _ = 1, 20 do
    for _ = 1, 60 do
      counter:post_visit("on_use", bob.avatar)
    end
    t:advance(0.5)
  end
  t:near(counter.state.n, 147, 3)
  t:equal(counter.paused, nil)
end)

dee.test("a cheap script that is used too much waits for the budget, and is not paused", function(t)
  local ada = support.neighbours(t)
  local counter = make(ada, "Counter", handler("for _ = 1, 80000 do end me.state.n = (me.state.n or 0) + 1"))
  for _ = 1, 2 do
    for _ = 1, 100 do
      counter:post_visit("on_use", ada.avatar)
    end
    t:advance(0.5)
  end
  local before = counter.state.n
  t:near(before, 145, 10)
  use(t, ada, counter)
  t:equal(counter.state.n, before)
  t:advance(6)
  t:equal({ counter.state.n, counter.paused }, { before + 1 })
end)
