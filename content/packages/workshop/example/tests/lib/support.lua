-- Ada has the east plot and Bob the west. Both plots end at z = -1, and everyone starts just off them.

local support = {}

support.GREETER = [[
function on_use(me, visitor)
  me.state.count = (me.state.count or 0) + 1
  me:say("Hello, " .. visitor.name .. ". You are number " .. me.state.count .. ".")
end]]

function support.neighbours(t)
  local ada, bob = t:join("ada"), t:join("bob")
  assert(ada:act(dee.find("east"), "claim").ok)
  assert(bob:act(dee.find("west"), "claim").ok)
  return ada, bob
end

function support.newest(player)
  local all = player.avatar:creations()
  return all[#all]
end

function support.done(outcome)
  if not outcome.ok then
    error("refused: " .. tostring(outcome.reason), 2)
  end
end

---By default it stands on the player's plot, in reach of the start.
function support.make(player, name, source, args)
  args = args or {}
  args.name, args.at = name, args.at or { player.name == "ada" and 0.5 or -0.5, 0, -2 }
  support.done(player:act(player.avatar, "create", args))
  local creation = support.newest(player)
  if source then
    support.done(player:act(creation, "program", { source = source }))
  end
  return creation
end

function support.last_line(player)
  local lines = player:messages()
  return lines[#lines]
end

function support.heard(player, text)
  local count = 0
  for _, line in ipairs(player:messages()) do
    count = count + (line:find(text, 1, true) and 1 or 0)
  end
  return count
end

function support.use(t, player, creation, verb)
  support.done(player:act(creation, verb or "use"))
  t:advance(0.3)
end

function support.example(label)
  for _, example in ipairs(require("workshop.examples")) do
    if example.label == label then
      return example.source
    end
  end
end

return support
