local support = require("tests.lib.support")
local done, heard, last_line, make, use =
  support.done, support.heard, support.last_line, support.make, support.use

dee.test("a box is made on its maker's plot, and nowhere else", function(t)
  local ada, cy = support.neighbours(t), t:join("cy")
  local box = make(ada, "Box", nil, { at = { 3, 0, -4 } })
  t:near(t:body(box).position, { 3, 0.25, -4 }, 0.001)
  t:equal(cy:sees(box).look.label, "(object) Box")
  for _, at in ipairs({ { -1, 0, -4 }, { 3, 0, 0 }, { 3, 50, -4 } }) do
    t:equal(ada:act(ada.avatar, "create", { name = "Box", at = at }).reason, "That is outside the plot.")
  end
  t:equal(cy:act(cy.avatar, "create", { name = "Box", at = { 3, 0, -5 } }).reason, "You have no plot.")
  t:equal(ada:act(ada.avatar, "create", { name = " ", at = { 3, 0, -5 } }).reason, "Give it a name.")
  ada.avatar.max_creations = 1
  assert(ada:act(ada.avatar, "create", { name = "Box", at = { 3, 0, -5 } }).reason:find("quota"))
  t:equal(dee.count("Creation"), 1)
end)

dee.test("a script counts its visitors, across a restart in the middle of a call", function(t)
  local ada, bob = support.neighbours(t)
  local greeter = make(ada, "Greeter", support.GREETER)
  done(bob:act(greeter, "use"))
  t:equal(last_line(bob), "(object) Greeter: Hello, bob. You are number 1.")
  greeter:use(bob.avatar)
  t:restart()
  t:advance(2)
  use(t, ada, greeter)
  t:equal(last_line(bob), "(object) Greeter: Hello, ada. You are number 3.")
end)

dee.test("a script that does not compile is refused at its line, and the old one stays", function(t)
  local ada, bob = support.neighbours(t)
  local greeter = make(ada, "Greeter", support.GREETER)
  local reason = ada:act(greeter, "program", { source = "local a = 1\n\nlocal = 2" }).reason
  t:equal(reason, "line 3: <name> expected near '='")
  assert(not ada:act(greeter, "program", { source = "return " .. ("("):rep(1000) }).ok)
  assert(not ada:act(greeter, "program", { source = "\27Lua" }).ok)
  t:equal(bob:act(greeter, "program", { source = "" }).reason, "It is not yours.")
  t:equal(greeter.source, support.GREETER)
end)

dee.test("the editor saves a script, and shows what it prints and where it fails", function(t)
  local ada = support.neighbours(t)
  done(ada:act(ada.avatar, "workshop"))
  done(ada:press("Create", { name = "Box", at = { 0.5, 0, -2 } }))
  done(ada:press("Edit"))
  local source = "function on_use(me)\n  print('so far', 1)\n  me.state.n = 1\n  me:say({})\nend"
  done(ada:press("Save and run", { source = source }))
  local box = support.newest(ada)
  use(t, ada, box)
  t:equal(box.log, { "so far 1", "line 4: what is said must be text" })
  t:equal({ box.state, box.paused }, { {} })
  assert(table.concat(ada:texts("creation_editor"), "|"):find("Running|line 4: what is said", 1, true))
  done(ada:press("Restyle", { name = "Lamp", color = "#ff8800", light = "#fff" }))
  t:equal({ ada:sees(box).look.color, ada:sees(box).look.label }, { "#ff8800", "(object) Lamp" })
  t:equal(ada:act(box, "restyle", { color = "#0000" }).reason, "Write a colour like this: #ff8800")
end)

dee.test("timers outlast a restart, and sleep while nobody is there", function(t)
  local ada, bob = support.neighbours(t)
  local clock = make(
    ada,
    "Clock",
    [[function on_start(me) me:every(2, "tick") me:after(3, "once") end
      function on_timer(me, name) me.state[name] = (me.state[name] or 0) + 1 end]]
  )
  t:advance(1)
  t:restart()
  t:advance(5.5)
  t:equal(clock.state, { tick = 3, once = 1 })
  ada:quit()
  t:advance(10)
  t:equal(clock.state.tick, 3)
  assert(bob:walk_to({ 2, 1, -3 }))
  t:advance(0.5)
  t:equal(clock.state.tick, 4)
end)

dee.test("timers that find the queue full wait for room, and then fire once", function(t)
  local ada = support.neighbours(t)
  local ALARM = [[function on_start(me) for i = 1, 8 do me:after(2, i) end end
    function on_timer(me) me.state.rung = (me.state.rung or 0) + 1 end]]
  for index = 1, 12 do
    local alarm = ada.avatar:make_creation("creation", "Alarm")
    alarm:stand_on(dee.find("east"), { index / 2, 0, -5 })
    alarm:install(ALARM)
  end
  t:advance(1)
  for _, alarm in ipairs(ada.avatar:creations()) do
    for _, timer in pairs(alarm.timers) do
      timer.due = dee.now()
    end
    alarm:ring()
  end
  t:equal(#dee.where("Creation", "waits_for", ada.avatar.script_queue), 4)
  t:advance(1)
  for _, alarm in ipairs(ada.avatar:creations()) do
    t:equal({ alarm.state.rung, alarm.timers }, { 8, {} })
  end
end)

dee.test("objects message their owner's others, and nobody else's", function(t)
  local ada, bob = support.neighbours(t)
  local BELL = "function on_message(me, note, from) me.state = { note = note.pitch, from = from } end"
  local own, neighbours = make(ada, "Bell", BELL, { at = { 5, 0, -5 } }), make(bob, "Bell", BELL)
  use(t, ada, make(ada, "Rope", "function on_use(me) me:send('Bell', { pitch = 3 }) end"))
  t:equal({ own.state, neighbours.state }, { { note = 3, from = "Rope" }, {} })
end)

dee.test("the door opens for its guests, and shuts again", function(t)
  local ada, bob = support.neighbours(t)
  local cy, door =
    t:join("cy"), make(ada, "Door", support.example("Door with a guest list"), { shape = "door" })
  use(t, cy, door)
  t:equal(last_line(cy), "(object) Door: Sorry, cy. You are not on the list.")
  t:near(t:body(door).position.y, 1.05, 0.001)
  use(t, bob, door)
  t:near(t:body(door).position.y, 3.75, 0.001)
  assert(bob:walk_to({ 0.5, 1, -2 }))
  t:advance(5)
  t:near(t:body(door).position.y, 3.75, 0.001)
  assert(bob:walk_to({ 0.5, 1, -4 }))
  t:advance(9)
  t:near(t:body(door).position.y, 1.05, 0.001)
  t:equal(door.timers, {})
end)

dee.test("the pet greets and hears only those on its plot, and draws a cat", function(t)
  local ada, bob = support.neighbours(t)
  local pet = make(ada, "Rex", support.example("Pet"), { at = { 8, 0, -9 } })
  assert(bob:walk_to({ -0.05, 1, -4 }))
  done(bob:act(bob.avatar, "say", { text = "Here, Rex!" }))
  t:advance(0.3)
  t:near(t:body(pet).position, { 8, 0.25, -9 }, 0.001)
  t:equal(heard(bob, "Woof"), 0)

  assert(bob:walk_to({ 7, 1, -4 }))
  t:equal(heard(bob, "Woof, bob!"), 1)
  done(bob:act(bob.avatar, "whisper", { to = "ada", text = "Rex" }))
  t:advance(0.3)
  t:near(t:body(pet).position, { 8, 0.25, -9 }, 0.001)
  done(bob:act(bob.avatar, "say", { text = "Here, Rex!" }))
  t:advance(0.3)
  t:near(t:body(pet).position, { 6, 0.25, -4 }, 0.2)

  dee.spawn("cat", { at = { 4, 0.3, 2 } })
  t:advance(4)
  t:equal(heard(bob, "Purr."), 1)
end)

dee.test("the quiz asks its questions under its own label", function(t)
  local ada, bob = support.neighbours(t)
  local quiz = make(ada, "Quiz")
  done(ada:act(quiz, "edit"))
  done(ada:press("Quiz"))
  use(t, bob, quiz)
  t:equal(bob:dialog().title, "(object) Quiz")
  done(bob:choose("6"))
  t:equal(last_line(bob), "(object) Quiz whispers: Not quite. Try again!")
  use(t, bob, quiz)
  done(bob:choose("8"))
  done(bob:choose("The Sun"))
  t:equal(last_line(ada), "(object) Quiz: bob is winner number 1!")
end)
