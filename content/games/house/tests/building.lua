local function in_home(x, height, z)
  return dee.find("family_home").corner + { x, height, z }
end

local function build(player, verb, args)
  return player:act(player.avatar, verb, args)
end

---Whether a player's client draws the upper floor, the low roof and the high roof.
local function view_of(player)
  local home, view = assert(dee.find("family_home")), {}
  local pieces = { home.floors["1:12,3"], home.roof_tiles["1:4,8"], home.roof_tiles["2:12,3"] }
  for index, piece in ipairs(pieces) do
    local fields = player:sees(piece).fields
    view[index] = fields.for_team == "shown" or not (fields.is_veiled or fields.for_team == "hidden")
  end
  return view
end

local OUTDOORS, DOWNSTAIRS, UPSTAIRS = { true, true, true }, { false, false, false }, { true, true, false }

dee.test("each player sees the house cut away above the storey that they are on", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  assert(bob:go_to({ 30.5, 1, 34 }) and ada:go_to(in_home(7.5, 1, 9)))
  t:equal({ view_of(ada), view_of(bob) }, { DOWNSTAIRS, OUTDOORS })
  assert(ada:go_to(in_home(11, 3.4, 3)) and bob:go_to(in_home(7.5, 1, 9)))
  t:near(t:body(ada.avatar).position.y, 3.4, 0.05)
  t:equal({ view_of(ada), view_of(bob), ada.avatar.building_storey }, { UPSTAIRS, DOWNSTAIRS, 1 })
  t:restart()
  t:advance(1)
  t:equal({ view_of(ada), view_of(bob) }, { UPSTAIRS, DOWNSTAIRS })
  assert(ada:go_to(in_home(12, 1, -1)))
  t:equal({ view_of(ada), ada.avatar.building_storey }, { DOWNSTAIRS, 0 })
end)

dee.test("a builder sees the storey that they choose, and a roof that they change", function(t)
  local ada = t:join("ada")
  assert(build(ada, "build").ok and ada:press("Upstairs").ok)
  t:equal({ view_of(ada), dee.count("plot_storey_guide") }, { UPSTAIRS, 1 })
  assert(ada:press("Build on the ground").ok)
  t:equal({ view_of(ada), dee.count("plot_storey_guide") }, { DOWNSTAIRS, 0 })
  assert(build(ada, "remove_roof", { at = in_home(14, 0, 8) }).ok)
  t:equal({ view_of(ada), ada.avatar.coins }, { OUTDOORS, 600 })
  t:advance(5)
  t:equal(view_of(ada), DOWNSTAIRS)
end)

dee.test("a resident climbs to a bed upstairs, and comes down through a door to shower", function(t)
  local ada, alma = t:join("ada"), assert(dee.find("alma"))
  assert(build(ada, "furnish", { kind = "bed", at = in_home(10.5, 2.5, 4) }).ok)
  local function obeys(object, verb)
    alma:direct(object, verb)
    for _ = 1, 30 do
      t:advance(1)
      if object.users[alma] then
        t:advance(0.5)
        return true
      end
    end
    return false
  end
  alma.energy, alma.hygiene = 60, 60
  assert(obeys(dee.all("bed")[5], "sleep"))
  t:near(t:body(alma).position.y, 2.5 + 1.35, 0.1)
  t:equal(ada:sees(alma).fields.for_team, "hidden")
  assert(obeys(dee.all("shower")[1], "shower"))
  t:equal(ada:sees(alma).fields.for_team, nil)
end)

dee.test("a preview takes the catalogue's place until it is confirmed", function(t)
  local ada = t:join("ada")
  assert(build(ada, "build").ok and ada:press("Preview plant", { at = in_home(2.5, 0, 14.5) }).ok)
  t:equal({ ada:texts("building_preview")[1], ada:texts("catalogue") }, { "This will cost 20 coins." })
  assert(ada:press("Confirm").ok and ada:texts("catalogue"))
  t:equal(ada.avatar.coins, 580)
end)
