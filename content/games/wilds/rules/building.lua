-- Levelling ground, and making things on it.

local goods = require("lib.goods")
local map = require("lib.map")

local PLOT_RADIUS = 6
local MOST_EARTH = 8

---@class Recipe
---@field label string
---@field costs table<string, integer>
---@field radius? number The room that it needs. Without this it goes in the pack.
---@field relief? number The most that its ground may rise and fall.
---@field afloat? boolean

---@type table<string, Recipe>
local RECIPES = {
  arrows = { label = "Six arrows", costs = { wood = 1 } },
  campfire = { label = "Campfire", costs = { wood = 3, stone = 2 }, radius = 1, relief = 0.7 },
  workbench = { label = "Workbench", costs = { wood = 4 }, radius = 1.2, relief = 0.6 },
  cabin = { label = "Cabin", costs = { wood = 12, stone = 4 }, radius = 3, relief = 0.3 },
  cart = { label = "Sail cart", costs = { wood = 8, hides = 2 }, radius = 2, relief = 2 },
  boat = { label = "Boat", costs = { wood = 10, hides = 2 }, radius = 2.5, afloat = true },
}
local ORDER = { "arrows", "campfire", "workbench", "cabin", "cart", "boat" }

---@class Pioneer: dee.Class
local Pioneer = dee.class("Pioneer")

---Refuses the verb if the place is part of the camp.
---@param at dee.Vector
local function spare_the_camp(at)
  if map.distance(at, map.CAMP) < map.CAMP_RADIUS then
    dee.refuse("Not here: this is everyone's camp.")
  end
end

Pioneer:verb("level", {
  label = "Level",
  range = "self",
  key = "L",
  cooldown = 1,
  when = function(self)
    return not self.body:carrier(), "Get off first."
  end,
  run = function(self)
    local pose = map.actor_pose()
    local plot, level = map.ahead(pose, 4), self.world:height(pose.position.x, pose.position.z)
    local lowest, highest = map.relief(self.world, plot, PLOT_RADIUS)
    spare_the_camp(plot)
    self:spare_claims(plot, PLOT_RADIUS)
    if level < map.SEA_LEVEL then
      dee.refuse("You cannot dig under water.")
    elseif math.max(level - lowest, highest - level) > MOST_EARTH then
      dee.refuse("It is too steep here.")
    end
    self.body:overlap({ from = plot, radius = PLOT_RADIUS + 2 }, "dig", plot, level)
  end,
})

---@param result dee.Result
---@param plot dee.Vector
---@param level number
function Pioneer:dig(result, plot, level)
  for _, hit in ipairs(result.found or {}) do
    if hit.entity and hit.entity:is("Building") then
      dee.refuse(dee.text("That is too near a building: {name}.", { name = hit.entity }))
    end
  end
  self.world:sculpt({ at = plot, radius = PLOT_RADIUS, level = level })
  self.world:sculpt({ at = plot, radius = PLOT_RADIUS - 2, paint = "dirt" })
  self.look:play({ together = { { clip = "plant" }, { sound = "dig.wav" } } })
end

Pioneer:verb("plans", {
  label = "Build",
  range = "self",
  key = "B",
  run = function(self)
    dee.open(self, "plans")
  end,
})

dee.screen("plans", {
  title = "Build",
  draw = function(ranger)
    local cards = {}
    for index, what in ipairs(ORDER) do
      local costs = {}
      for kind, count in pairs(RECIPES[what].costs) do
        local color = ranger[kind] >= count and "text" or "bad"
        table.insert(costs, goods.icon(kind, 16, color))
        table.insert(costs, { text = tostring(count), color = color })
      end
      cards[index] = {
        column = {
          RECIPES[what].radius and { model = what, size = 72 } or goods.icon(what, 72, "muted"),
          { text = RECIPES[what].label, heading = true },
          { row = costs, gap = 4, align = "center" },
          { button = "Make", verb = "make", args = { what = what } },
        },
        gap = 4,
        padding = 8,
        align = "center",
        background = "stripe",
      }
    end
    local note = { text = "It goes up in front of you.", color = "muted" }
    return { column = { note, { grid = cards, columns = 3, gap = 6 } }, gap = 8, width = 380 }
  end,
})

Pioneer:verb("make", {
  range = "self",
  hidden = true,
  args = { what = { type = "string", one_of = ORDER } },
  run = function(self, _, args)
    local recipe = RECIPES[args.what]
    if not recipe.radius then
      self:spend(recipe.costs)
      self:gain({ arrows = 6 })
      return
    end
    local pose = map.actor_pose()
    local at = map.ahead(pose, recipe.radius + 1.5)
    local lowest, highest = map.relief(self.world, at, recipe.radius)
    spare_the_camp(at)
    self:spare_claims(at, recipe.radius)
    if recipe.afloat and highest > map.SEA_LEVEL - 0.3 then
      dee.refuse("Wade out, and face open water.")
    elseif not recipe.afloat and lowest < map.SEA_LEVEL then
      dee.refuse("That needs dry land.")
    elseif not recipe.afloat and highest - lowest > recipe.relief then
      dee.refuse("The ground is uneven. Level it first.")
    end
    self.body:overlap({ from = at, radius = recipe.radius }, "raise", args.what, at, pose.yaw)
  end,
})

---@param result dee.Result
---@param what string
---@param at dee.Vector
---@param yaw number
function Pioneer:raise(result, what, at, yaw)
  ---@cast self Ranger
  for _, hit in ipairs(result.found or {}) do
    if hit.entity and hit.entity:exists() then
      dee.refuse(dee.text("The {name} is in the way.", { name = hit.entity }))
    end
  end
  self:spend(RECIPES[what].costs)
  if RECIPES[what].afloat then
    dee.spawn(what, { at = { at.x, map.SEA_LEVEL + 0.3, at.z }, yaw = yaw })
  elseif what == "cabin" then
    self.home = dee.spawn(what, { at = at, yaw = yaw + 180, on_ground = true })
    self.home.look:set({ label = dee.text("{name}'s cabin", { name = self }) })
  else
    dee.spawn(what, { at = at, yaw = yaw, on_ground = true })
  end
  dee.close(self, "plans")
  self.look:play({ together = { { clip = "use" }, { sound = "build.wav" } } })
end

dee.class("Building")

dee.entity("cabin", {
  conceptual = "Building",
  dynamic = { kind = "fixed", shape = { box = { 4.8, 4, 4 } } },
  visual = { model = "cabin.glb", offset = { 0, -2, 0 } },
})

dee.class("Workbench", { extends = "Building", mixins = { "Station" } }):verb("work", { key = "E" })

dee.entity("workbench", {
  conceptual = "Workbench",
  dynamic = { kind = "fixed", shape = { box = { 1.8, 1, 0.9 } } },
  visual = { model = "workbench.glb", offset = { 0, -0.5, 0 }, label = "Workbench" },
})

---@class Campfire: Station
local Campfire = dee.class(
  "Campfire",
  { extends = "Building", mixins = { "Station" }, fields = { station = { default = "campfire" } } }
)

Campfire:verb("work", { label = "Cook" })

Campfire:verb("rest", {
  duration = 5,
  animation = "crouch",
  run = function(_, actor)
    actor:feed(25)
  end,
})

dee.entity("campfire", {
  conceptual = "Campfire",
  dynamic = { kind = "fixed", shape = { cylinder = { 0.8, 0.5 } } },
  visual = {
    model = "campfire.glb",
    offset = { 0, -0.25, 0 },
    light = { color = "#ffa850", range = 16, strength = 2, offset = { 0, 1, 0 }, flicker = 0.3 },
    particles = { color = "#ffb347", count = 5, size = 0.08, speed = 1.4, spread = 20, lifetime = 1.5 },
  },
})
