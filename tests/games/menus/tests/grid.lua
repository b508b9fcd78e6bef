local function packed(t)
  local ada = t:join("ada")
  local apples, helmet = ada.avatar:grant("apple", 3), ada.avatar:grant("helmet")
  assert(ada:act(ada.avatar, "inventory").ok)
  return ada, apples, helmet
end

dee.test("items are dragged to free cells and swapped, and stay there over a restart", function(t)
  local ada, apples, helmet = packed(t)
  assert(ada:drag("helmet", "Empty place 6").ok)
  t:restart()
  t:equal(ada.avatar:grid_cells(), { [1] = apples, [6] = helmet })
  assert(ada:drag("apple × 3", "helmet").ok)
  t:equal(ada.avatar:grid_cells(), { [1] = helmet, [6] = apples })
end)

dee.test("dragging puts equipment on and takes it off, where and when it may be worn", function(t)
  local ada, _, helmet = packed(t)
  t:equal(ada:drag("helmet", "Hand").reason, "That is not worn there.")
  assert(ada:drag("helmet", "Head").ok and helmet:is_worn())
  assert(ada:drag("helmet", "Empty place 4").ok and not helmet:is_worn())
  t:equal(ada.avatar:grid_cells()[4], helmet)
  ada.avatar.bare_headed = true
  t:equal(ada:drag("helmet", "Head").reason, "You have sworn off hats.")
  t:equal(ada:act(helmet, "equip").reason, "You have sworn off hats.")
end)

dee.test("a stack that is dropped on its like merges, and a pressed item shows its buttons", function(t)
  local ada, apples, helmet = packed(t)
  dee.spawn("apple", { holder = ada.avatar, fields = { count = 9 } })
  assert(ada:drag("apple × 9", "apple × 3").ok)
  t:equal({ apples.count, ada.avatar:count_of("apple") }, { 10, 12 })
  assert(ada:press("helmet").ok and ada:press("Drop").ok)
  t:equal(helmet.holder, nil)
end)

dee.test("what is not in the bag cannot be arranged or worn", function(t)
  local ada, apples = packed(t)
  local lying = dee.spawn("helmet", { at = ada.avatar })
  t:advance(0.5)
  for verb, args in pairs({ arrange_item = { cell = 3 }, wear_item = { slot = "head" } }) do
    args.dragged = lying
    t:equal(ada:act(ada.avatar, verb, args).reason, "That is not there.")
  end
  t:equal(ada:act(ada.avatar, "arrange_item", { dragged = apples, cell = 7 }).reason, "That is not there.")
end)
