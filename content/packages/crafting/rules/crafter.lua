-- Making things, by hand or at a station. Materials are checked when the work starts and used when it ends,
-- in the transaction that makes the product, so work that is interrupted costs nothing and gives nothing.

local goods = require("items.goods")
local recipes = require("crafting.recipes")

---@class Crafter: dee.Class
local Crafter = dee.class("Crafter")

---@class Station: dee.Class
---@field station string the recipes' name for it
local Station = dee.class("Station", { fields = { station = { default = "workbench" } } })

---What is worn, bound or holds something is never used up, so a bound item cannot be made into a free one.
---@param crafter dee.Entity
---@param kind string
---@return Item[]
local function spare_items(crafter, kind)
  goods.check_type("recipes.csv", kind)
  local spare = {}
  for _, item in ipairs(crafter:items(kind)) do
    spare[#spare + 1] = not (item:is_worn() or item.bound or item:contents()[1]) and item or nil
  end
  return spare
end

-- These four use an Inventory. A game that keeps its materials otherwise overrides them.

---@param kind string
---@return integer
function Crafter:count_material(kind)
  local count = 0
  for _, item in ipairs(spare_items(self, kind)) do
    count = count + item.count
  end
  return count
end

---@param kind string
---@param count integer no more than it has
function Crafter:use_material(kind, count)
  for _, item in ipairs(spare_items(self, kind)) do
    local used = math.min(count, item.count)
    count = count - used
    item:deplete(used)
  end
end

---@param kind string
---@param count integer
function Crafter:receive_product(kind, count)
  goods.check_type("recipes.csv", kind)
  while count > 0 do
    local item = dee.spawn(kind, { holder = self }) --[[@as Item]]
    item.count = math.min(count, item.stack)
    count = count - item.count
    item.holder:stow(item)
  end
end

---@param kind string
---@return string label
---@return dee.Widget picture
function Crafter:describe_material(kind)
  goods.check_type("recipes.csv", kind)
  return dee.type(kind).label, { model = kind }
end

---@param recipe CraftingRecipe
---@return boolean
function Crafter:knows_recipe(recipe)
  return not recipe.quest or dee.notify(self, "has_done", recipe.quest) == true
end

---Refuses unless the crafter could make that here and now.
---@param crafter Crafter
---@param place Crafter|Station
---@param args { recipe: string, batches: integer }
---@return CraftingRecipe
local function require_makeable(crafter, place, args)
  local recipe = recipes.named[args.recipe]
  if not (recipe and crafter:knows_recipe(recipe)) then
    dee.refuse("You know no such recipe.")
  elseif recipe.station and (place == crafter or place.station ~= recipe.station) then
    dee.refuse("That cannot be made here.")
  end
  for _, need in ipairs(recipe.needs) do
    local wanted, held = need.count * args.batches, crafter:count_material(need.kind)
    if held < wanted then
      local lack = { n = wanted, item = dee.text((crafter:describe_material(need.kind))), held = held }
      dee.refuse(dee.text("That takes {item} × {n}, and you have {held}.", lack))
    end
  end
  return recipe
end

local function is_crafter(_, actor)
  return actor:is("Crafter")
end

---@param class dee.Class
---@param range number|"self"
local function declare_craft(class, range)
  class:verb("craft", {
    range = range,
    hidden = true,
    args = {
      recipe = { type = "string", max_length = 64 },
      batches = { type = "integer", default = 1, min = 1, max = 20 },
    },
    when = is_crafter,
    animation = "use",
    duration = function(_, _, args)
      return recipes.named[args.recipe] and recipes.named[args.recipe].seconds * args.batches or 1
    end,
    start = function(place, crafter, args)
      require_makeable(crafter, place, args)
    end,
    run = function(place, crafter, args)
      local recipe = require_makeable(crafter, place, args)
      for _, need in ipairs(recipe.needs) do
        crafter:use_material(need.kind, need.count * args.batches)
      end
      crafter:receive_product(recipe.makes, recipe.count * args.batches)
      dee.notify(crafter, "on_deed", "craft", recipe.makes, recipe.count * args.batches)
    end,
  })
end

declare_craft(Crafter, "self")
declare_craft(Station, 3)

Crafter:verb("recipes", {
  label = "Craft",
  range = "self",
  key = "K",
  run = function(self)
    dee.open(self, "crafting", self)
  end,
})

Station:verb("work", {
  label = "Craft",
  when = is_crafter,
  run = function(self, crafter)
    dee.open(crafter, "crafting", self)
  end,
})
