-- The same game is played under kills by the `simulated` test `games::trade`.

dee.test("random deals conserve every coin and item, and the audit would notice if they did not", function(t)
  local players, counter, done = { t:join("ada"), t:join("bob"), t:join("cy") }, dee.find("counter"), {}
  for turn = 1, 300 do
    local player = players[dee.random(#players)]
    local deal, args = counter:suggest(player.avatar), {}
    for index = 3, #deal, 2 do
      args[deal[index]] = deal[index + 1]
    end
    done[deal[2]] = player:act(deal[1], deal[2], args).ok or done[deal[2]]
    t:advance(0.3)
    counter:audit()
    if turn % 100 == 0 then
      t:restart()
    end
  end
  assert(counter.takings > 0 and done.bid and done.guild_withdraw and done.withdraw_lot)
  players[1].avatar:earn(1)
  assert(not pcall(counter.audit, counter))
end)
