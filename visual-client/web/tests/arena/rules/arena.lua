local Duellist = dee.class("Duellist", {
  mixins = { "GridCarrier", "Battler" },
  fields = {
    initiative = { default = 5 },
    wins = { default = 0 },
    motto = { default = "" },
    stake = { default = 0 },
    weapon = { default = "" },
  },
})

function Duellist:on_join()
  if #self:items() == 0 then
    self:grant("helmet", 1)
  end
end

function Duellist:on_battle_won()
  self.wins = self.wins + 1
end

Duellist:verb("register", {
  range = "self",
  key = "R",
  run = function(self)
    dee.open(self, "register")
  end,
})

Duellist:verb("sign", {
  range = "self",
  hidden = true,
  args = {
    motto = { type = "string" },
    stake = { type = "integer", min = 0, max = 10 },
    weapon = { type = "string" },
  },
  run = function(self, _, args)
    self.motto, self.stake, self.weapon = args.motto, args.stake, args.weapon
    dee.close(self, "register")
  end,
})

Duellist:verb("fight", {
  range = "self",
  key = "F",
  run = function(self)
    local troll = dee.spawn("troll", { at = { 15, 0.9, 18 } })
    self:start_battle(troll, { 16, 0.9, 19 })
  end,
})

dee.screen("register", {
  title = "Register",
  draw = function()
    return {
      column = {
        {
          row = {
            { image = "crest.png", size = 40, color = "#00c0ff", tooltip = "The arena's crest" },
            {
              text = "Welcome to the arena. Put your name down, and get ready for your first bout.",
              grow = true,
            },
          },
          gap = 8,
        },
        { input = "motto", label = "Motto", max_length = 40 },
        { slider = "stake", label = "Stake", min = 0, max = 10, step = 1, value = 2, color = "#00ff00" },
        { choice = "weapon", options = { "Sword", "Net" }, value = "Sword" },
        { button = "Sign", verb = "sign" },
      },
      gap = 8,
      width = 300,
    }
  end,
})

dee.entity("duellist", {
  conceptual = "Duellist",
  dynamic = { kind = "character", shape = { capsule = { 0.3, 1.8 } } },
  visual = { color = "#3d74d6" },
})

dee.entity("troll", {
  conceptual = "Battler",
  fields = { max_health = 1, strength = 1, battle_moves = { "attack" } },
  dynamic = { kind = "character", shape = { capsule = { 0.5, 1.8 } } },
  visual = { color = "#5f9e57" },
})

dee.entity("helmet", { extends = "item", fields = { slot = "head" }, visual = { color = "#ff00ff" } })
