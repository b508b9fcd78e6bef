-- The quests, and the hints for those who stray. The first three follow one another; the villagers give the
-- rest.

local quests = require("quests")

---@param coins integer
---@param item? string
---@return fun(knight: Knight)
local function pays(coins, item)
  return function(knight)
    knight:reward(coins, 10)
    if item then
      knight:tell(dee.text("You receive: {item}.", { item = knight:grant(item):shown_title() }))
    end
  end
end

-- All of this is within reach of the spawn point, so a client that cannot walk can finish it too.
quests.quest("first_steps", {
  title = "First steps",
  automatic = true,
  goals = {
    { deed = "talk", of = "wren", text = "Talk to Old Wren" },
    { deed = "loot", of = "supplies", text = "Open the chest beside you" },
    { deed = "equip", of = "sword", text = "Equip the sword from your inventory" },
    { deed = "buy", text = "Buy a potion from Pip the pedlar" },
  },
  reward = pays(10),
})

quests.quest("the_gate", {
  title = "The barred gate",
  text = "Two winches raise the castle's gate, and neither holds for long. Run, or bring a friend.",
  needs = { "first_steps" },
  automatic = true,
  goals = {
    { deed = "pull", of = "mill_winch", text = "Pull the winch at the windmill, west of the well" },
    { deed = "pull", of = "stones_winch", text = "Pull the winch at the standing stones, far east" },
    { deed = "reach", of = "courtyard", text = "Pass the castle's gate, to the north" },
  },
  reward = pays(40),
})

quests.quest("bone_king", {
  title = "The Bone King",
  text = "He has the old crown, and a great many friends. Take potions, and a gun if you can.",
  needs = { "the_gate" },
  automatic = true,
  goals = {
    { deed = "enter", of = "crypt", text = "Go down into the crypt, in the courtyard" },
    { deed = "loot", of = "crypt", text = "Find the key, beyond the tombs to the west" },
    { deed = "defeat", of = "bone_king", text = "Unlock the north door and defeat the Bone King" },
    { deed = "loot", of = "hoard", text = "Open the chest behind his throne" },
  },
  reward = pays(100, "crown"),
})

quests.quest("drill", {
  title = "Drill",
  text = "The practice ground is just west of the camp.",
  goals = {
    { deed = "hit", of = "dummy", count = 3, text = "Swing at the dummy" },
    { deed = "hit", of = "target", text = "Topple the crates with the cannon" },
  },
  reward = pays(15, "helmet"),
})

quests.quest("tourney", {
  title = "The tourney",
  text = "The dead keep the old rules, and fight by turns. A friend can walk in and join you.",
  needs = { "first_steps" },
  goals = { { deed = "win_battle", text = "Win a battle at the lists, south-west of the camp" } },
  reward = pays(20, "potion"),
})

quests.quest("moonlight", {
  title = "By moonlight",
  text = "The door of the great tower keeps its own hours.",
  needs = { "first_steps" },
  goals = { { deed = "loot", of = "treasury", text = "Enter the great tower while its door is open" } },
  reward = pays(20, "wizard_hat"),
})

quests.quest("wolves", {
  title = "Wolves in the wood",
  text = "They den among the pines, north of the standing stones.",
  in_order = true,
  goals = {
    { deed = "pet", of = "sheep", text = "Calm one of Maud's sheep" },
    { deed = "defeat", of = "wolf", count = 2, text = "Defeat wolves in the north-east wood" },
    { deed = "talk", of = "maud", text = "Tell Farmer Maud" },
  },
  reward = pays(20, "six_shooter"),
})

quests.quest("glowcaps", {
  title = "Glowcaps",
  text = "They grow round the standing stones, and in the damp of the crypt.",
  in_order = true,
  goals = {
    { deed = "take", of = "glowcap", count = 3, text = "Pick glowcaps at the standing stones" },
    { deed = "sell", of = "glowcap", text = "Sell one at Isolde's stall" },
  },
  reward = pays(30, "potion"),
})

quests.quest("company", {
  title = "Good company",
  goals = {
    { deed = "say", text = "Say something (Enter)" },
    { deed = "befriend", text = "Ask another knight to be your friend" },
    { deed = "toast", text = "Raise a toast with someone at the inn" },
  },
  reward = pays(30),
})

quests.hint("controls", {
  during = "first_steps",
  stuck_for = 30,
  text = "Click or tap someone or something close by. Your next goal is always on screen.",
})
quests.hint("winches", {
  during = "the_gate",
  stuck_for = 120,
  text = "From the well, the road runs west to one winch and east to the other. Pull both within 45 seconds.",
})
quests.hint(
  "locked",
  { during = "bone_king", deed = "fail", of = "open", text = "The key lies west, past the tombs." }
)
quests.hint(
  "poor",
  { deed = "fail", of = "buy", text = "Monsters carry bounties, and Isolde buys glowcaps." }
)
quests.hint(
  "fallen",
  { deed = "die", text = "Drink a potion when hurt. A helmet helps, and a gun keeps them away." }
)
quests.hint("guns", { deed = "equip", of = "six_shooter", text = "Click or tap to fire, then reload." })
quests.hint("errands", {
  deed = "finish",
  of = "first_steps",
  text = "Wren and the villagers have work for you too, and it pays in arms.",
})
quests.hint("afterwards", {
  deed = "finish",
  of = "bone_king",
  text = "Wear the crown, and see where you stand in the hall of fame.",
})
