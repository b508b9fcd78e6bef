local quests = require("quests")

dee.class("Player", { mixins = { "Quester", "Carrier" } })

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.entity("apple", { extends = "item", fields = { stack = 10 } })
dee.entity(
  "orchard",
  { conceptual = "Landmark", dynamic = { kind = "sensor", shape = { box = { 4, 2, 4 } } } }
)
dee.entity("cook", {
  conceptual = "Speaker",
  fields = { dialogue = "cook" },
  dynamic = { kind = "fixed", shape = { capsule = { 0.4, 1.8 } } },
  visual = { color = "#f0f0f0" },
})

dee.entity("basket", {
  conceptual = "Container",
  dynamic = { kind = "fixed", shape = { box = { 0.6, 1, 0.6 } } },
  visual = { color = "#b07d48" },
})

quests.quest("rummage", {
  title = "The lost ladle",
  goals = { { deed = "search", of = "basket", count = 2, text = "Search the baskets" } },
})

quests.quest("welcome", {
  title = "Look around",
  automatic = true,
  goals = { { deed = "reach", of = "orchard", text = "Find the orchard" } },
})

quests.quest("pie", {
  title = "Apple pie",
  needs = { "welcome" },
  in_order = true,
  goals = {
    { deed = "take", of = "apple", count = 3, text = "Pick apples" },
    { deed = "deliver", text = "Give them to the cook" },
  },
  reward = function(player)
    player:earn(20)
  end,
})

quests.dialogue("cook", {
  start = {
    text = "What do you want?",
    { "Any work?", starts = "pie", to = "job" },
    {
      "Here are your apples.",
      during = "pie",
      when = function(player)
        return player:count_of("apple") >= 3
      end,
      run = function(player)
        player:use_up("apple", 3)
        player:did("deliver")
      end,
    },
    { "How was the pie?", after = "pie" },
    { "Nothing." },
  },
  job = {
    text = function(player)
      return ("Three apples, %s, and be quick."):format(player.look.label)
    end,
  },
})

quests.hint("lost", { during = "welcome", stuck_for = 10, text = "The orchard is to the east." })
quests.hint("locked", { deed = "fail", of = "open", times = 2, text = "The cook has lost the pantry's key." })
