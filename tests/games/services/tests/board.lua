dee.test("each request has one key and one answer, through failures and restarts", function(t)
  local board, keys, attempts = dee.find("board"), {}, 0
  t:service("scores", function(request)
    local score = request.json.score
    t:equal(keys[score] or request.key, request.key)
    keys[score], attempts = request.key, attempts + 1
    return attempts % 3 == 0 and { status = 200, json = { rank = -score } } or { status = 503 }
  end)
  for score = 1, 6 do
    board:post(score)
    t:advance(0.4)
    if score % 2 == 0 then
      t:restart()
    end
  end
  t:advance(60)
  t:equal(#board.ranks, 6)
  for _, entry in ipairs(board.ranks) do
    t:equal(entry.rank, -entry.score)
  end
end)
