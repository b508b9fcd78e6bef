local function pick(list)
  return list[dee.random(#list)]
end

local function anywhere(height)
  return { dee.random(-8, 8), height, dee.random(-8, 8) }
end

-- One deed at random, among those that take bodies out of the world or move them between worlds.
local function meddle(t, thing, avatar, tents)
  local tent, roll = dee.world(pick(tents)), dee.random(11)
  if roll <= 2 then
    thing:put_in(avatar)
  elseif roll == 3 then
    pcall(thing.put_in, thing, pick(dee.all("Thing")))
  elseif roll <= 5 and thing.holder then
    thing:drop(roll == 4 and anywhere(1) or nil)
  elseif roll == 6 then
    table.insert(tents, dee.instance("tent").name)
  elseif roll == 7 and tent then
    avatar.body:move_to({ world = tent }, "answered")
  elseif roll == 8 and tent then
    tent:destroy()
  elseif roll == 9 then
    thing.body:move_to({ world = tent or "main", at = anywhere(3) }, "answered")
  elseif roll == 10 then
    avatar.body:move_to({ world = "main" })
  elseif roll == 11 and dee.random(6) == 1 then
    t:restart()
  end
end

local function outermost(thing)
  return thing.holder and outermost(thing.holder) or thing
end

dee.test(
  "after any run of holding, dropping and instances, bodies and clients agree with the rules",
  function(t)
    local players, tents = { t:join("ada"), t:join("bob") }, { dee.instance("tent").name }
    for _ = 1, 200 do
      if dee.count("Thing") < 6 then
        dee.spawn(pick({ "ball", "post" }), { holder = pick(players).avatar })
      end
      meddle(t, pick(dee.all("Thing")), pick(players).avatar, tents)
      t:advance(dee.random(0, 4) / 60)
    end
    t:advance(2)
    for _, thing in ipairs(dee.all("Thing")) do
      local answers = #thing.notes
      thing.body:locate("answered")
      t:advance(0.1)
      t:equal(#thing.notes, answers + 1)
      for _, player in ipairs(players) do
        local seen = player:sees(thing)
        if thing.holder then
          t:equal({ seen ~= nil, seen and seen.position }, { outermost(thing) == player.avatar })
        else
          t:equal(seen ~= nil, thing.world == player.avatar.world)
        end
      end
    end
  end
)
