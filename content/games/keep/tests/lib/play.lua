-- What the tests share.

local play = {}

---@param name string
---@param world? string
---@return dee.Entity
function play.the(name, world)
  return assert(dee.world(world or "main"):find(name), name)
end

---@param result { ok: boolean, reason: string? }
function play.ok(result)
  assert(result.ok, result.reason)
end

---Walks up to something and uses a verb on it.
---@param player dee.Player
---@param thing dee.Entity
---@param verb string
---@param args? table
function play.use(player, thing, verb, args)
  assert(player:go_to(thing), "no way to " .. thing.type)
  play.ok(player:act(thing, verb, args))
end

---Joins and does the tutorial, without taking a step.
---@param t dee.Test
---@param name string
---@return dee.Player
function play.graduate(t, name)
  local player = t:join(name)
  play.ok(player:act(play.the("wren"), "talk"))
  play.ok(player:choose("What should I do?"))
  play.ok(player:choose("I will."))
  play.ok(player:act(play.the("supply_chest"), "open"))
  play.ok(player:act(player.avatar, "inventory"))
  play.ok(player:press("Equip"))
  play.ok(player:act(play.the("pedlar"), "browse"))
  play.ok(player:press("Buy"))
  return player
end

---Spares a test a long walk.
---@param t dee.Test
---@param player dee.Player
---@param at dee.Point
---@param world? string
function play.jump(t, player, at, world)
  player.avatar.body:move_to({ at = at, world = world or "main" })
  t:advance(0.5)
end

---@param t dee.Test
---@param seconds number the most to wait
---@param condition fun(): any
function play.await(t, seconds, condition)
  local deadline = dee.now() + seconds
  while not condition() do
    assert(dee.now() < deadline, "it never happened")
    t:advance(0.5)
  end
end

---@param player dee.Player
---@param words string
---@return boolean
function play.heard(player, words)
  return table.concat(player:messages(), "\n"):find(words, 1, true) ~= nil
end

return play
