local helpers = require("tests.helpers")

local function post(name, x, z, world)
  dee.spawn("post", { name = name, at = { 10 + x, 0, 10 + z }, on_ground = true, world = world })
end

local function found(t, hero, options)
  t:advance(0.3)
  hero.body:overlap(options, "keep")
  local names = {}
  for _, finding in ipairs(helpers.answer(t, hero).found) do
    names[#names + 1] = finding.entity and finding.entity.name
  end
  return names
end

dee.test("an arc is centred on the facing, and turns with it", function(t)
  local ada, hero = helpers.hero(t)
  post("ahead", 0, -2)
  post("oblique", 2, -2)
  post("right", 3.2, 0)
  post("behind", 0, 3.6)
  t:equal(found(t, hero, { radius = 4, arc = 40 }), { "ahead" })
  t:equal(found(t, hero, { radius = 4, arc = 120 }), { "ahead", "oblique" })
  t:equal(found(t, hero, { radius = 4, arc = 360 }), { "ahead", "oblique", "right", "behind" })

  hero.body:set({ face = "aim" })
  ada:aim({ 10, 1, 1000 })
  t:advance(0.5)
  t:equal(found(t, hero, { radius = 4, arc = 120 }), { "behind" })
end)

dee.test("sight leaves out what is behind a wall", function(t)
  local _, hero = helpers.hero(t)
  dee.spawn("wall", { name = "wall", at = { 10, 1.5, 8 } })
  post("hidden", 0, -3)
  post("open", 3.5, 0)
  t:equal(found(t, hero, { radius = 4 }), { "wall", "hidden", "open" })
  t:equal(found(t, hero, { radius = 4, sight = true }), { "wall", "open" })
end)

dee.test("sight leaves out what is behind a hill", function(t)
  local _, hero = helpers.hero(t)
  hero.body:move_to({ world = "hills" })
  dee.world("hills"):sculpt({ at = { 10, 0, 4 }, radius = 4, raise = 5 })
  post("hidden", 0, -12, "hills")
  post("open", 13, 0, "hills")
  t:advance(1)
  t:equal(found(t, hero, { radius = 15 }), { "hidden", "open" })
  t:equal(found(t, hero, { radius = 15, sight = true }), { "open" })
end)

dee.test("an arc reaches across a border", function(t)
  local ada, hero = helpers.hero(t)
  assert(ada:walk_to({ 10, 0, 1 }))
  post("over", 0, -11)
  post("behind", 0, -7)
  t:equal(found(t, hero, { radius = 3, arc = 90, sight = true }), { "over" })
end)
