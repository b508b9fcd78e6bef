local Player = dee.class("Player", {
  mixins = { "GuildMember", "FreeTalker" },
  fields = {
    coins = { default = 100 },
    capacity = { default = 3 },
    guild_price = { default = 10 },
    secret = { default = "the password", see = "team" },
    asleep = { default = false },
  },
})

function Player:may_act()
  return not self.asleep, "You are asleep."
end

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.entity("apple", { extends = "item", fields = { stack = 10 } })
dee.entity("helmet", { extends = "item", fields = { slot = "head" } })
dee.entity("heirloom", { extends = "item", fields = { bound = true } })

dee.class("Bag", { extends = "Item", mixins = { "Inventory" } })
dee.entity("bag", { extends = "item", conceptual = "Bag" })
