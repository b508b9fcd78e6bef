local function trees_near(t, x, half_side)
  local near = {}
  for _, tree in ipairs(dee.all("tree")) do
    local at = t:body(tree).position
    if math.abs(at.x - x) < half_side and math.abs(at.z) < half_side then
      near[#near + 1] = tree
    end
  end
  return near
end

dee.test("trees are there within two seconds of the first arrival", function(t)
  t:advance(1)
  t:equal(dee.count("tree"), 0)
  local ada = t:join("ada")
  ada.avatar.body:move_to({ at = { 1000, 0, 0 }, on_ground = true })
  t:advance(2)
  local near = trees_near(t, 1000, 30)
  t:equal(#near, 36)
  for _, tree in ipairs(near) do
    local at = ada:sees(tree).position
    t:near(at.y - tree.world:height(at.x, at.z), 3, 0.02)
  end
end)

dee.test("a felled tree stays felled", function(t)
  local ada = t:join("ada")
  t:advance(2)
  local tree = trees_near(t, 40, 10)[1]
  ada.avatar.body:move_to({ at = tree, offset = { 1, 0, 0 }, on_ground = true })
  t:advance(2)
  assert(ada:act(tree, "fell").ok)
  t:restart()
  t:advance(2)
  t:equal(#trees_near(t, 40, 10), 3)
end)
