local site = require("tests.lib.site")
local build = site.build

---A room with a door, and stairs along its west wall to a floor above. Ada is building upstairs.
local function two_storeys(t)
  local ada = site.owner(t)
  site.room(0)
  dee.find("east"):fit_in_wall("oak_door", { 4.5, 0, -4 })
  t:equal(build(ada, "furnish", "stairs", 2.5, -7), "ok")
  site.choose_storey(ada, 1)
  t:equal(build(ada, "lay_floor", "oak_floor", 2.5, -4.5, 5.5, -10.5), "ok")
  return ada
end

dee.test("stairs lead to a storey that is floored, walled and furnished, also after a restart", function(t)
  local ada = two_storeys(t)
  t:equal({ dee.count("oak_floor"), ada.avatar.coins }, { 24, 1000 - 80 - 24 * 3 })
  t:equal(build(ada, "draw_wall", nil, 2, -11, 6, -11), "ok")
  t:equal(build(ada, "furnish", "sofa", 5, -10.5), "ok")
  t:equal(build(ada, "furnish", "wardrobe", 2.5, -7.5), "Something is there already.")
  t:restart()
  local sofa = dee.all("sofa")[1]
  t:near(t:body(sofa).position, { 5, 3.1, -10.5 }, 0.001)
  assert(ada:go_to({ 5, 3.6, -6 }))
  t:near(t:body(ada.avatar).position, { 5, 3.6, -6 }, 0.3)
  assert(ada:act(sofa, "move", { to = { 4, 0, -10.5 } }).ok)
  t:advance(0.2)
  t:near(t:body(sofa).position.y, 0.4, 0.001)
  assert(ada:act(sofa, "move", { to = { 4, 2.7, -10.5 } }).ok and ada:go_to({ 4.5, 1, 0 }))
  t:near({ t:body(sofa).position.y, t:body(ada.avatar).position.y, 0 }, { 3.1, 0.9, 0 }, 0.05)
end)

dee.test("nothing is built in the air", function(t)
  local ada = two_storeys(t)
  t:equal(build(ada, "lay_floor", "oak_floor", 6.5, -5.5, 6.5, -5.5), "ok")
  t:equal(
    build(ada, "lay_floor", "oak_floor", 6.5, -5.5, 7.5, -5.5),
    "An upper floor must be over a room, or next to the top of a wall."
  )
  t:equal(
    build(ada, "draw_wall", nil, 8, -4, 8, -6),
    "A wall upstairs must stand on a floor, or on another wall."
  )
  t:equal(build(ada, "furnish", "sofa", 7, -5.5), "There is no floor there.")
  t:equal(ada:act(ada.avatar, "choose_storey", { storey = 3 }).reason, "This plot has no such storey.")
  site.choose_storey(ada, 2)
  t:equal(build(ada, "furnish", "stairs", 4.5, -7), "There is no floor there.")
end)

dee.test("nothing is taken from under what rests on it", function(t)
  local ada, plot = two_storeys(t), dee.find("east")
  plot:put("sofa", { 5, 0, -10.5 }, 0, 1)
  plot:draw_wall({ 3, 0, -6 }, { 3, 0, -7 }, 1)
  t:equal(build(ada, "remove_floor", nil, 5.5, -10.5, 5.5, -10.5), "Furniture stands on it.")
  t:equal(build(ada, "remove_floor", nil, 3.5, -6.5, 3.5, -6.5), "ok")
  t:equal(
    { dee.count("plot_slab"), ada:act(dee.all("stairs")[1], "sell").reason },
    { 23, "That holds up a wall." }
  )
  site.choose_storey(ada, 0)
  t:equal(build(ada, "remove_wall", nil, 6, -7.5), "That holds up the floor above.")
end)

dee.test("stairs cut their own stairwell, and need a way on and off", function(t)
  local ada = two_storeys(t)
  site.choose_storey(ada, 0)
  t:equal(build(ada, "furnish", "stairs", 5.5, -6), "Stairs need a way on and off at both ends.")
  t:equal(build(ada, "furnish", "stairs", 8.5, -10), "Stairs need a way on and off at both ends.")
  t:equal({ build(ada, "furnish", "stairs", 5.5, -7), dee.count("oak_floor") }, { "ok", 20 })
  local stairs, coins = dee.all("stairs")[2], ada.avatar.coins
  t:equal(ada:act(stairs, "turn").reason, "A wall is in the way.")
  assert(ada:act(stairs, "move", { to = { 3.5, 0, -7 } }).ok)
  t:advance(0.2)
  t:equal({ dee.count("oak_floor"), dee.find("east").objects["1:3,4"] }, { 16, stairs })
  assert(ada:act(stairs, "sell").ok and ada.avatar.coins == coins + 60)
  t:equal(dee.find("east"):lay_floor("oak_floor", { 2, 0, -11 }, { 5, 0, -5 }, 1), 8 * 3)
end)

dee.test("a roof covers a room, rises to a ridge, and needs its walls", function(t)
  local ada, plot = site.owner(t), dee.find("east")
  t:equal(build(ada, "put_roof", "slates", 4, -7), "A roof needs a room with walls all round.")
  site.room(0)
  t:equal({ build(ada, "put_roof", "slates", 4, -7), ada.avatar.coins }, { "ok", 1000 - 28 * 4 })
  t:equal(build(ada, "put_roof", "slates", 4, -7), "That room is covered already.")
  t:equal(
    { plot.roof_tiles["1:2,1"].corner_rises, plot.roof_tiles["1:3,4"].corner_rises },
    { "0010", "1122" }
  )
  t:restart()
  t:equal(build(ada, "remove_wall", nil, 6, -7.5), "That holds up the roof.")
  t:equal({ build(ada, "remove_roof", nil, 4, -7), ada.avatar.coins }, { "ok", 1000 - 28 })
  t:equal(build(ada, "remove_roof", nil, 4, -7), "There is no roof there.")
end)

dee.test("an upper floor takes a roof's place, and giving up the plot leaves nothing", function(t)
  local ada, plot = site.owner(t), dee.find("east")
  site.room(0)
  t:equal(build(ada, "put_roof", "slates", 4, -7), "ok")
  site.choose_storey(ada, 1)
  t:equal(build(ada, "lay_floor", "oak_floor", 2.5, -4.5, 5.5, -10.5), "ok")
  t:equal({ dee.count("slates"), ada.avatar.coins }, { 0, 1000 - 28 - 28 * 3 })
  site.room(1)
  t:equal(build(ada, "put_roof", "slates", 4, -7), "ok")
  t:near(t:body(dee.all("slates")[1]).position.y, 5.35, 0.001)
  assert(ada:act(plot, "give_up").ok and ada:choose("Give it up").ok)
  t:equal({ dee.count("Piece"), dee.count("plot_slab"), ada.avatar.building_storey }, { 0, 0, 0 })
  t:equal(ada.avatar.coins, 1000 - 28 - 28 * 3 - 28 + 100)
end)

dee.test("a roof too large for one handler is refused", function(t)
  local plot =
    dee.spawn("signpost", { at = { 19, 1, 19 }, fields = { corner = { 20, 0, 20 }, width = 64, depth = 64 } })
  local corners = { { 20, 0, 20 }, { 84, 0, 20 }, { 84, 0, 84 }, { 20, 0, 84 } }
  for index, corner in ipairs(corners) do
    plot:draw_wall(corner, corners[index % 4 + 1])
  end
  local ada = t:join("ada")
  plot.owner, ada.avatar.plot = ada.avatar, plot
  t:equal(build(ada, "put_roof", "slates", 30, 30), "A plot may have 1000 pieces above the ground.")
  plot:draw_wall({ 23, 0, 20 }, { 23, 0, 84 })
  t:equal(plot:put_roof("slates", { 21, 0, 30 }), 3 * 64 * 4)
end)

dee.test("a path leads up stairs that face any way, wherever they stand", function(t)
  local ada, plot = site.owner(t), dee.find("east")
  local corners = { { 0, 0, -2 }, { 10, 0, -2 }, { 10, 0, -12 }, { 0, 0, -12 } }
  for index, corner in ipairs(corners) do
    plot:draw_wall(corner, corners[index % 4 + 1])
  end
  plot:cut_doorway({ 1.5, 0, -2 })
  for _, flight in ipairs({ { 0.5, -7, 0 }, { 5, -11.5, 270 }, { 7.5, -8, 180 }, { 4, -4.5, 90 } }) do
    plot:lay_floor("oak_floor", { 0, 0, -12 }, { 9, 0, -3 }, 1)
    local stairs = plot:put("stairs", { flight[1], 0, flight[2] }, flight[3])
    t:advance(0.5)
    assert(ada:go_to({ 4.5, 3.6, -8 }) and t:body(ada.avatar).position.y > 3.5, flight[3])
    assert(ada:go_to({ 4.5, 0.9, -8 }) and t:body(ada.avatar).position.y < 1, flight[3])
    stairs:destroy()
  end
end)
