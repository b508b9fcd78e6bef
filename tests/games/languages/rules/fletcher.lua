dee.class("Player", { fields = { arrows = { type = "integer", default = 0, see = "owner" } } })

dee.entity("player", {
  conceptual = "Player",
  dynamic = { kind = "character", shape = { capsule = { 0.4, 1.8 } } },
  visual = {},
})

local Fletcher = dee.class("Fletcher", { fields = { last_sale = { default = "Nothing is sold yet." } } })

local function arrows(count)
  return dee.text("{n} arrow", { n = count }, "{n} arrows")
end

Fletcher:verb("buy_arrows", {
  args = { count = { type = "integer", default = 1, min = 0 } },
  when = function(_, actor)
    return actor.arrows < 100, "Your quiver is full."
  end,
  run = function(self, actor, args)
    actor.arrows = actor.arrows + args.count
    actor:tell(arrows(args.count))
    self.last_sale = dee.text("{who} bought {what}.", { who = actor, what = arrows(args.count) })
  end,
})

Fletcher:verb("gossip", {
  run = function(self)
    self.look:say(dee.data.news.rain.text)
  end,
})

Fletcher:verb("echo", {
  args = { words = { type = "string" } },
  run = function(_, actor, args)
    actor:tell(dee.text("You said: {words}", { words = args.words }))
  end,
})

dee.screen("ledger", {
  draw = function(_, fletcher)
    return { column = { fletcher.last_sale, { button = "Buy arrows", verb = "buy_arrows" } } }
  end,
})

dee.entity("old_fletcher", {
  conceptual = "Fletcher",
  dynamic = { kind = "fixed", shape = { box = { 1, 1, 1 } } },
  visual = {},
})
