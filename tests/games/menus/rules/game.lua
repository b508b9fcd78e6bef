local Player = dee.class("Player", {
  mixins = { "GridCarrier", "Talker", "Quester" },
  fields = { capacity = { default = 6 }, bare_headed = { default = false } },
})

function Player:may_equip()
  return not self.bare_headed, "You have sworn off hats."
end

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.entity("apple", { extends = "item", fields = { stack = 10 } })
dee.entity("helmet", { extends = "item", fields = { slot = "head" } })

require("quests").quest("duel", { title = "A duel", goals = { { deed = "bow", text = "Bow" } } })
