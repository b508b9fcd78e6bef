local land = require("tests.lib.land")

dee.test("a ranger stakes a claim, which others must spare, and makes a quiz on it", function(t)
  local ada, bob = t:join("ada"), t:join("bob")
  t:equal(ada:act(ada.avatar, "stake_claim").reason, "Not here: this is everyone's camp.")
  local meadow = land.meadow()
  land.clear(t, ada, meadow, 20)
  assert(ada:act(ada.avatar, "stake_claim").ok)
  t:advance(0.5)
  local claim = ada.avatar.plot
  local middle = claim.corner + { 5, 0, 5 }
  assert(ada:act(ada.avatar, "create", { name = "Quiz", at = middle }).ok)
  local quiz = ada.avatar:creations()[1]
  t:near(t:body(quiz).position.y, land.height(middle) + 0.25, 0.05)
  assert(ada:act(quiz, "edit").ok and ada:press("Quiz").ok)

  land.clear(t, bob, middle + { 0, 0, 2 }, 0)
  t:equal(bob:act(bob.avatar, "level").reason, "Not here: someone has claimed this land.")
  assert(bob:act(bob.avatar, "stake_claim").ok)
  t:advance(0.5)
  t:equal(bob.avatar.plot, nil)
  assert(bob:act(quiz, "use").ok)
  t:equal(bob:dialog().title, "(object) Quiz")

  claim:vacate()
  t:equal({ claim:exists(), quiz.holder }, { false, ada.avatar })
end)
