local function smith(t)
  local ada = t:join("ada")
  ada.avatar:grant("wood", 3)
  ada.avatar:grant("iron", 3)
  return ada, dee.find("anvil")
end

local function stock(player)
  local counts = {}
  for _, item in ipairs(player.avatar:items()) do
    counts[item.type] = (counts[item.type] or 0) + item.count
  end
  return counts
end

local function shows(player, text)
  return table.concat(player:texts("crafting"), "\n"):find(text, 1, true) ~= nil
end

dee.test("arrows are made by hand, several at a time, and the screen follows the materials", function(t)
  local ada = smith(t)
  assert(ada:act(ada.avatar, "recipes").ok and shows(ada, "wood 3/1") and shows(ada, "At: anvil"))
  assert(ada:press("Make arrow", { batches = 3 }).ok)
  t:advance(5.5)
  t:equal(stock(ada), { wood = 3, iron = 3 })
  t:advance(1)
  t:equal(stock(ada), { arrow = 12, iron = 3 })
  assert(shows(ada, "wood 0/1"))
end)

dee.test("a sword needs the anvil, and the work outlasts a restart", function(t)
  local ada, anvil = smith(t)
  t:equal(ada:act(ada.avatar, "craft", { recipe = "sword" }).reason, "That cannot be made here.")
  assert(ada:act(anvil, "work").ok and ada:press("Make sword").ok)
  t:advance(2)
  t:restart()
  t:advance(4)
  t:equal(stock(ada), { wood = 2, sword = 1 })
  t:equal(ada:act(anvil, "craft", { recipe = "sword" }).reason, "That takes iron × 3, and you have 0.")
end)

dee.test("walking away, quitting or dropping the materials makes nothing and costs nothing", function(t)
  local ada, anvil = smith(t)
  assert(ada:act(anvil, "craft", { recipe = "sword" }).ok and ada:walk_to({ 0, 1, 8 }))
  t:advance(6)
  assert(ada:act(ada.avatar, "craft", { recipe = "arrow" }).ok)
  ada:quit()
  t:advance(3)
  t:equal(stock(ada), { wood = 3, iron = 3 })
  ada = t:join("ada")
  assert(
    ada:act(ada.avatar, "craft", { recipe = "arrow" }).ok and ada:act(ada.avatar:items("wood")[1], "drop").ok
  )
  t:advance(3)
  t:equal(stock(ada), { iron = 3 })
end)

dee.test("a full bag keeps its materials", function(t)
  local ada = smith(t)
  ada.avatar:grant("sword", 2)
  assert(ada:act(ada.avatar, "craft", { recipe = "arrow" }).ok)
  t:advance(3)
  t:equal(stock(ada), { wood = 3, iron = 3, sword = 2 })
  t:equal(table.remove(ada:messages()), "There is no room for: arrow × 4.")
end)

dee.test("what is worn or bound is no material, and an unknown recipe makes nothing", function(t)
  local ada, anvil = smith(t)
  ada.avatar:equip(ada.avatar:grant("sword"))
  ada.avatar:grant("sword").bound = true
  t:equal(ada:act(anvil, "craft", { recipe = "scrap" }).reason, "That takes sword × 1, and you have 0.")
  for _, recipe in ipairs({ "secret", "gold" }) do
    t:equal(ada:act(anvil, "craft", { recipe = recipe }).reason, "You know no such recipe.")
  end
  assert(not ada:act(anvil, "craft", { recipe = "arrow", batches = -1 }).ok)
end)
