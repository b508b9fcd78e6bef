local function two_sides(t)
  local ada, bob, flag = t:join("ada"), t:join("bob"), dee.find("flag")
  dee.team(dee.player("ada"), "red")
  dee.team(dee.player("bob"), "blue")
  dee.team(flag, "red")
  t:advance(0.3)
  return ada, bob, flag
end

dee.test("only team-mates see a team's fields, as they come and go", function(t)
  local ada, bob, flag = two_sides(t)
  t:equal(ada:sees(flag).fields.plan, { "wait" })
  t:equal(bob:sees(flag).fields.plan, nil)
  t:equal(bob:sees(dee.player("ada")).fields.role, nil)

  dee.team(dee.player("ada"), false)
  dee.team(dee.player("bob"), "red")
  flag.plan[2] = "run"
  t:restart()
  t:advance(0.5)
  t:equal(ada:sees(flag).fields.plan, nil)
  t:equal(bob:sees(flag).fields.plan, { "wait", "run" })
end)

dee.test("edits keep every copy of a table true", function(t)
  local ada, bob, flag = two_sides(t)
  for step = 1, 60 do
    for _, list in ipairs({ flag.scores, flag.plan }) do
      table.insert(list, dee.random(#list + 1), { n = step })
      if step % 3 == 0 then
        table.remove(list, dee.random(#list))
      end
    end
    t:advance(0.02)
  end
  t:advance(0.3)
  t:equal(ada:sees(flag).fields.plan, flag.plan)
  t:equal(bob:sees(flag).fields.plan, nil)
  for _, player in ipairs({ ada, bob, t:join("cy") }) do
    t:advance(0.3)
    t:equal(player:sees(flag).fields.scores, flag.scores)
  end
end)
