-- The people of the valley, their shops, and what they do all day.

local props = require("lib.props")

---@class Folk: Speaker
local Folk = dee.class("Folk", { mixins = { "Speaker" } })

---@param player Quester
---@param node string
function Folk:speak(player, node)
  self.look:play(node == "start" and "wave" or "talk")
  dee.super(Folk).speak(self, player, node)
end

local Pedlar = dee.class("Pedlar", { mixins = { "Shop" } })

Folk:verb("talk", { range = props.EARSHOT_M, through = true })
for _, verb in ipairs({ "browse", "buy", "sell" }) do
  Pedlar:verb(verb, { range = props.EARSHOT_M, through = true })
end

---Someone who keeps to one spot, under a name tag.
---@param name string
---@param class string
---@param visual dee.Visual
---@param fields table<string, any>
local function character(name, class, visual, fields)
  visual.tag = true
  dee.entity(name, { conceptual = class, fields = fields, dynamic = props.post(0.4, 1.8), visual = visual })
end

character("wren", "Folk", { model = "sage.glb", label = "Old Wren" }, { dialogue = "wren" })
character(
  "maud",
  "Folk",
  { model = "farmer.glb", color = "#5f9e57", label = "Farmer Maud" },
  { dialogue = "maud" }
)
character(
  "isolde",
  "Folk",
  { model = "villager.glb", color = "#8a55b5", label = "Isolde" },
  { dialogue = "isolde" }
)
character(
  "barnaby",
  "Folk",
  { model = "merchant.glb", color = "#b5503c", label = "Barnaby" },
  { dialogue = "barnaby" }
)
character("pedlar", "Pedlar", { model = "merchant.glb", color = "#e8a33a", label = "Pip the pedlar" }, {
  wares = { "potion", "sword", "wizard_hat" },
})

-- Its prices follow its stock, so a glut of glowcaps pays less and less.
dee.entity("herb_stall", {
  conceptual = "Market",
  fields = { wares = { "potion", "glowcap" }, recovery = 15 },
  dynamic = props.block(3.2, 2.5, 2),
  visual = { model = "stall.glb", color = "#8a55b5" },
})

dee.entity("armoury", {
  conceptual = "Shop",
  fields = { wares = { "six_shooter", "crank_gun", "helmet", "horned_helmet" } },
  dynamic = props.block(3.2, 2.5, 2),
  visual = { model = "stall.glb", color = "#c8443c", tag = true },
})

dee.entity("auction_stall", {
  conceptual = "AuctionHouse",
  dynamic = props.block(3.2, 2.5, 2),
  visual = { model = "stall.glb", color = "#4470b0", label = "Auctions", tag = true },
})

dee.entity("swap_barrel", {
  conceptual = "Container",
  fields = { starts_with = { potion = 2 } },
  dynamic = props.post(0.45, 1.2),
  visual = { model = "barrel.glb" },
})

dee.entity("notice_board", {
  conceptual = "Scoreboard",
  fields = { shows = "hall_of_fame" },
  dynamic = props.block(2.2, 2.2, 0.3),
  visual = { model = "notice_board.glb", label = "Hall of fame", sign = "champions" },
})

---@class Sign: dee.Class
---@field text string
local Sign = dee.class("Sign", { fields = { text = { default = "" } } })

Sign:verb("read", {
  run = function(self, actor)
    actor:show({ title = "Signpost", text = self.text })
  end,
})

dee.entity(
  "signpost",
  { conceptual = "Sign", dynamic = props.block(1, 1.6, 0.2), visual = { model = "signpost.glb" } }
)

-- Villagers choose among whatever is on offer nearby, so a new pastime needs no change to their brain.
dee.entity("villager", {
  conceptual = "Folk",
  fields = { dialogue = "villager" },
  dynamic = props.walker(0.4, 1.8, 1.6),
  visual = { model = "villager.glb", offset = { 0, -0.9, 0 }, color = "#2fa5a0", gaits = props.GAITS },
  brain = "villager",
})
dee.entity("farmhand", { extends = "villager", visual = { model = "farmer.glb", color = "#e87f5a" } })

---@param class dee.Class
---@param verb string
---@param pastime { label: string, clip: string, offers: table<string, number>, heals: number }
local function add_pastime(class, verb, pastime)
  class:verb(verb, {
    label = pastime.label,
    duration = 4,
    animation = { clip = pastime.clip, seconds = 4 },
    offers = pastime.offers,
    run = function(_, actor)
      dee.notify(actor, "heal", pastime.heals)
    end,
  })
end

add_pastime(
  dee.class("Well"),
  "draw_water",
  { label = "Draw water", clip = "use", offers = { thirst = 50 }, heals = 100 }
)
add_pastime(
  dee.class("Campfire"),
  "dance",
  { label = "Dance", clip = "dance", offers = { fun = 50 }, heals = 20 }
)
add_pastime(
  dee.class("Crops"),
  "weed",
  { label = "Pull weeds", clip = "bow", offers = { duty = 50 }, heals = 0 }
)

dee.entity("well", { conceptual = "Well", dynamic = props.post(1.15, 2.4), visual = { model = "well.glb" } })
dee.entity(
  "crops",
  { conceptual = "Crops", dynamic = props.block(6, 0.14, 3.5), visual = { model = "crops.glb" } }
)
dee.entity("campfire", {
  conceptual = "Campfire",
  dynamic = props.post(0.85, 0.8),
  visual = {
    model = "campfire.glb",
    sound = "fire.wav",
    light = props.FIRELIGHT,
    particles = {
      color = "#ffb347",
      count = 6,
      size = 0.07,
      speed = 1.4,
      spread = 20,
      offset = { 0, 0.8, 0 },
    },
  },
})
