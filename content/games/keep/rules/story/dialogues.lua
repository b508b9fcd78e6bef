-- What everyone has to say.

local quests = require("quests")

quests.dialogue("wren", {
  start = {
    text = function(knight)
      if knight:has_done("bone_king") then
        return "The crown is back above ground, and on a living head! Stay as long as you like."
      end
      return "A knight, at last! The Bone King has barred our castle, and sits under it wearing our crown."
    end,
    { "What should I do?", during = "first_steps", to = "kit" },
    { "I could use some practice.", starts = "drill", to = "drill" },
    { "Is there treasure?", starts = "moonlight", to = "moon" },
    { "Is there anyone to fight?", starts = "tourney", to = "tourney" },
    { "How do I get into the castle?", during = "the_gate", to = "gate" },
    { "Farewell." },
  },
  kit = {
    text = "Open that chest, and take up the sword. Then buy a potion from Pip. He sulks otherwise.",
    { "I will." },
  },
  drill = {
    text = "Give the dummy three good swings. Then try the cannon. Everyone wants to try the cannon.",
  },
  tourney = { text = "Two old champions haunt the lists. Death has done nothing for their temper." },
  moon = {
    text = "The great tower is full of it, but its door opens only at night. Nights come quickly here.",
  },
  gate = {
    text = "One winch is by the windmill, and one among the standing stones. Whoever built it had a friend.",
    { "And if I get lost?", to = "home" },
    { "Farewell." },
  },
  home = { text = "Think of my campfire, and choose Return to camp." },
})

quests.dialogue("maud", {
  start = {
    text = function(knight)
      return knight:has_done("wolves") and "Bless you. Grandmother's six-shooter is in good hands."
        or "Wolves, every night! My sheep are too frightened to grow wool."
    end,
    { "Leave them to me.", starts = "wolves", to = "where" },
    { "Where were they again?", during = "wolves", to = "where" },
    { "Good day." },
  },
  where = {
    text = "In the pines, north of the standing stones. Pat a sheep first, they like to be consulted.",
  },
})

quests.dialogue("isolde", {
  start = {
    text = "Potions! Freshly brewed, and hardly any frog.",
    { "Need any help?", starts = "glowcaps", to = "job" },
    { "Why do your prices change?", to = "prices" },
    { "Good day." },
  },
  job = { text = "Pick me three glowcaps. They are blue, they glow, and they grow at the standing stones." },
  prices = { text = "The fewer I have, the dearer they are. That is either economics or witchcraft." },
})

quests.dialogue("barnaby", {
  start = {
    text = "Welcome to the Sleepy Wolf. However many come, we always find another room.",
    { "It is lonely work, being a knight.", starts = "company", to = "company" },
    { "Heard anything?", to = "rumour" },
    { "Good evening." },
  },
  company = {
    text = "Then make a friend! Open Friends, and you can join them wherever they are. Even in the crypt.",
  },
  rumour = {
    text = "A sentry keeps his wages on top of the west wall. There is a lift. You never heard it from me.",
  },
})

quests.dialogue("guard", {
  start = { text = "Keep to the roads, and if something follows you out of the wood, lead it to me." },
})

local GOSSIP = {
  "The water in our well mends anything. Except the well.",
  "Deer bolt at the sound of a shot. So do I.",
  "Leave what you don't need in the barrel by the inn. Someone will.",
  "They say the Bone King was a very poor king even with his skin on.",
}

quests.dialogue("villager", {
  start = {
    text = function()
      return GOSSIP[dee.random(#GOSSIP)]
    end,
  },
})
