local helpers = {}

-- A hero at rest at { 10, 0.9, 10 }, facing -Z.
function helpers.hero(t, options)
  local ada = t:join("ada", options)
  t:advance(1)
  return ada, ada.avatar
end

-- The zone's answer to a request.
function helpers.answer(t, hero)
  t:advance(0.3)
  return hero.answer
end

return helpers
