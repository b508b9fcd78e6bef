dee.test("a player makes a pet on a lot of their own, and its bored resident plays with it", function(t)
  local ada, lot = t:join("ada"), assert(dee.find("lot_1"))
  local pet = { name = "Rex", at = lot.corner + { 3, 0, 9 } }
  t:equal(ada:act(ada.avatar, "create", pet).reason, "You have no plot.")
  assert(ada:go_to(lot) and ada:act(lot, "claim").ok)
  assert(ada:act(ada.avatar, "create", pet).ok)
  assert(ada:act(ada.avatar:creations()[1], "edit").ok and ada:press("Pet").ok)
  local resident = lot:residents()[1]
  resident.fun, resident.hunger, resident.energy, resident.company, resident.hygiene = 0, 100, 100, 100, 100
  t:advance(15)
  assert(table.concat(ada:messages(), "|"):find("(object) Rex: Purr.", 1, true))
  assert(resident.fun > 10)
end)
